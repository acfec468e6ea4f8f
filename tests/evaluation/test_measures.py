import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from claimsift import InputError
from claimsift.evaluation.money import Money, Performance, break_even_fraud_cost, cost_multiplier
from claimsift.evaluation.probability import (
    brier,
    calibration_curve,
    level_for_rate,
    log_loss,
    sigmoid,
)
from claimsift.evaluation.ranges import wilson_range
from claimsift.evaluation.ranking import auc, chance_in_top_share, gains_curve
from claimsift.evaluation.rates import confusion, e1, e2, stability
from claimsift.evaluation.shares import parse_capacity, parse_share
from claimsift.evaluation.variance import auc_variance
from claimsift.wording import setting


def tied_claims(seed):
    random = np.random.default_rng(seed)
    score = random.integers(0, random.integers(1, 30), 80) / 30
    fraud = np.r_[True, False, random.random(78) < 0.1 + score[2:] / 2]
    return score, fraud, random.uniform(0.2, 3, 80)


@pytest.mark.parametrize(
    ("miss", "false_alarm", "total", "area", "first", "second"),
    [(0.07874, 0.40178, 0.38366, 0.18998, 0.9638, 2.569), (1, 0, 0.05607, 0.39545, 5.0575, 2.671)],
)
def test_e1_and_e2_match_the_thesis(miss, false_alarm, total, area, first, second):
    assert e1(miss, false_alarm, area) == pytest.approx(first, abs=1e-4)
    assert e2(miss, false_alarm, total, area) == pytest.approx(second, abs=1e-3)


def test_rates_are_named_from_the_frauds_side():
    counts = confusion(np.array([1, 0, 0, 1, 0, 0, 0]) == 1, np.array([1, 1, 1, 0, 0, 0, 0]) == 1)
    assert (counts.miss_rate, counts.false_alarm_rate) == (2 / 3, 1 / 4)
    assert (counts.total_error, counts.precision) == (3 / 7, 1 / 2)


def test_stability_is_the_quartile_range_over_the_mean():
    assert stability([0.1, 0.2, 0.3, 0.4, 0.5]) == pytest.approx(0.2 / 0.3)


@given(st.integers(0, 10_000))
def test_measures_agree_with_scikit_learn(seed):
    score, fraud, weight = tied_claims(seed)
    ranking, probability = gains_curve(score, fraud, weight), 0.01 + 0.9 * score
    for ours, theirs, given_score in (
        (ranking.auc, metrics.roc_auc_score, score),
        (ranking.average_precision, metrics.average_precision_score, score),
        (brier(probability, fraud, weight), metrics.brier_score_loss, probability),
        (log_loss(probability, fraud, weight), metrics.log_loss, probability),
    ):
        assert ours == pytest.approx(theirs(fraud, given_score, sample_weight=weight))


@given(st.integers(0, 10_000), st.floats(0.01, 1))
def test_the_best_share_fills_capacity_and_catches_what_the_gains_say(seed, share):
    score, fraud, weight = tied_claims(seed)
    counts = confusion(chance_in_top_share(score, weight, share), fraud, weight)
    assert counts.referred == pytest.approx(share * weight.sum())
    assert counts.recall == pytest.approx(gains_curve(score, fraud, weight).recall(share))


def test_ties_count_at_their_expected_value_not_by_row_order():
    ranking = gains_curve(np.zeros(100), np.arange(100) < 10)
    assert ranking.caught(10) == pytest.approx(1)
    assert ranking.recall(0.1) == pytest.approx(0.1)


def test_a_period_without_fraud_has_no_ranking_measure():
    ranking = gains_curve(np.arange(5.0), np.zeros(5, bool))
    assert math.isnan(ranking.auc)
    assert math.isnan(ranking.average_precision)


def test_the_variance_of_the_auc_matches_repeated_samples():
    random, fraud = np.random.default_rng(0), np.arange(600) < 60
    samples = [random.normal(fraud) for _ in range(500)]
    stated = np.mean([auc_variance(score, fraud, np.ones(600)) for score in samples[:50]])
    assert stated == pytest.approx(np.var([auc(score, fraud) for score in samples]), rel=0.15)


def test_calibration_of_true_probabilities_lies_on_the_line():
    random = np.random.default_rng(0)
    probability = random.beta(1, 8, 20_000)
    curve = calibration_curve(probability, random.random(20_000) < probability, np.ones(20_000))
    assert (np.abs(curve["observed"] - curve["predicted"]) < 3.5 * curve["standard_error"]).all()


@given(st.integers(0, 10_000), st.floats(0.001, 0.999), st.floats(0, 12))
def test_levelling_reaches_any_rate(seed, rate, spread):
    log_odds, weight = np.random.default_rng(seed).normal(3, spread, 50), np.arange(1.0, 51)
    levelled = sigmoid(log_odds + level_for_rate(log_odds, weight, rate))
    assert np.average(levelled, weights=weight) == pytest.approx(rate, rel=1e-6)


def test_expected_saving():
    money = Money(review_cost=100, fraud_cost=5_000, recovery=0.5)
    assert money.saving(np.array([0.1, 0.1]), np.array([4_000, np.nan])).tolist() == [100, 150]
    assert money.saving(np.array([money.break_even_probability])) == pytest.approx(0)


def test_money_reference_values():
    a, b = Performance(0.07902, 0.4167), Performance(0.158077, 0.01356)
    assert cost_multiplier(0.06, 14) == pytest.approx(1.78)
    assert break_even_fraud_cost(a, b, 0.06, 100) == pytest.approx(7_989.0, abs=0.05)
    assert not a.dominates(b)
    assert Performance(0.07, 0.01).dominates(a)
    assert not Performance(0.07, 0.01, running_cost=1).dominates(a)


def test_wilsons_range():
    found = wilson_range(0.1, 100, z=1.959964)
    assert (found.low, found.high) == pytest.approx((0.05523, 0.17437), abs=1e-5)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("10%", 0.1), (" 7,5 % ", 0.075), (0.1, 0.1), ("400", 400), ("1,200", 1200), (400.0, 400)],
)
def test_capacity_as_people_type_it(typed, meant):
    assert parse_capacity(typed) == pytest.approx(meant)
    assert type(parse_capacity(typed)) is type(meant)


@pytest.mark.parametrize("typed", ["0", "-5", "150%", "nan", "inf", "ten", "", "2.5", "1.000"])
def test_a_senseless_capacity_is_refused(typed):
    with pytest.raises(InputError, match="`capacity`"):
        parse_capacity(typed)


def test_a_share_above_one_is_not_taken_for_a_percentage():
    with pytest.raises(InputError, match="`recovery`"):
        parse_share("80", setting("recovery"))
