import numpy as np
import pandas as pd
import pytest

from claimsift import InputError
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.reading.columns.kinds import infer_columns

NUMBERS = [str(number) for number in range(4_000, 4_060)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("diagnosis", [*NUMBERS, *NUMBERS[:20], "V717"] * 2),
        ("x", [*NUMBERS * 5, "V717", "E8889", "V5869"]),
        ("x", [*NUMBERS * 5, "401.9", "V71.7", "V71.7", "0001F"]),
        ("firm", NUMBERS * 5),
        ("SupplierNo", NUMBERS[:5] * 5),
        ("productid", NUMBERS * 5),
        ("site_id", NUMBERS[:4] * 5),
    ],
)
def test_codes_and_ids_are_categories(text_table, name, cells):
    typed = infer_columns(text_table(**{name: cells}))
    assert (typed.columns[name].kind, typed.notices) == ("category", ())


@pytest.mark.parametrize(
    "name", ["firm_size", "product_price", "number_of_products", "days_since_diagnosis"]
)
def test_quantities_stay_numbers(text_table, name):
    assert infer_columns(text_table(**{name: NUMBERS * 5})).columns[name].kind == "number"


def test_a_typing_error_among_amounts_is_still_refused(text_table):
    with pytest.raises(InputError, match="l200"):
        infer_columns(text_table(amount=[*NUMBERS * 5, "l200"]))


def test_link_auto_finds_parties_with_opaque_ids():
    random = np.random.default_rng(0)

    def tokens(count):
        pool = ["".join(random.choice(list("ABCDEFGH23456789"), 7)) for _ in range(count)]
        return random.choice(pool, 1_500)

    claims = pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1_500) // 3, "D"),
            "Exporter": tokens(60),
            "Guarantor ID": tokens(400),
            "Product ID": tokens(400),
            "Office ID": tokens(35),
            "fraud": random.random(1_500) < 0.2,
        }
    )
    linking = load_dataset(claims, ClaimSettings(target="fraud", link="auto")).linking
    assert [link.name for link in linking.links] == ["Exporter", "Guarantor ID"]


def test_link_auto_finds_the_parties_of_customs_declarations(public_data):
    settings = ClaimSettings(target="Fraud", link="auto")
    linking = load_dataset(public_data / "customs.csv.gz", settings).linking
    assert {"Declarant ID", "Importer ID", "Seller ID"} <= {link.name for link in linking.links}
