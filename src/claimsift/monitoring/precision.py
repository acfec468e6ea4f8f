"""Test the precision of a model's referrals against its forecast, in both directions.

Failing and holding each need evidence. The forecast's margins count against both: a model fails
only below the bottom margin, and holds only if even a precision at the top margin has not halved.

A forecast's margins allow for bias in the backtest: `footroom` below its value, and `headroom`
above. Its `doubt` is the variance that more claims do not reduce, in units of value × (1 − value),
and `over` gives its range in so many claims. `monitored` is a batch of later claims, scored by the
model and with weighted outcomes. Its outcomes are `representative` if they are a fair sample of all
claims.
"""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.collapse import MOSTLY_SETTLED
from claimsift.evaluation.ranges import Estimate, wilson_range
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.delivered import Delivered, fraud_share, top_ranked
from claimsift.monitoring.expected import (
    expected_of,
    has_other_referrals,
    precision_at,
    referrals_have_forecast,
)
from claimsift.monitoring.shifts import Shares, p_values
from claimsift.scoring.model_file.forecast import FigureForecast
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact

# As a two-sided p-value, which gives a false alarm once in 200 batches.
_SIGNIFICANCE = 0.01
# The smallest shortfall that matters, as a share of the precision.
_LEAST_LOSS = 0.1
# A forecast does not hold if the precision is more than a third below it.
_LEAST_SHARE_HELD = 2 / 3
# In standard errors: a halving is ruled out at 97.5%, and a sound model shows that 9 times in 10.
_HALVING_Z, _POWER_Z = 1.96, 1.28


@dataclass(frozen=True)
class PrecisionTest:
    """The precision of the claims at `rows`, beside its forecast.

    Attributes:
        forecast: The forecast of their precision, and `expected` its range for this batch.
        value: Their precision, counted or estimated. It is 0 if no outcome speaks for them.
        outcomes: The number of settled, equally weighted outcomes that it rests on.
        fails: Whether it is below the forecast's bottom margin by more than chance.
    """

    rows: np.ndarray
    forecast: FigureForecast
    expected: Estimate
    value: float = 0.0
    outcomes: float = 0.0
    fails: bool = False

    @property
    def _top(self) -> float:
        """The precision at the top margin of the forecast."""
        return min(self.forecast.value + self.forecast.headroom, 1.0)

    @property
    def _enough(self) -> float:
        """The number of outcomes that a test needs to tell the top precision from its half.

        With fewer, a failing model may look sound by luck.
        """
        top = max(self._top, 1e-3)
        halved, sound = (math.sqrt(share * (1 - share)) for share in (top / 2, top))
        return ((_HALVING_Z * halved + _POWER_Z * sound) / (top / 2)) ** 2

    @property
    def bar(self) -> float:
        """The lowest precision at which the forecast can hold."""
        return max(self.expected.low, _LEAST_SHARE_HELD * self._top)

    @property
    def holds(self) -> bool:
        """Whether the precision reaches the bar, on enough outcomes to rule out a halving."""
        lowest = wilson_range(self.value, self.outcomes, _HALVING_Z).low
        return self.value >= self.bar and lowest > self._top / 2 and self.outcomes >= self._enough

    @property
    def outcomes_needed(self) -> int | None:
        """The further outcomes that a verdict is likely to need, or None if none would bring one.

        A precision that is known to lie within the forecast's range, but under the bar, stays so.
        """
        seen = wilson_range(self.value, self.outcomes)
        if self.forecast.over(math.inf).low <= seen.low and seen.high < self.bar:
            return None
        if self.outcomes < self._enough and self.value >= self.bar:
            return math.ceil(self._enough - self.outcomes)
        # In a doubtful case, fewer than as many again would hardly narrow the range.
        return math.ceil(max(self._enough - self.outcomes, self.outcomes))


def _is_below(expected: float, doubt: float, value: float, outcomes: float) -> bool:
    """Return whether a precision is materially below the one `expected`, by more than chance."""
    if not outcomes or value >= expected * (1 - _LEAST_LOSS):
        return False
    forecast, seen = Shares(np.array([expected]), 1 / doubt), Shares(np.array([value]), outcomes)
    return bool(p_values(forecast, seen)[0] < _SIGNIFICANCE)


def _fails(
    monitored: MonitoredBatch, rows: np.ndarray, forecast: FigureForecast, value: float
) -> bool:
    """Return whether the precision fails, even with the frauds that may be still to come.

    If the fraud rate collapses in the newest claims, only the earlier ones are tested, against a
    precision lowered for their unconfirmed frauds. Otherwise, nothing fails while the share of
    frauds still to come is unknown.
    """
    bottom = max(forecast.value - forecast.footroom, 0.0)
    if monitored.before_collapse is not None:
        rows, bottom = rows & monitored.before_collapse, bottom * MOSTLY_SETTLED
    elif not monitored.level_is_known:
        return False
    if not monitored.weight[rows].any():
        return False
    # A file of closed claims lacks the frauds that take longest, which only the weights allow for.
    weighted = float(np.average(monitored.outcome[rows] == 1, weights=monitored.weight[rows]))
    return _is_below(bottom, forecast.doubt, max(value, weighted), monitored.evidence(rows))


def precision_test(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None, claims: int
) -> PrecisionTest | None:
    """Test the referrals among `claims` claims, or return None if no forecast is for them.

    Where rules or another model chose the referrals, the model's own best claims are tested.
    """
    if (forecast := model.forecast) is None:
        return None
    value, expected = None, None
    if referrals_have_forecast(monitored):
        monitored, rows = monitored.with_referrals(), monitored.refer
        figure, referred = forecast.outlooks["precision"], float(monitored.row_weight[rows].sum())
        if has_other_referrals(monitored) and referred:
            figure = precision_at(model, forecast, referred / claims)
        expected = (expected_of(model, monitored, claims, referred) or {})["precision"]
        if delivered and delivered.precision:
            value = delivered.precision.value
    elif monitored.checked.representative:
        rows = top_ranked(monitored, monitored.outcomes.counted, model.referred_share)
        figure = precision_at(model, forecast, model.referred_share)
        if monitored.weight[rows].any():
            value = fraud_share(monitored, rows)
    else:
        return None
    expected = expected or figure.over(claims)
    if value is None:
        return PrecisionTest(rows, figure, expected)
    fails = _fails(monitored, rows, figure, value)
    return PrecisionTest(rows, figure, expected, value, monitored.evidence(rows), fails)
