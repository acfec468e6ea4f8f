"""Train on a book that has few fraud outcomes or none, until it has enough for a forecast."""
