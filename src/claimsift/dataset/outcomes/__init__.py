"""Decide which outcomes are known, and how much weight each one gets."""
