"""What a search can aim at, and each judged claim's influence on that figure.

A claim's influence is its weight times the figure's derivative in that weight. The squares add up
to the sampling variance, and the differences between two subsets give a paired test.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from claimsift.evaluation.money import Money
from claimsift.evaluation.probability import sigmoid
from claimsift.evaluation.ranking import chance_in_top_share, gains_curve
from claimsift.evaluation.rates import confusion, e1, e2
from claimsift.evaluation.variance import auc_influence, mean_influence

Measured = tuple[float, np.ndarray]
# E1 and E2 divide by the AUC.
_LEAST_AUC = 1e-3


@dataclass(frozen=True)
class HeldOutDecisions:
    """Claims that a fit did not see. `decision + offset` is log-odds, unless `offset` is None."""

    decision: np.ndarray
    offset: float | None
    fraud: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Criterion:
    """A figure to optimise. `sign` is 1 where more is better, and −1 where less is."""

    measure: Callable[[HeldOutDecisions], Measured]
    sign: int = 1


def _auc(claims: HeldOutDecisions) -> Measured:
    judged = claims.decision, claims.fraud, claims.weight
    return gains_curve(*judged).auc, auc_influence(*judged)


def _average_precision(claims: HeldOutDecisions) -> Measured:
    swept = gains_curve(claims.decision, claims.fraud, claims.weight)
    _, tie = np.unique(-claims.decision, return_inverse=True)
    precision, value = swept.frauds[1:] / swept.claims[1:], swept.average_precision
    step = np.diff(swept.frauds) / swept.claims[1:]
    # A claim counts in the precision of every fraud from its own score down.
    of_honest = -np.cumsum((step * precision)[::-1])[::-1]
    of_fraud = precision - value + np.cumsum(step[::-1])[::-1] + of_honest
    slope = np.where(claims.fraud, of_fraud[tie], of_honest[tie]) / swept.frauds[-1]
    return value, claims.weight * slope


def _imbalance(claims: HeldOutDecisions, total: bool) -> Measured:
    """E2 if the `total` error counts, and otherwise E1."""
    refer = claims.decision > 0
    table, wrong = confusion(refer, claims.fraud, claims.weight), refer != claims.fraud
    miss, alarm = table.miss_rate, table.false_alarm_rate
    of_miss, of_alarm, of_total = (
        mean_influence(wrong * 1.0, claims.weight * among)
        for among in (claims.fraud, ~claims.fraud, 1)
    )
    area, of_area = _auc(claims)
    area = max(area, _LEAST_AUC)
    value = e2(miss, alarm, table.total_error, area) if total else e1(miss, alarm, area)
    above = 2 * (miss - alarm) * (of_miss - of_alarm) + (of_total if total else of_miss)
    return value, (above - value * of_area) / area


@dataclass(frozen=True)
class _Saving:
    """Money saved on an average claim, by referring those that pay, best first, up to capacity."""

    money: Money
    capacity: float | None

    def __call__(self, claims: HeldOutDecisions) -> Measured:
        refer = np.ones(len(claims.fraud))
        if self.capacity is not None:
            refer = chance_in_top_share(claims.decision, claims.weight, self.capacity)
        if claims.offset is not None:
            refer = refer * (self.money.saving(sigmoid(claims.decision + claims.offset)) > 0)
        elif self.capacity is None:
            refer = refer * (claims.decision > 0)
        saved, weight = refer * self.money.saving(claims.fraud * 1.0), claims.weight
        return float(weight / weight.sum() @ saved), mean_influence(saved, weight)


_PLAIN = {
    "auc": Criterion(_auc),
    "average-precision": Criterion(_average_precision),
    "e1": Criterion(partial(_imbalance, total=False), -1),
    "e2": Criterion(partial(_imbalance, total=True), -1),
}
CRITERIA = (*_PLAIN, "money")


def criterion_for(name: str, money: Money | None, capacity: float | None) -> Criterion:
    if name == "money" and money is not None:
        return Criterion(_Saving(money, capacity))
    return _PLAIN[name]
