"""Convert text cells to typed columns."""
