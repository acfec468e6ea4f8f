"""Round and repeated amounts, bills under a limit, and pairs: found if planted, and only then."""

import pytest

import claimsift
from claimsift.demo.repairs import with_habits


def patterns(result):
    return {
        (supplier["name"], pattern["kind"]): pattern
        for supplier in result["suppliers"]
        for pattern in supplier["patterns"]
    }


@pytest.fixture(scope="module")
def busiest(book):
    return book.garages["name"][book.busiest].tolist()


def test_each_planted_habit_is_found_and_no_other(reviewed, busiest):
    found = patterns(reviewed)
    assert set(found) == set(zip(busiest, ("round", "repeated", "under-limit"), strict=False))
    assert found[busiest[2], "under-limit"]["amount"] == 2_000
    assert [(pair["supplier"], pair["column"]) for pair in reviewed["pairs"]] == [
        (busiest[3], "lawyer")
    ]


def test_a_limit_and_a_partner_can_be_named(book, busiest):
    claims = with_habits(book).rename(columns={"lawyer": "sent_to"})
    claims["bill"] *= 1.16
    result = claimsift.suppliers(claims, "garage", "bill", limit=2_320, partner="sent_to")
    assert patterns(result)[busiest[2], "under-limit"]["amount"] == 2_320
    assert [pair["supplier"] for pair in result["pairs"]] == [busiest[3]]


def test_a_tariff_that_all_charge_is_no_pattern_of_its_specialists(book):
    claims = book.claims.assign(bill=book.claims["bill"].mask(book.claims["job"] == "Glass", 290))
    assert patterns(claimsift.suppliers(claims, "garage", "bill")) == {}


@pytest.mark.parametrize("hidden", [[], ["region"]])
def test_neighbours_are_no_pair_even_if_no_column_gives_the_region(book, hidden):
    result = claimsift.suppliers(book.claims.drop(columns=hidden), "garage", "bill")
    assert (result["partners"], result["pairs"]) == (["lawyer"], [])
