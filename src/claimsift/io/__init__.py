"""Bytes or a frame to a table of cells."""
