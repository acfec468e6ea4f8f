"""The desk: a store of claims, cases and decisions. It knows nothing of HTTP."""
