"""The tables of parties, which are the people and businesses that claims name."""
