import numpy as np
import pytest

from claimsift.demo.synthetic import make_claims
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.histogram import histogram
from claimsift.training.fraud.reasons.local_rates import local_rates

NUMBER = Input(name="x", kind="number")


def rates_of(values, fraud, weight=None):
    weight = np.ones(len(values)) if weight is None else weight
    return local_rates(NUMBER, np.asarray(values, float), np.asarray(fraud, float), weight)


def test_a_rate_is_near_the_true_probability_at_the_claims_value():
    made = make_claims(200_000, seed=2, drift=0)
    days = (made.claims["claim_date"] - made.claims["policy_start"]).dt.days.to_numpy(float)
    fraud = (made.claims["fraud"] == "Yes").to_numpy(float)
    asked = np.array([3, 20, 45, 71, 100, 140, 175, 400.0])
    true = np.array([made.probability[np.abs(days - day) <= 3].mean() for day in asked])
    rates = rates_of(days, fraud)
    assert rates.rate[rates.bins(asked)] == pytest.approx(true, rel=0.25)
    assert (rates.claims[:-1] >= 100).all()
    assert len(histogram(days, fraud, np.ones(len(days))).edges) == 9


def test_a_range_stops_at_a_jump():
    values = np.arange(10_000)
    rates = rates_of(values, values % np.where(values < 300, 2, 25) == 0)
    assert rates.rate[rates.bins(np.array([280.0, 320.0]))] == pytest.approx([0.5, 0.04], abs=0.01)


def test_a_rate_is_that_of_the_range_that_it_names():
    random = np.random.default_rng(0)
    values, weight = random.exponential(size=3_000).round(2), random.choice([1.0, 9.0], 3_000)
    fraud = random.random(3_000) < 0.3 * np.exp(-values)
    rates = rates_of(values, fraud, weight)
    limits = np.r_[-np.inf, rates.edges, np.inf]
    for slot, (first, last) in enumerate(rates.reach[:-1]):
        inside = (values > limits[first]) & (values <= limits[last + 1])
        assert first <= slot <= last
        assert rates.claims[slot] == inside.sum()
        assert rates.rate[slot] == pytest.approx(np.average(fraud[inside], weights=weight[inside]))


def test_a_rare_flag_keeps_its_own_rate():
    rates = rates_of([0] * 2_000 + [1] * 30, np.arange(2_030) % 10 == 0)
    assert rates.claims.tolist() == [2_000, 30, 0]


def test_a_column_without_values_or_outcomes_has_no_rates():
    assert rates_of([np.nan, 1], [1, np.nan]).claims.tolist() == [0, 1]
