"""Paired differences between two models, B less A, with ranges.

Both are judged on the same claims, so a difference's variance comes from each claim's influence on
one figure less its influence on the other. At equal capacity only the swapped claims count.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import Estimate, normal_range, wilson_range
from claimsift.evaluation.ranking import effective_count, gains_curve, percentile_rank
from claimsift.evaluation.variance import auc_influence, average_precision_influence, mean_influence
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.comparison.labels import Label
from claimsift.monitoring.comparison.reading import Pair
from claimsift.monitoring.comparison.referrals import Referrals
from claimsift.monitoring.delivered import frauds_among

_SHOWN = 0.9
# The AUC and one figure at capacity can name a winner, so chance names one at most 7 times in 100.
_CLEAR_AUC, _CLEAR_OTHER = 0.95, 0.98
# Among enough claims any gap is beyond chance, so it must also be large enough to matter.
_LEAST_AUC_GAP, _LEAST_RELATIVE_GAP = 0.005, 0.02
_MIN_DEGREES = 3


@dataclass(frozen=True)
class PairedMetric:
    """Each model's figure, and B's less A's with its 90% range.

    `better` is the model that leads by more than chance, and by enough to matter.
    """

    a: float
    b: float
    difference: Estimate
    better: Label | None


def lead(difference: Estimate) -> Label | None:
    """The model that is ahead over the whole range."""
    return "B" if difference.low > 0 else "A" if difference.high < 0 else None


def _figure(
    a: float,
    b: float,
    range_at: Callable[[float], Estimate],
    level: float = _CLEAR_OTHER,
    least: float | None = None,
) -> PairedMetric:
    least = _LEAST_RELATIVE_GAP * max(abs(a), abs(b)) if least is None else least
    return PairedMetric(
        a, b, range_at(_SHOWN), lead(range_at(level)) if abs(b - a) >= least else None
    )


def _student(value: float, influence: np.ndarray, unseen: float) -> Callable[[float], Estimate]:
    """Student's range at any level. Where a few claims hold the variance, it has few degrees.

    `unseen` is the influence of one more fraud, which the checks may have just missed.
    """
    squares = influence**2
    degrees = max(effective_count(squares), _MIN_DEGREES)
    variance = float(squares.sum()) + unseen**2
    return lambda level: normal_range(value, variance, float(stdtrit(degrees, (1 + level) / 2)))


def _typical(weight: np.ndarray) -> float:
    return float(weight.sum()) / effective_count(weight)


def ranking_figures(pair: Pair) -> dict[str, PairedMetric]:
    """The AUC and the average precision, or nothing unless both classes are known."""
    judged = pair.shared.weight > 0
    fraud, weight = pair.shared.outcome[judged] == 1, pair.shared.weight[judged]
    if fraud.all() or not fraud.any():
        return {}
    scores = [side.batch.assessment.decisions.score[judged] for side in pair.sides]
    a, b = (gains_curve(score, fraud, weight) for score in scores)
    moved = np.subtract(*(percentile_rank(score, weight) for score in scores))
    unseen = math.sqrt(np.average(moved**2, weights=weight)) * _typical(weight)
    unseen /= weight[fraud].sum() + _typical(weight)

    def ranges(gap: float, influence: Callable[..., np.ndarray]) -> Callable[[float], Estimate]:
        on_a, on_b = (influence(score, fraud, weight) for score in scores)
        return _student(gap, on_b - on_a, unseen)

    precisions = a.average_precision, b.average_precision
    return {
        "auc": _figure(
            a.auc, b.auc, ranges(b.auc - a.auc, auc_influence), _CLEAR_AUC, _LEAST_AUC_GAP
        ),
        "average_precision": _figure(
            *precisions, ranges(precisions[1] - precisions[0], average_precision_influence)
        ),
    }


def frauds_caught(shared: MonitoredBatch, referrals: Referrals) -> PairedMetric | None:
    """The frauds referred at equal capacity, with Newcombe's range for the swaps' difference."""
    groups = referrals.both, *referrals.swaps
    counts = [frauds.value for rows in groups if (frauds := frauds_among(shared, rows))]
    if len(counts) < len(groups):
        return None
    common, only_a, only_b = counts

    def count_at(frauds: float, rows: np.ndarray, z: float) -> Estimate:
        size = float(shared.row_weight[rows].sum())
        return wilson_range(frauds / (size or 1), shared.evidence(rows), z).times(size)

    def range_at(level: float) -> Estimate:
        z, gap = float(ndtri((1 + level) / 2)), only_b - only_a
        a, b = count_at(only_a, groups[1], z), count_at(only_b, groups[2], z)
        below = math.hypot(b.value - b.low, a.high - a.value)
        return Estimate(gap, gap - below, gap + math.hypot(b.high - b.value, a.value - a.low))

    return _figure(common + only_a, common + only_b, range_at)


@dataclass(frozen=True)
class _Saved:
    """The money that referring some claims saves, and what its variance is made of."""

    total: float
    influence: np.ndarray
    one_fraud: float


def _saved(
    shared: MonitoredBatch, rows: np.ndarray, money: Money, amount: np.ndarray | None
) -> _Saved | None:
    size, weight = float(shared.row_weight[rows].sum()), shared.weight[rows]
    if not weight.any():
        return None if size else _Saved(0.0, weight, 0.0)
    amount = None if amount is None else amount[rows]
    saved = money.saving(np.nan_to_num(shared.outcome[rows]), amount)
    at_stake = money.saving(np.ones(len(saved)), amount) + money.review_cost
    return _Saved(
        size * float(np.average(saved, weights=weight)),
        size * mean_influence(saved, weight),
        size / shared.evidence(rows) * math.sqrt(np.mean(at_stake**2)),
    )


def saving(
    shared: MonitoredBatch, referrals: Referrals, money: Money, amount: np.ndarray | None
) -> PairedMetric | None:
    """The money saved at equal capacity, counted on the same terms for both."""
    both, a, b = (
        _saved(shared, rows, money, amount) for rows in (referrals.both, *referrals.swaps)
    )
    if not (both and a and b):
        return None
    influence, unseen = np.r_[a.influence, b.influence], max(a.one_fraud, b.one_fraud)
    ranges = _student(b.total - a.total, influence, unseen)
    return _figure(both.total + a.total, both.total + b.total, ranges)
