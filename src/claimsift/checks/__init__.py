"""Identifiers, leaks, and columns that do not carry forward."""
