"""What a search can aim at, and how much each judged claim moves that figure.

A claim's pull is its weight times the figure's derivative in that weight. The squared pulls add up
to the sampling variance, and the differences of two subsets' pulls give a paired test.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from claimsift.measures.money import Money
from claimsift.measures.probability import sigmoid
from claimsift.measures.ranking import among_best, gains_curve
from claimsift.measures.rates import confusion, e1, e2

Measured = tuple[float, np.ndarray]
# E1 and E2 divide by the AUC.
_LEAST_AUC = 1e-3


@dataclass(frozen=True)
class Scored:
    """Claims that a fit did not see. `decision + offset` is log-odds, unless `offset` is None."""

    decision: np.ndarray
    offset: float | None
    fraud: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Criterion:
    """`sign` is 1 where more is better, and −1 where less is."""

    measure: Callable[[Scored], Measured]
    sign: int = 1


def _mean(values: np.ndarray, weight: np.ndarray) -> Measured:
    shares = weight / weight.sum()
    mean = float(shares @ values)
    return mean, shares * (values - mean)


def _auc(claims: Scored) -> Measured:
    """The pulls are DeLong's."""
    swept = gains_curve(claims.decision, claims.fraud, claims.weight)
    _, tie = np.unique(-claims.decision, return_inverse=True)
    frauds, honest, area = swept.frauds[-1], swept.honest[-1], swept.auc
    honest_below = 1 - (swept.honest[1:] + swept.honest[:-1]) / (2 * honest)
    frauds_above = (swept.frauds[1:] + swept.frauds[:-1]) / (2 * frauds)
    of_fraud, of_honest = (honest_below - area) / frauds, (frauds_above - area) / honest
    return area, claims.weight * np.where(claims.fraud, of_fraud[tie], of_honest[tie])


def _average_precision(claims: Scored) -> Measured:
    swept = gains_curve(claims.decision, claims.fraud, claims.weight)
    _, tie = np.unique(-claims.decision, return_inverse=True)
    precision, value = swept.frauds[1:] / swept.claims[1:], swept.average_precision
    step = np.diff(swept.frauds) / swept.claims[1:]
    # A claim counts in the precision of every fraud from its own score down.
    of_honest = -np.cumsum((step * precision)[::-1])[::-1]
    of_fraud = precision - value + np.cumsum(step[::-1])[::-1] + of_honest
    slope = np.where(claims.fraud, of_fraud[tie], of_honest[tie]) / swept.frauds[-1]
    return value, claims.weight * slope


def _imbalance(claims: Scored, total: bool) -> Measured:
    refer = claims.decision > 0
    table, wrong = confusion(refer, claims.fraud, claims.weight), refer != claims.fraud
    miss, alarm = table.miss_rate, table.false_alarm_rate
    of_miss, of_alarm, of_total = (
        _mean(wrong * 1.0, claims.weight * among)[1] for among in (claims.fraud, ~claims.fraud, 1)
    )
    area, of_area = _auc(claims)
    area = max(area, _LEAST_AUC)
    value = e2(miss, alarm, table.total_error, area) if total else e1(miss, alarm, area)
    above = 2 * (miss - alarm) * (of_miss - of_alarm) + (of_total if total else of_miss)
    return value, (above - value * of_area) / area


def _e1(claims: Scored) -> Measured:
    return _imbalance(claims, total=False)


def _e2(claims: Scored) -> Measured:
    return _imbalance(claims, total=True)


@dataclass(frozen=True)
class _Saving:
    """Money saved on an average claim, by referring those that pay, best first, up to capacity."""

    money: Money
    capacity: float | None

    def __call__(self, claims: Scored) -> Measured:
        refer = np.ones(len(claims.fraud))
        if self.capacity is not None:
            refer = among_best(claims.decision, claims.weight, self.capacity)
        if claims.offset is not None:
            refer = refer * (self.money.saving(sigmoid(claims.decision + claims.offset)) > 0)
        elif self.capacity is None:
            refer = refer * (claims.decision > 0)
        return _mean(refer * self.money.saving(claims.fraud * 1.0), claims.weight)


_PLAIN = {
    "auc": Criterion(_auc),
    "average-precision": Criterion(_average_precision),
    "e1": Criterion(_e1, -1),
    "e2": Criterion(_e2, -1),
}
CRITERIA = (*_PLAIN, "money")


def criterion_for(name: str, money: Money | None, capacity: float | None) -> Criterion:
    if name == "money" and money is not None:
        return Criterion(_Saving(money, capacity))
    return _PLAIN[name]
