"""The numeric inputs that a model reads."""
