"""The parties that `--link auto` proposes."""

import pandas as pd
import pytest

from claimsift.dataset.link_columns import with_found_parties
from claimsift.dataset.settings import ClaimSettings
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.sources.reader import read_table

NAMES = [
    f"{given} {surname}ton" for given in ("Ann", "Bob", "Cat", "Dan") for surname in "ABCDEFGHIJ"
]
CODES = [f"G{number:03}" for number in range(len(NAMES))]


def proposed(names, others, **settings):
    """Return each role's kind and columns. The columns `names` hold names, and `others` codes."""
    claims = pd.DataFrame(dict.fromkeys(names, NAMES) | dict.fromkeys(others, CODES))
    table = read_table(claims, ReadOptions())
    found, _ = with_found_parties(table, ClaimSettings(link="auto", **settings))
    return {role.name: (role.kind, *role.columns) for role in found.parties}


@pytest.mark.parametrize(
    ("names", "others", "expected"),
    [
        (
            [],
            ["surname", "given_name", "date_of_birth", "address", "suburb"],
            {"person": ("person", "given_name", "surname", "date_of_birth", "address", "suburb")},
        ),
        (
            ["InsuredName", "Driver"],
            ["DOB", "DriverDOB", "City"],
            {
                "insured": ("person", "InsuredName", "DOB"),
                "driver": ("person", "Driver", "DriverDOB"),
            },
        ),
        (
            ["witness_1_name", "witness_2_name"],
            ["witness_1_phone", "witness_2_phone"],
            {
                "witness 1": ("person", "witness_1_name", "witness_1_phone"),
                "witness 2": ("person", "witness_2_name", "witness_2_phone"),
            },
        ),
        (["garage"], ["garage_postcode"], {"garage": ("business", "garage", "garage_postcode")}),
        ([], ["garage", "policyholder", "address"], {}),
        (["claimant_name"], ["accident_address"], {}),
        (["product_name"], ["product_address"], {}),
    ],
)
def test_columns_are_grouped_by_whose_details_they_hold(names, others, expected):
    assert proposed(names, others) == expected


def test_a_column_with_another_role_describes_no_party():
    found = proposed(["claimant"], ["dob", "phone", "email"], keep="dob", drop="email")
    assert found == {"claimant": ("person", "claimant", "phone")}
