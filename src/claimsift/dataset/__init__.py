"""Prepare claims for learning: column roles, checks on columns, and weighted outcomes."""
