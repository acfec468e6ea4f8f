"""Compare a study's candidate models by cost: which is cheapest at each cost of a missed fraud.

A candidate's `Performance` is its miss rate (frauds not flagged), its false-alarm rate (honest
claims flagged) and the cost of running it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from claimsift.evaluation.money import Performance, break_even_fraud_cost


@dataclass(frozen=True)
class ErrorCosts:
    """The prices of a candidate's errors. A running cost pays for `claims` claims."""

    fraud_rate: float
    false_alarm_cost: float
    claims: float

    def break_even(self, misses_less: Performance, other: Performance) -> float:
        """Return the fraud cost above which `misses_less` is cheaper. It is infinite if never."""
        return break_even_fraud_cost(
            misses_less, other, self.fraud_rate, self.false_alarm_cost, self.claims
        )


@dataclass(frozen=True)
class CostComparison:
    """Which of two candidates is cheaper. Equals have no `winner`.

    With a `break_even`, the winner is cheaper once a fraud costs more than that. Without one, it
    dominates: it is no worse in either error rate or in running cost.
    """

    winner: str | None
    break_even: float | None = None


def compare_costs(pair: Mapping[str, Performance], costs: ErrorCosts) -> CostComparison:
    """Compare two named candidates. The winner misses less, or if they tie there, costs less."""
    (name, first), (_, second) = sorted(
        pair.items(), key=lambda item: (item[1].miss_rate, _base_cost(item[1], costs))
    )
    if first == second:
        return CostComparison(winner=None)
    if first.dominates(second):
        return CostComparison(name)
    if first.miss_rate == second.miss_rate:
        return CostComparison(name, break_even=0.0)
    return CostComparison(name, max(costs.break_even(first, second), 0.0))


def _base_cost(performance: Performance, costs: ErrorCosts) -> float:
    """Return the cost of a candidate's false alarms and of running it, without missed frauds."""
    false_alarms = costs.claims * (1 - costs.fraud_rate) * performance.false_alarm_rate
    return costs.false_alarm_cost * false_alarms + performance.running_cost


def dominated_by(performance: Performance, performances: Mapping[str, Performance]) -> list[str]:
    """Return the names of the candidates that are better in some way and worse in none."""
    return [name for name, other in performances.items() if other.dominates(performance)]


@dataclass(frozen=True)
class CheapestCandidate:
    """The cheapest candidate from a fraud cost of `from_fraud_cost` up to the next step's."""

    name: str
    from_fraud_cost: float


def cheapest_by_fraud_cost(
    performances: Mapping[str, Performance], costs: ErrorCosts
) -> list[CheapestCandidate]:
    """List the candidates that are cheapest in turn, as the cost of a fraud rises from 0."""
    first = min(
        performances,
        key=lambda name: (_base_cost(performances[name], costs), performances[name].miss_rate),
    )
    steps = [CheapestCandidate(first, 0.0)]
    while True:
        current = performances[steps[-1].name]
        cost, _, name = min(
            (costs.break_even(other, current), other.miss_rate, name)
            for name, other in performances.items()
        )
        if math.isinf(cost):
            return steps
        steps.append(CheapestCandidate(name, cost))
