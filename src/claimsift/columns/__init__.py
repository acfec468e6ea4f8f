"""Cells to typed columns: numbers, dates, categories and text."""
