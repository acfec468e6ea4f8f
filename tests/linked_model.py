"""A small model whose phone and address are links, and new claims that share neither."""

from functools import cache

import numpy as np
import pandas as pd

import claimsift


def _claims(count, first_day):
    rows = range(count)
    return pd.DataFrame(
        {
            "claim_id": [f"C{row}" for row in rows],
            "claim_date": pd.date_range(first_day, periods=count).strftime("%Y-%m-%d"),
            "amount": np.random.default_rng(0).integers(100, 5_000, count),
            "phone": [f"+44 161 496 {row % 450:04}" for row in rows],
            "address": [f"{row % 450 + 1} Mill Lane" for row in rows],
        }
    )


@cache
def train_linked_model():
    claims = _claims(600, "2022-01-01")
    claims["fraud"] = np.random.default_rng(1).random(600) < claims["amount"] / 12_000
    links = ["phone", "address"]
    return claimsift.train(claims, "fraud", id="claim_id", link=links, model="logistic", jobs=1)


def new_linked_claims():
    return _claims(3, "2023-08-24").assign(claim_id=["FIRST", "SECOND", "THIRD"])
