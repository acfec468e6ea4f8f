"""Open any source of claims, and stack or join several."""
