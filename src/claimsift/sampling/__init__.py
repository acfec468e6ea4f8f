"""Splits and balancing."""
