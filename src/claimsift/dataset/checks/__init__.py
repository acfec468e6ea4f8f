"""Checks on a column: identifiers, leaks, sensitive traits and the time."""
