import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.evaluation.difference import Difference
from claimsift.evaluation.money import Performance
from claimsift.study.comparison import (
    CostComparison,
    ErrorCosts,
    cheapest_by_fraud_cost,
    compare_costs,
)
from claimsift.study.ranking import summarise_folds

COSTS = ErrorCosts(fraud_rate=0.06, false_alarm_cost=100, claims=1_000)
SVM, FOREST = Performance(0.07902, 0.4167), Performance(0.158077, 0.01356)


def test_the_thesis_break_even():
    result = compare_costs({"forest": FOREST, "svm": SVM}, COSTS)
    assert (result.winner, result.break_even) == ("svm", pytest.approx(7_989.0, abs=0.05))


def test_dominance_needs_no_higher_running_cost():
    assert compare_costs({"svm": SVM, "good": Performance(0.05, 0.4)}, COSTS) == CostComparison(
        "good"
    )
    assert compare_costs({"svm": SVM, "twin": SVM}, COSTS) == CostComparison(None)
    dear = compare_costs({"svm": SVM, "good": Performance(0.05, 0.4167, running_cost=6_000)}, COSTS)
    assert dear.break_even == pytest.approx(6_000 / (60 * (0.07902 - 0.05)))


RATE = st.integers(0, 20).map(lambda step: step / 20)


@given(
    st.lists(st.builds(Performance, RATE, RATE, st.sampled_from([0, 5_000])), min_size=1),
    st.floats(0, 50_000),
)
def test_the_steps_name_the_cheapest_at_any_fraud_cost(performances, fraud_cost):
    by_name = {str(number): rates for number, rates in enumerate(performances)}
    cost = {
        name: 60 * rates.miss_rate * fraud_cost
        + 94_000 * rates.false_alarm_rate
        + rates.running_cost
        for name, rates in by_name.items()
    }
    steps = [s for s in cheapest_by_fraud_cost(by_name, COSTS) if s.from_fraud_cost <= fraud_cost]
    assert cost[steps[-1].name] == pytest.approx(min(cost.values()))


def test_a_range_over_folds_pays_for_shared_training_claims():
    found = Difference.from_folds(np.array([0.0, 0.02] * 5), test_to_training=1 / 9).range()
    # s² = 0.001 / 9, and Student's 95th percentile at 9 degrees of freedom is 1.833113.
    reach = 1.833113 * np.sqrt(0.001 / 9 * (1 / 10 + 1 / 9))
    assert (found.low, found.high) == pytest.approx((0.01 - reach, 0.01 + reach), abs=1e-7)


def test_a_jackknife_range_holds_the_truth_nine_times_in_ten():
    draws = np.random.default_rng(0).normal(size=(1_000, 20))
    gaps = [Difference.from_jackknife(draw.mean(), (draw.sum() - draw) / 19) for draw in draws]
    held = [gap.range().holds(0) for gap in gaps]
    assert np.mean(held) == pytest.approx(0.9, abs=0.03)


def test_fold_statistics():
    found = summarise_folds(np.array([0.1, 0.2, 0.3, 0.4, 1.0]))
    assert (found.minimum, found.median, found.maximum) == (0.1, 0.3, 1.0)
    assert (found.mean, found.stability) == pytest.approx((0.4, 0.5))
