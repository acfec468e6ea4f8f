"""The criteria that a search for columns can optimise, such as the AUC or the money saved.

Each returns its value and every claim's influence on it. A claim's influence is its weight times
the figure's derivative by that weight. The squares add up to the sampling variance, and the
differences between two subsets of columns give a paired test.

To refer a claim is to send it for investigation. A miss is a fraud that is not referred, and a
false alarm is an honest claim that is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from claimsift.evaluation.money import Money
from claimsift.evaluation.probability import sigmoid
from claimsift.evaluation.ranking import chance_in_top_share, gains_curve
from claimsift.evaluation.rates import confusion, e1, e2
from claimsift.evaluation.variance import auc_influence, average_precision_influence, mean_influence

# A criterion's value, and each claim's influence on it.
Measured = tuple[float, np.ndarray]
# The error criteria E1 and E2 divide by the AUC, so it is kept above zero.
_LEAST_AUC = 1e-3


@dataclass(frozen=True)
class HeldOutDecisions:
    """Claims that a fit did not see, with its `decision` values: above 0 means fraud.

    `decision + offset` is the log-odds of fraud. `offset` is None if the model gives no log-odds.
    """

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
    """Return the area under the ROC curve, and each claim's influence on it."""
    arrays = claims.decision, claims.fraud, claims.weight
    return gains_curve(*arrays).auc, auc_influence(*arrays)


def _average_precision(claims: HeldOutDecisions) -> Measured:
    """Return the average precision, and each claim's influence on it."""
    arrays = claims.decision, claims.fraud, claims.weight
    return gains_curve(*arrays).average_precision, average_precision_influence(*arrays)


def _error_criterion(claims: HeldOutDecisions, total: bool) -> Measured:
    """Measure ((miss − false alarm)² + error) / AUC, with influences by the chain rule.

    The error is the `total` error for the criterion E2, and otherwise the miss rate, for E1.
    """
    refer = claims.decision > 0
    table = confusion(refer, claims.fraud, claims.weight)
    miss, alarm = table.miss_rate, table.false_alarm_rate
    wrong = (refer != claims.fraud).astype(float)
    miss_influence = mean_influence(wrong, claims.weight * claims.fraud)
    alarm_influence = mean_influence(wrong, claims.weight * ~claims.fraud)
    error_influence = mean_influence(wrong, claims.weight) if total else miss_influence
    area, area_influence = _auc(claims)
    area = max(area, _LEAST_AUC)
    value = e2(miss, alarm, table.total_error, area) if total else e1(miss, alarm, area)
    numerator_influence = 2 * (miss - alarm) * (miss_influence - alarm_influence) + error_influence
    return value, (numerator_influence - value * area_influence) / area


@dataclass(frozen=True)
class _Saving:
    """The money saved on an average claim by referring those that pay, highest score first.

    At most the share `capacity` is referred. A model without log-odds cannot tell which claims pay,
    so it fills the capacity, or without one refers the claims that it calls fraud.
    """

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
        saved = refer * self.money.saving(claims.fraud * 1.0)
        shares = claims.weight / claims.weight.sum()
        return float(shares @ saved), mean_influence(saved, claims.weight)


_CRITERIA_WITHOUT_COSTS = {
    "auc": Criterion(_auc),
    "average-precision": Criterion(_average_precision),
    "e1": Criterion(partial(_error_criterion, total=False), sign=-1),
    "e2": Criterion(partial(_error_criterion, total=True), sign=-1),
}
CRITERIA = (*_CRITERIA_WITHOUT_COSTS, "money")


def criterion_for(name: str, money: Money | None, capacity: float | None) -> Criterion:
    """Return the criterion of this name. Only "money" uses `money` and `capacity`, a share."""
    if name == "money" and money is not None:
        return Criterion(_Saving(money, capacity))
    return _CRITERIA_WITHOUT_COSTS[name]
