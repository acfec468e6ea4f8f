import numpy as np
import pytest

from claimsift.dataset.sample import Sample
from claimsift.scoring.inputs.features import Features, Input


def _claims(rows, seed=0):
    random = np.random.default_rng(seed)
    amount, age = random.lognormal(8, 1, rows), random.integers(18, 80, rows).astype(float)
    fault, garage = (random.integers(levels, size=rows).astype(float) for levels in (3, 60))
    log_odds = -3.2 + 3 * (fault == 1) + 1.2 * (np.log(amount) - 8)
    fraud = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    values = np.asfortranarray(np.c_[amount, age, fault, garage])
    values[:, 1:][random.random((rows, 3)) < 0.05] = np.nan
    inputs = (
        Input(name="amount", kind="number"),
        Input(name="age", kind="number"),
        Input(name="fault", kind="category", levels=("Other", "Own <b>", "Shared")),
        Input(name="garage", kind="category", levels=tuple(f"G{k}" for k in range(60))),
    )
    return Sample(Features(values, inputs), fraud, np.ones(rows))


@pytest.fixture(scope="session")
def draw_claims():
    """draw_claims(rows, seed): fraud goes with a high amount and with fault "Own <b>" alone."""
    return _claims
