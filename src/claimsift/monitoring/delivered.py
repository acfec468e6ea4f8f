"""Estimate what a model's referrals delivered in a later batch, from the known outcomes.

Referred claims are investigated, and a random audit stands for the others. Frauds are confirmed
late, so a young claim's outcome has a "maturity" below 1. `rows` marks claims of the batch.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import (
    Z90,
    Estimate,
    exactly,
    normal_range,
    range_of_sum,
    wilson_range,
)
from claimsift.evaluation.ranking import effective_count, gains_curve, typical_weight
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
    """What the referrals delivered. A figure that cannot be known is None.

    `checked` and `frauds_found` count the outcomes as recorded. A figure that is known exactly has
    a range of no width. `frauds_at_capacity` is among the claims that the model ranks highest, in
    the share that it was trained to refer.
    """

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
    """Return the relative error in these claims' frauds from those still to be confirmed."""
    weight, maturity = monitored.weight[rows], monitored.outcomes.maturity[rows].clip(1e-12)
    return _DEVELOPMENT_ERROR * float(1 - weight.sum() / np.sum(weight / maturity))


def frauds_among(monitored: MonitoredBatch, rows: np.ndarray) -> Estimate | None:
    """Estimate the frauds among these claims from the checked ones. None if none was checked."""
    outcome, weight = monitored.outcome[rows], monitored.weight[rows]
    size = float(monitored.row_weight[rows].sum())
    if not weight.any():
        return None if size else exactly(0.0)
    share = float(np.average(outcome == 1, weights=weight))
    # In units of share × (1 − share). It falls to 0 when every claim is checked.
    variance = 1 / monitored.evidence(rows) - 1 / max(size, 1)
    if variance < 1e-9:
        return exactly(round(share * size, 6))
    variance += _development_error(monitored, rows) ** 2 * share / max(1 - share, 1e-9)
    return wilson_range(share, 1 / variance).times(size)


def _saving(
    money: Money, outcome: np.ndarray, amount: np.ndarray | None, weight: np.ndarray
) -> Estimate:
    """Estimate the total money saved. A claim of `weight` 1 adds no sampling error."""
    saved = money.saving(np.nan_to_num(outcome), amount)
    squared_residuals = (saved - np.average(saved, weights=weight)) ** 2
    return normal_range(
        float(weight @ saved), float((weight * (weight - 1)).clip(0) @ squared_residuals)
    )


def _ranking_figures(
    score: np.ndarray, fraud: np.ndarray, weight: np.ndarray
) -> dict[str, Estimate]:
    """Estimate the AUC and the average precision, or nothing unless both classes are present."""
    ranking = gains_curve(score, fraud, weight)
    if not ranking.has_both_classes:
        return {}
    # A small audit may hold no fraud at all. One pseudo-fraud keeps the range wide enough.
    pseudo_fraud_share = typical_weight(weight)
    pseudo_fraud_share /= weight[fraud].sum() + pseudo_fraud_share
    variance = auc_variance(score, fraud, weight) + (_UNSEEN_PLACEMENT * pseudo_fraud_share) ** 2
    frauds = 1 / (1 / effective_count(weight[fraud]) + pseudo_fraud_share**2)
    unit_variance = ranking.auc * (1 - ranking.auc)
    return {
        "auc": wilson_range(ranking.auc, unit_variance / variance if unit_variance else frauds),
        "average_precision": wilson_range(ranking.average_precision, frauds),
    }


def _total(first: Estimate, second: Estimate, shared_error: float) -> Estimate:
    """Add two counts whose errors are independent, except for a relative `shared_error`."""
    covariance_margin = Z90 * shared_error * math.sqrt(2 * first.value * second.value)
    return range_of_sum(first, second, covariance_margin)


def _top_ranked(monitored: MonitoredBatch, rows: np.ndarray, share: float) -> np.ndarray:
    """Mark the `share` of these claims that the model ranks highest."""
    positions = np.flatnonzero(rows)
    priority = monitored.assessment.decisions.priority[positions]
    order = positions[np.argsort(-priority, kind="stable")]
    size = monitored.row_weight[order]
    top = np.zeros(len(rows), bool)
    top[order] = size.cumsum() <= round(share * size.sum())
    return top


def delivered_by(monitored: MonitoredBatch, model: FraudArtifact, rows: np.ndarray) -> Delivered:
    """Estimate what was delivered among the claims that `rows` marks."""
    # Referrals from worklists with no audit count among those caught, but are no fair sample.
    fair = monitored
    monitored = replace(monitored, outcomes=monitored.outcomes.with_referrals())
    outcome, weight, row_weight = monitored.outcome, monitored.weight, monitored.row_weight
    money = model.policy.money
    referred, others = rows & monitored.refer, rows & ~monitored.refer
    referrals, claims = float(row_weight[referred].sum()), float(row_weight[rows].sum())
    figures: dict[str, Estimate | None] = {}
    caught = figures["frauds_caught"] = frauds_among(monitored, referred)
    if caught is not None and referrals:
        figures["precision"] = wilson_range(caught.value / referrals, monitored.evidence(referred))
        if money is not None:
            amount = monitored.assessment.batch.counted_amount
            amount = None if amount is None else amount[referred]
            scaled = weight[referred] * referrals / weight[referred].sum()
            figures["saving"] = _saving(money, outcome[referred], amount, scaled)

    referred_counts, other_counts = (
        by_outcome(outcome[side], weight[side], row_weight[side]) for side in (referred, others)
    )
    missed = frauds_among(monitored, others)
    if (
        monitored.checked.representative
        and referred_counts
        and other_counts
        and caught
        and missed
        and claims
    ):
        recall = Rate(part=referred_counts[0], rest=other_counts[0])
        judged = rows & (fair.weight > 0)
        figures["recall"] = recall.estimate if recall.cases else None
        figures["frauds_missed"] = missed
        figures["frauds_at_capacity"] = frauds_among(
            fair, _top_ranked(fair, rows, model.referred_share)
        )
        frauds = _total(caught, missed, _development_error(monitored, rows))
        figures["fraud_rate"] = frauds.times(1 / claims)
        figures |= _ranking_figures(
            monitored.assessment.decisions.score[judged], outcome[judged] == 1, weight[judged]
        )
    counted = rows & monitored.outcomes.counted
    return Delivered(
        round(claims),
        int(np.sum(monitored.outcomes.decided & counted)),
        int(np.nansum(outcome[counted])),
        exactly(round(referrals, 6)),
        **figures,
    )
