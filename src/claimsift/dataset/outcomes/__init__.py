"""Which outcomes are known, and how much each one counts."""
