"""All that a model file holds, its scorers, and its format."""
