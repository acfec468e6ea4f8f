"""Plans, comparisons, the overlap experiment and learning bounds."""
