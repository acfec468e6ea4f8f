"""The ways to rank or search columns."""
