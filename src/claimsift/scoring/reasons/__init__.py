"""Explain each claim's score."""
