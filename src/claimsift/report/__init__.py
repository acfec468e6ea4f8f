"""Tables to figures to HTML."""
