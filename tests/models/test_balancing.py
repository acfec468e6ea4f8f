import numpy as np
import pytest

from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.models.balancing import Balance, balance_sample, parse_balance
from claimsift.scoring.inputs.features import Features, Input

pytestmark = pytest.mark.filterwarnings("error")


def claims(frauds, rows=500):
    """Columns: the row number, a number with blanks, and a category with blanks."""
    random = np.random.default_rng(0)
    values = np.c_[np.arange(rows), random.normal(size=rows), random.choice([0, 2], rows)]
    values[:, 1:][random.random((rows, 2)) < 0.4] = np.nan
    inputs = (
        Input(name="row", kind="number"),
        Input(name="age", kind="number"),
        Input(name="make", kind="category", levels=("a", "b", "c")),
    )
    return Sample(Features(values, inputs), np.arange(rows) < frauds, np.ones(rows))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (" None", None),
        ("20/80", Balance(0.2)),
        ("12.5 / 87.5", Balance(0.125)),
        ("SMOTE", Balance(0.5, smote=True)),
        ("smote 30:70", Balance(0.3, smote=True)),
    ],
)
def test_spellings(text, meant):
    assert parse_balance(text) == meant


@pytest.mark.parametrize(
    "text", ["", "0/100", "100/0", "20/70", "-20/120", "0.2", "nan/nan", "smot"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="no balance"):
        parse_balance(text)


def test_the_part_keeps_its_size_and_every_fraud():
    part = balance_sample(claims(30), Balance(0.2), 0)
    rows = part.features.values[:, 0]
    assert (len(part), part.fraud.sum()) == (500, 100)
    assert set(rows[part.fraud]) == set(range(30))
    assert len(set(rows[~part.fraud])) == 400


def test_a_part_with_too_few_honest_claims_shrinks():
    part = balance_sample(claims(300), Balance(0.2), 0)
    assert (len(part), part.fraud.sum()) == (250, 50)
    assert len(set(part.features.values[:, 0])) == 250


@pytest.mark.parametrize("columns", [[0], [1], [2], [0, 1, 2]])
@pytest.mark.parametrize("frauds", [1, 2, 40])
def test_smote_suits_any_columns(columns, frauds):
    sample = claims(frauds).keep(columns)
    before = sample.features.values.copy()
    part, again = (balance_sample(sample, Balance(0.5, smote=True), 0) for _ in range(2))
    assert (len(part), part.fraud.sum()) == (500, 250)
    assert np.array_equal(part.features.values, again.features.values, equal_nan=True)
    assert np.array_equal(sample.features.values, before, equal_nan=True)
    for item, made, real in zip(
        part.features.inputs, part.features.values[part.fraud].T, before[:frauds].T, strict=True
    ):
        assert np.isnan(made).any() == np.isnan(real).any()
        made, real = made[~np.isnan(made)], real[~np.isnan(real)]
        if item.is_category or not real.size:
            assert set(made) == set(real)
        else:
            assert real.min() - 1e-9 <= made.min() <= made.max() <= real.max() + 1e-9
            assert len(real) < 2 or len(set(made)) > len(real)
