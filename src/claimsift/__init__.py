"""Which claims to investigate, why, and how many frauds that will catch."""
