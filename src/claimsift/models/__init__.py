"""Estimators and their registry."""
