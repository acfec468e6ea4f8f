"""Measures of a model (error rates, ranking, calibration, money), their ranges and comparison."""
