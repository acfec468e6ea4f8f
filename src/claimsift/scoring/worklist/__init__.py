"""Rank a whole file of scored claims."""
