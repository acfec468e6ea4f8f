"""Estimates while a team works through its referrals, the best first."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import claimsift
from claimsift.dataset.outcomes.maturity import known_outcomes
from claimsift.demo.insurer import Handlers, simulate_insurer
from claimsift.links.timeline import Timeline

TODAY = pd.Timestamp("2025-12-01")


@pytest.fixture(scope="module")
def worked(watch, model, later):
    """For several batches: the result with the best fifth closed, and that with all closed.

    Each batch has its own true slope on the model's log-odds, which no model gets exactly right.
    """
    pairs, random = [], np.random.default_rng(0)
    for part in range(12):
        worklist = model.score(later[part % 4 :: 4], reasons="none")
        log_odds = random.normal(1, 0.3) * (logit(worklist["fraud_probability"]) + 1) - 1.3
        worklist["fraud"] = np.where(random.random(len(worklist)) < expit(log_odds), "Yes", "No")
        best = worklist["fraud_rank"] <= worklist["refer"].sum() / 5
        closed = (best, worklist["refer"])
        pairs.append([watch(worklist.assign(fraud=worklist["fraud"].where(c))) for c in closed])
    return pairs


@pytest.mark.parametrize("figure", ["frauds_caught", "saving"])
def test_working_best_first_does_not_inflate_the_estimate(worked, figure):
    pairs = [(early["delivered"][figure], final["counted"][figure]) for early, final in worked]
    errors = [estimate["value"] - truth for estimate, truth in pairs]
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert np.mean([got["low"] <= truth <= got["high"] for got, truth in pairs]) >= 0.75


def test_the_verdict_rests_on_the_estimate_for_all_referrals(worked):
    for early, _ in worked:
        precision, counted = early["delivered"]["precision"]["value"], early["counted"]
        assert precision < counted["frauds_caught"] / counted["referrals_closed"]
        assert f"is {precision:.1%}," in early["verdict"]["reason"]


@pytest.fixture(scope="module")
def insurer():
    """An insurer that checks every claim, and confirms frauds late."""
    return simulate_insurer(4_000, handlers=Handlers(1.0), fraud_rate=0.1, days_to_confirm=20)


@pytest.fixture(scope="module")
def late_model(insurer):
    settings = {"outcome_date": "closed", "capacity": "10%", "drop": ["checked_by"]}
    history = insurer.export("2024-12-31")
    return claimsift.train(history, "fraud", model="logistic", jobs=1, **settings)


def _caught_up(insurer, model, seed, age_of_open):
    """Return a month's claims, all closed by today, then as many open ones, and the true catch."""
    random = np.random.default_rng(seed)
    claims = insurer.claims[insurer.in_year(2025)].sample(1_300, random_state=seed)
    is_closed = np.arange(len(claims)) < 600
    age = np.where(is_closed, random.integers(1, 35, len(claims)), age_of_open)
    claims["claim_date"] = TODAY - pd.to_timedelta(age, "D")
    closed = claims["claim_date"] + pd.to_timedelta(random.integers(3, 30, len(claims)), "D")
    scored = model.score(claims, reasons="none")
    fraud = random.random(len(claims)) < scored["fraud_probability"].to_numpy()
    claims["fraud"] = np.where(is_closed, np.where(fraud, "Yes", "No"), None)
    claims["closed"] = closed.clip(upper=TODAY).where(is_closed)
    return claims, np.sum(fraud & scored["refer"].to_numpy())


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("age_of_open", [0, 2])
def test_cases_closed_on_one_day_do_not_bias_the_open_ones(watch, insurer, late_model, age_of_open):
    pairs = []
    for seed in range(10):
        claims, truth = _caught_up(insurer, late_model, seed, age_of_open)
        result = watch(claims, late_model)
        pairs.append((result["delivered"]["frauds_caught"], truth))
    errors = [estimate["value"] - truth for estimate, truth in pairs]
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert np.mean([got["low"] <= truth <= got["high"] for got, truth in pairs]) >= 0.7


@pytest.mark.parametrize("decided", [0, 1])
def test_referrals_that_nobody_has_worked_on_give_no_precision(watch, insurer, late_model, decided):
    claims, _ = _caught_up(insurer, late_model, seed=0, age_of_open=30)
    refer = late_model.score(claims, reasons="none")["refer"].to_numpy()
    claims["fraud"], claims["closed"] = None, pd.NaT
    tip_off, referrals = claims.index[~refer][0], claims.index[refer][:decided]
    claims.loc[tip_off, ["fraud", "closed"]] = "Yes", TODAY
    claims.loc[referrals, ["fraud", "closed"]] = "No", TODAY
    result = watch(claims, late_model)
    assert result["delivered"]["precision"] is None and result["delivered"]["saving"] is None
    assert result["verdict"]["headline"].startswith("Too early to tell")
    assert not {"low-precision", "below-forecast"} & result["codes"]


def test_claims_that_all_closed_on_their_own_day_are_final(watch, insurer, late_model):
    claims = _caught_up(insurer, late_model, seed=0, age_of_open=0)[0][:600]
    result = watch(claims.assign(closed=claims["claim_date"]), late_model)
    caught = result["delivered"]["frauds_caught"]
    assert caught["low"] == caught["high"] == result["counted"]["frauds_caught"] > 0


def test_a_complete_file_is_not_taken_for_one_of_closed_claims(insurer, late_model):
    claims = _caught_up(insurer, late_model, seed=0, age_of_open=0)[0][:600]
    days = [(claims[name] - TODAY).dt.days.to_numpy(float) for name in ("claim_date", "closed")]
    known = known_outcomes((claims["fraud"] == "Yes").to_numpy(float), Timeline(*days, as_of=0))
    assert not known.closed_only and known.weight.max() <= 1
