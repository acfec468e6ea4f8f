"""The tables of investigations, as version 3 of the store creates them."""


def create_tables() -> None:
    """Create the tables of investigations."""
