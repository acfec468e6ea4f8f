"""Comparing candidates that were judged on the same claims."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from claimsift.evaluation.money import Performance, break_even_fraud_cost
from claimsift.evaluation.ranges import Estimate, normal_range
from claimsift.evaluation.variance import jackknife_variance

_UPPER_TAIL = 0.95


def over_folds(values: np.ndarray, test_to_training: float) -> Estimate:
    """The mean over k folds, with its 90% range.

    Folds share training claims, so the variance is s²·(1/k + test size / training size), after
    Nadeau and Bengio, and not s²/k.
    """
    variance = np.var(values, ddof=1) * (1 / len(values) + test_to_training)
    return normal_range(float(values.mean()), variance, student.ppf(_UPPER_TAIL, len(values) - 1))


def over_claims(value: float, left_out: np.ndarray) -> Estimate:
    """One fold's figure, with a 90% jackknife range from leaving out each group of its claims."""
    degrees_of_freedom = len(left_out) - 1
    if degrees_of_freedom < 1:
        return Estimate(value, math.nan, math.nan)
    return normal_range(
        value, jackknife_variance(left_out), student.ppf(_UPPER_TAIL, degrees_of_freedom)
    )


@dataclass(frozen=True)
class Costs:
    """What prices a candidate's errors. A running cost pays for `claims` claims."""

    fraud_rate: float
    false_alarm_cost: float
    claims: float

    def break_even(self, misses_less: Performance, other: Performance) -> float:
        return break_even_fraud_cost(
            misses_less, other, self.fraud_rate, self.false_alarm_cost, self.claims
        )


@dataclass(frozen=True)
class CostComparison:
    """Which of two candidates is cheaper. Equals have no `winner`.

    The winner dominates, or, with a `break_even`, is cheaper once a fraud costs more than that.
    """

    winner: str | None
    break_even: float | None = None


def compare_costs(pair: Mapping[str, Performance], costs: Costs) -> CostComparison:
    (name, first), (_, second) = sorted(
        pair.items(), key=lambda item: (item[1].miss_rate, _fixed_cost(item[1], costs))
    )
    if first == second:
        return CostComparison(None)
    if first.dominates(second):
        return CostComparison(name)
    if first.miss_rate == second.miss_rate:
        return CostComparison(name, 0.0)
    return CostComparison(name, max(costs.break_even(first, second), 0.0))


def _fixed_cost(performance: Performance, costs: Costs) -> float:
    """What a candidate costs if frauds cost nothing."""
    false_alarms = costs.claims * (1 - costs.fraud_rate) * performance.false_alarm_rate
    return costs.false_alarm_cost * false_alarms + performance.running_cost


def dominated_by(performance: Performance, performances: Mapping[str, Performance]) -> list[str]:
    return [name for name, other in performances.items() if other.dominates(performance)]


@dataclass(frozen=True)
class Cheapest:
    """The cheapest candidate from a fraud cost of `from_fraud_cost` up to the next step's."""

    name: str
    from_fraud_cost: float


def cheapest_by_fraud_cost(performances: Mapping[str, Performance], costs: Costs) -> list[Cheapest]:
    first = min(
        performances,
        key=lambda name: (_fixed_cost(performances[name], costs), performances[name].miss_rate),
    )
    steps = [Cheapest(first, 0.0)]
    while True:
        current = performances[steps[-1].name]
        cost, _, name = min(
            (costs.break_even(other, current), other.miss_rate, name)
            for name, other in performances.items()
        )
        if math.isinf(cost):
            return steps
        steps.append(Cheapest(name, cost))
