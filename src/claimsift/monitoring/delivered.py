"""What the referrals delivered, as far as the known outcomes can tell."""

import math
from dataclasses import dataclass, replace

import numpy as np

from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import Z90, Estimate, normal_range, wilson_range
from claimsift.evaluation.ranking import effective_count, gains_curve
from claimsift.evaluation.variance import auc_variance
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.counts import Rate, by_outcome
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact

# How far a fraud that the audit happened to miss may rank from the typical one.
_UNSEEN_PLACEMENT = 0.4
# The relative error presumed in the number of frauds that the development says are still to come.
_DEVELOPMENT_ERROR = 0.12


@dataclass(frozen=True)
class Delivered:
    """What referrals delivered. An unknowable figure is None; only estimates have a range."""

    claims: int
    checked: int
    frauds_found: int
    referred: Estimate
    frauds_caught: Estimate | None = None
    frauds_at_capacity: Estimate | None = None
    precision: Estimate | None = None
    saving: Estimate | None = None
    recall: Estimate | None = None
    frauds_missed: Estimate | None = None
    fraud_rate: Estimate | None = None
    auc: Estimate | None = None
    average_precision: Estimate | None = None


def _development_error(monitored: MonitoredBatch, rows: np.ndarray) -> float:
    """The relative error in these claims' frauds that comes from those still to be confirmed."""
    weight, maturity = monitored.weight[rows], monitored.outcomes.maturity[rows].clip(1e-12)
    return _DEVELOPMENT_ERROR * float(1 - weight.sum() / np.sum(weight / maturity))


def frauds_among(monitored: MonitoredBatch, rows: np.ndarray) -> Estimate | None:
    """The frauds among these claims, from the checked ones. More checks narrow the range."""
    outcome, weight = monitored.outcome[rows], monitored.weight[rows]
    size = float(monitored.row_weight[rows].sum())
    if not weight.any():
        return None if size else Estimate(0.0, 0.0, 0.0)
    share = float(np.average(outcome == 1, weights=weight))
    variance = 1 / monitored.evidence(rows) - 1 / max(size, 1)
    if variance < 1e-9:
        return Estimate(*[round(share * size, 6)] * 3)
    variance += _development_error(monitored, rows) ** 2 * share / max(1 - share, 1e-9)
    return wilson_range(share, 1 / variance).times(size)


def _saving(
    money: Money, outcome: np.ndarray, amount: np.ndarray | None, weight: np.ndarray
) -> Estimate:
    saved = money.saving(np.nan_to_num(outcome), amount)
    spread = (saved - np.average(saved, weights=weight)) ** 2
    return normal_range(float(weight @ saved), float((weight * (weight - 1)).clip(0) @ spread))


def _ranking(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> dict[str, Estimate]:
    ranking = gains_curve(score, fraud, weight)
    if not ranking.has_both_classes:
        return {}
    # A small audit may hold no fraud at all. One pseudo-fraud keeps the range wide enough.
    unseen = weight @ weight / weight.sum()
    unseen /= weight[fraud].sum() + unseen
    variance = auc_variance(score, fraud, weight) + (_UNSEEN_PLACEMENT * unseen) ** 2
    frauds = 1 / (1 / effective_count(weight[fraud]) + unseen**2)
    spread = ranking.auc * (1 - ranking.auc)
    return {
        "auc": wilson_range(ranking.auc, spread / variance if spread else frauds),
        "average_precision": wilson_range(ranking.average_precision, frauds),
    }


def _total(one: Estimate, other: Estimate, shared_error: float) -> Estimate:
    """The sum of two counts whose errors are independent, but for a relative `shared_error`."""
    value = one.value + other.value
    together = Z90 * shared_error * math.sqrt(2 * one.value * other.value)
    below = math.hypot(one.value - one.low, other.value - other.low, together)
    above = math.hypot(one.high - one.value, other.high - other.value, together)
    return Estimate(value, value - below, value + above)


def _best(monitored: MonitoredBatch, rows: np.ndarray, share: float) -> np.ndarray:
    """Marks the `share` of these claims that the model ranks highest."""
    places = np.flatnonzero(rows)
    order = places[np.argsort(-monitored.assessment.decisions.priority[places], kind="stable")]
    size, best = monitored.row_weight[order], np.zeros(len(rows), bool)
    best[order] = size.cumsum() <= round(share * size.sum())
    return best


def delivered_by(monitored: MonitoredBatch, model: FraudArtifact, rows: np.ndarray) -> Delivered:
    """What was delivered among the claims that `rows` marks."""
    fair, monitored = monitored, replace(monitored, outcomes=monitored.outcomes.with_referrals())
    outcome, weight, row_weight = monitored.outcome, monitored.weight, monitored.row_weight
    money = model.policy.money
    referred, others = rows & monitored.refer, rows & ~monitored.refer
    size, claims = float(row_weight[referred].sum()), float(row_weight[rows].sum())
    figures: dict[str, Estimate | None] = {}
    caught = figures["frauds_caught"] = frauds_among(monitored, referred)
    if caught is not None and size:
        figures["precision"] = wilson_range(caught.value / size, monitored.evidence(referred))
        if money is not None:
            amount = monitored.assessment.batch.counted_amount
            amount = None if amount is None else amount[referred]
            scaled = weight[referred] * size / weight[referred].sum()
            figures["saving"] = _saving(money, outcome[referred], amount, scaled)

    near, far = (
        by_outcome(outcome[side], weight[side], row_weight[side]) for side in (referred, others)
    )
    missed = frauds_among(monitored, others)
    if monitored.checked.representative and near and far and caught and missed and claims:
        recall, judged = Rate(near[0], far[0]), rows & (fair.weight > 0)
        figures["recall"] = recall.estimate if recall.cases else None
        figures["frauds_missed"] = missed
        figures["frauds_at_capacity"] = frauds_among(fair, _best(fair, rows, model.referred_share))
        frauds = _total(caught, missed, _development_error(monitored, rows))
        figures["fraud_rate"] = frauds.times(1 / claims)
        figures |= _ranking(
            monitored.assessment.decisions.score[judged], outcome[judged] == 1, weight[judged]
        )
    counted = rows & monitored.outcomes.counted
    return Delivered(
        round(claims),
        int(np.sum(monitored.outcomes.decided & counted)),
        int(np.nansum(outcome[counted])),
        Estimate(*[round(size, 6)] * 3),
        **figures,
    )
