"""Drift, fairness, and delivered against expected."""
