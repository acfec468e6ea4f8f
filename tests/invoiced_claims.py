"""Claims with a table of invoices, and a model that is trained on both."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import claimsift


@cache
def invoiced_claims(seed=0, count=900):
    """Return claims and their invoices. Frauds have more and larger ones, from fewer garages.

    The claims of each seed follow those of the one before.
    """
    generator = np.random.default_rng(seed)
    days = pd.to_timedelta(400 * seed + np.sort(generator.integers(0, 400, count)), "D")
    claims = pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{number}" for number in range(count)],
            "reported": pd.Timestamp("2023-01-01") + days,
            "amount": generator.gamma(2, 500, count).round(2),
            "fraud": generator.random(count) < 0.2,
        }
    )
    owners = claims.loc[claims.index.repeat(generator.poisson(2 + claims["fraud"]))]
    rows, fraud = len(owners), owners["fraud"].to_numpy()
    delay = pd.to_timedelta(generator.integers(-20, 6, rows), "D")
    is_ring = fraud & (generator.random(rows) < 0.5)
    invoices = pd.DataFrame(
        {
            "claim_id": owners["claim_id"].to_numpy(),
            "invoice_date": owners["reported"].to_numpy() + delay,
            "amount": generator.gamma(3, np.where(fraud, 160, 100)).round(2),
            "work": generator.choice(["glass", "paint", "towing"], rows),
            "garage": [f"Garage {n}" for n in generator.integers(0, np.where(is_ring, 5, 120))],
        }
    )
    return claims, invoices


def joined(invoices):
    return {"key": "claim_id", "source": invoices, "name": "invoices"}


@cache
def invoiced_model():
    claims, invoices = invoiced_claims()
    settings = {"id": "claim_id", "link": "garage", "outcome_delay": "30d", "model": "logistic"}
    with warnings.catch_warnings(action="ignore", category=claimsift.Notice):
        return claimsift.train(claims, "fraud", join=joined(invoices), **settings)
