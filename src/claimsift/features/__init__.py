"""Typed columns to the inputs of a model: derived columns, filters and the input matrix."""
