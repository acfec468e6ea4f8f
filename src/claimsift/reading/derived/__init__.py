"""Derived columns and row filters."""
