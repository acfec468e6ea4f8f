"""The tables of parties, as version 3 of the store creates them."""


def create_tables() -> None:
    """Create the tables of parties."""
