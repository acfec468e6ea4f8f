"""Forward, shuffled and grouped splits."""
