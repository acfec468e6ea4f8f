import pytest

import claimsift
from claimsift.demo.repairs import make_repairs, with_habits


@pytest.fixture(scope="session")
def book():
    """60 garages, of which three pad by 50%."""
    return make_repairs(6_000, garages=60, padders=3, padding=0.5)


@pytest.fixture(scope="session")
def padders(book):
    return set(book.garages["name"][book.garages["pads"]])


@pytest.fixture(scope="session")
def reviewed(book):
    """The result for the book, with a habit planted in four of its garages."""
    return claimsift.suppliers(with_habits(book), "garage", "bill")
