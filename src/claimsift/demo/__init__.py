"""Synthetic claims for demos, tests and benchmarks."""
