"""Column rankers and searches."""
