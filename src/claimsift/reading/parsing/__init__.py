"""Parse numbers, times, bands and column names."""
