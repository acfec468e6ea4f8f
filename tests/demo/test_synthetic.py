import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import chi2_contingency, ks_2samp
from sklearn.metrics import roc_auc_score

from claimsift.demo.synthetic import CAUSES, make_causes, make_claims
from claimsift.errors import InputError


@pytest.fixture(scope="module")
def steady():
    return make_claims(60_000, drift=0, extra_columns=4)


def linked_to_fraud(claims):
    """The columns that a chi-squared test ties to the target beyond doubt."""

    def tied(cells):
        if cells.dtype != "str" and cells.nunique() > 12:
            cells = pd.qcut(cells.astype(float), 8, duplicates="drop")
        return chi2_contingency(pd.crosstab(cells, claims["fraud"])).pvalue < 1e-5

    return {name for name in claims.columns.drop("fraud") if tied(claims[name])}


def with_policy_days(claims):
    days = (claims["claim_date"] - claims["policy_start"]).dt.days
    return claims.assign(policy_start=days).drop(columns=["claim_id", "claim_date"])


def test_claims_are_in_date_order_and_split_at_the_last_year(steady):
    dates = steady.claims["claim_date"]
    assert dates.is_monotonic_increasing
    assert (str(dates.min().date()), str(dates.max().date())) == ("2023-01-01", "2025-12-31")
    assert steady.claims["claim_id"][122] == "CL000123"
    assert 0.02 < steady.claims["driver_age"].isna().mean() < 0.04
    history, last = steady.split()
    assert set(history.claims["claim_date"].dt.year) == {2023, 2024}
    assert set(last.claims["claim_date"].dt.year) == {2025}
    assert np.array_equal(np.r_[history.probability, last.probability], steady.probability)


def test_a_seed_repeats_and_options_only_add_columns():
    plain = make_claims(500, 3).claims
    assert make_claims(500, 3, leak=True, extra_columns=5).claims[plain.columns].equals(plain)
    assert not make_claims(500, 4).claims.equals(plain)


def test_the_probabilities_are_true():
    made = make_claims(60_000, 1, fraud_rate=0.1)
    fraud = (made.claims["fraud"] == "Yes").to_numpy()
    assert made.probability.mean() == pytest.approx(0.1)
    for fifth in np.array_split(np.argsort(made.probability), 5):
        assert fraud[fifth].mean() == pytest.approx(made.probability[fifth].mean(), abs=0.012)
    assert roc_auc_score(fraud, made.probability) == pytest.approx(0.82, abs=0.025)


def test_the_causes_and_nothing_else_are_tied_to_fraud(steady):
    assert linked_to_fraud(with_policy_days(steady.claims)) == set(CAUSES)


def test_without_drift_periods_are_alike(steady):
    history, last = steady.split()
    assert ks_2samp(history.probability, last.probability).pvalue > 0.01
    before, after = with_policy_days(history.claims), with_policy_days(last.claims)
    for name in ("policy_start", "amount"):
        assert ks_2samp(before[name], after[name]).pvalue > 0.01


def test_seeds_drift_differently_and_by_realistic_amounts():
    splits = [make_claims(9000, seed).split() for seed in range(12)]
    ratios = [last.probability.mean() / history.probability.mean() for history, last in splits]
    assert 0.5 < min(ratios) < 0.92
    assert 1.08 < max(ratios) < 2


def test_a_handlers_wave_does_not_carry_forward():
    before, after = (
        pd.Series(logit(part.probability)).groupby(part.claims["handler"]).mean()
        for part in make_claims(40_000).split()
    )
    assert before.max() - before.min() > 0.2
    assert before.corr(after) < 0


def test_the_leak_nearly_gives_the_label_away():
    claims = make_claims(10_000, leak=True).claims
    assert 0.96 < roc_auc_score(claims["fraud"] == "Yes", claims["case_status"] == "Refused") < 1


@pytest.mark.parametrize("seed", range(3))
def test_planted_causes_are_clear(seed):
    claims, causes = make_causes(2000, seed)
    assert claims.shape == (2000, 21)
    assert len(causes) == 4
    assert linked_to_fraud(claims) == set(causes)


@pytest.mark.parametrize("wrong", [{"years": 0}, {"drift": np.nan}, {"fraud_rate": 1}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(InputError):
        make_claims(100, **wrong)
