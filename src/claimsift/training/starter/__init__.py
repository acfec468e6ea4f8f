"""Starter rules: well-known red flags, fitted to the columns of a claims file and backtested."""
