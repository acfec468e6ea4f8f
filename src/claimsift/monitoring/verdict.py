"""Delivered against the forecast, and whether to retrain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.codes import Code
from claimsift.evaluation.ranges import Z90, Estimate
from claimsift.evaluation.ranking import effective_count, percentile_rank
from claimsift.findings import Finding
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.delivered import Delivered, delivered_by
from claimsift.monitoring.shifts import Shares, p_values
from claimsift.reading.columns.periods import time_values
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.wording import Text, setting

BELOW_FORECAST: Code = "below-forecast"
# In standard errors and as a two-sided p-value: each gives a false alarm once in 200 batches.
_CRITICAL_Z, _SIGNIFICANCE = 2.6, 0.01
_LEAST_AUC_LOSS, _LEAST_PRECISION_LOSS = 0.02, 0.1
# With fewer frauds than this due among the checked referrals, a failing model would pass.
_ENOUGH_FRAUDS = 10
# In fewer claims than this, even a large drift would not show.
_ENOUGH_CLAIMS = 100
_TWO_PERIODS = 1.7
_FIGURE_NAMES = {
    "frauds_caught": "frauds caught",
    "saving": "money saved",
    "recall": "the share of all fraud caught",
    "auc": "the AUC",
}
_HINT = "Retrain on claims that include these outcomes."


@dataclass(frozen=True)
class RetrainingVerdict:
    """Whether to retrain, and why. `retrain` is None where these claims cannot tell."""

    retrain: bool | None
    tone: Literal["good", "warning", "error", "neutral"]
    headline: str
    reason: str


def has_other_referrals(monitored: MonitoredBatch) -> bool:
    """Whether a worklist referred other claims than the cutoff does, as under a capacity."""
    return bool(
        np.sum(monitored.refer != monitored.assessment.decisions.refer)
        > 0.02 * monitored.refer.sum()
    )


def precision_due(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered
) -> float | None:
    """The forecast, or at another capacity the backtest's figure for that capacity."""
    if model.forecast is None or monitored.from_other_model or not delivered.referred.value:
        return None
    if not monitored.level_is_known:
        return None
    if not has_other_referrals(monitored):
        return model.forecast.outlooks["precision"].value
    # The model is not to blame for the precision of claims that rules referred.
    if monitored.checked.row_weight is None or monitored.ruled:
        return None
    facts, share = model.facts, delivered.referred.value / delivered.claims
    caught = np.interp(share, facts.capacity_shares, facts.frauds_caught)
    return float(min(caught / model.forecast.claims / share, 1))


def _shortfall(figure: str, what: str, got: float, due: float, pattern: str) -> Finding:
    message = f"{what} is {got:{pattern}}, against a forecast of {due:{pattern}}."
    evidence: dict[str, float | str] = {"figure": figure, "delivered": got, "expected": due}
    return Finding(BELOW_FORECAST, "error", None, message, _HINT, evidence)


def _variance_above(estimate: Estimate) -> float:
    return ((estimate.high - estimate.value) / Z90) ** 2


def shortfalls(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered
) -> Iterator[Finding]:
    """Figures below the forecast by more than its variance and this batch's explain."""
    if model.forecast is None:
        return
    outlooks, due = model.forecast.outlooks, precision_due(model, monitored, delivered)
    if due is not None and delivered.precision is not None:
        got, checked = delivered.precision.value, monitored.evidence(monitored.refer)
        forecast = Shares(np.array([due]), 1 / outlooks["precision"].doubt)
        p_value = p_values(forecast, Shares(np.array([got]), checked))[0]
        if got < due * (1 - _LEAST_PRECISION_LOSS) and p_value < _SIGNIFICANCE:
            yield _shortfall("precision", "The share of referrals that are fraud", got, due, ".1%")
    if (auc := delivered.auc) is not None:
        due = outlooks["auc"].value
        # A few frauds can all rank low by chance, which their spread does not show.
        frauds = effective_count(monitored.weight[monitored.outcome == 1])
        variance = max(_variance_above(auc), due * (1 - due) / 2 / frauds) * (1 + 3 / frauds)
        error = math.sqrt(outlooks["auc"].doubt * due * (1 - due) + variance)
        if due - auc.value > max(_CRITICAL_Z * error, _LEAST_AUC_LOSS):
            yield _shortfall("auc", "The AUC", auc.value, due, ".3f")


def _below_range(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None
) -> list[str]:
    """Figures under the forecast's range, or for an estimate, with all of its range under."""
    if (
        model.forecast is None
        or delivered is None
        or monitored.from_other_model
        or has_other_referrals(monitored)
        or precision_due(model, monitored, delivered) is None
    ):
        return []
    due = model.forecast.over(delivered.claims)
    exact = delivered.checked >= 0.9 * delivered.claims and monitored.outcomes.maturing is None
    return [
        name
        for key, name in _FIGURE_NAMES.items()
        if (got := getattr(delivered, key)) and (got.value if exact else got.high) < due[key].low
    ]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(f'"{name}"' for name in names[:3]) + more


def _why_no_outcomes(monitored: MonitoredBatch) -> str:
    if any(notice.code == "only-frauds-marked" for notice in monitored.notices):
        return "The file marks frauds but no honest claim"
    if monitored.outcomes.maturing:
        return "The claims are too young for their outcomes to be settled"
    return "The file has no outcomes"


def _so_far(model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None) -> str:
    """The confirmed frauds beside those that the forecast expects by now, if more are to come."""
    due = delivered and precision_due(model, monitored, delivered)
    if not due or (maturing := monitored.outcomes.maturing) is None:
        return ""
    used = monitored.refer & (monitored.weight > 0)
    expected = due * maturing.development.at(maturing.age[used]).sum()
    return (
        f" So far {monitored.outcome[used].sum():,.0f} referred frauds are confirmed, where "
        f"{expected:,.0f} are expected by now. The figures allow for those still to come."
    )


def low_two_periods_running(model: FraudArtifact, monitored: MonitoredBatch) -> Iterator[Finding]:
    """One low period is bad luck now and then, but two in a row seldom are."""
    counted = monitored.row_weight
    if model.forecast is None or counted.sum() < _TWO_PERIODS * model.forecast.claims:
        return
    periods = [counted > 0]
    if monitored.time is not None:
        time = np.nan_to_num(time_values(monitored.time), nan=-np.inf)
        size = min(model.forecast.claims / counted.sum(), 0.5)
        back = (1 - percentile_rank(time, counted)) // size
        periods = [back == 0, back == 1]
    deliveries = (delivered_by(monitored, model, rows) for rows in periods if rows.any())
    low = [set(_below_range(model, monitored, delivered)) for delivered in deliveries]
    if figures := sorted(set.intersection(*low)):
        message = f"Below the forecast's 90% range for two periods running: {', '.join(figures)}."
        yield Finding(BELOW_FORECAST, "error", None, message, _HINT, {"periods": 2})


def _why_inconclusive(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None, overlaps: bool
) -> Text:
    """Why the outcomes cannot vouch for the model, or "" if they can."""
    if overlaps:
        return "The model was trained on claims of this period, which flatters it."
    if delivered is None:
        return _why_no_outcomes(monitored) + ", so what the model catches is not known."
    if model.forecast is None:
        return (
            "The model has no forecast to meet. With outcomes, train one with "
            + setting("target")
            + "."
        )
    due = precision_due(model, monitored, delivered)
    if not monitored.level_is_known:
        return (
            "Frauds are confirmed late, and these claims cannot show how many are still to come. "
            "That needs their dates, and a model trained with " + setting("outcome_date") + "."
        )
    if due is None and delivered.auc is None:
        return "These outcomes are not of the referrals that the forecast is for."
    frauds = effective_count(monitored.weight[monitored.outcome == 1]) if delivered.auc else 0
    checked = monitored.evidence(monitored.refer)
    if (frauds if due is None else max(frauds, due * checked)) < _ENOUGH_FRAUDS:
        return "Too few outcomes are known to tell a failing model from bad luck."
    return ""


def verdict_on(
    model: FraudArtifact,
    monitored: MonitoredBatch,
    delivered: Delivered | None,
    findings: Sequence[Finding],
    drifted: Sequence[str],
    overlaps: bool,
) -> RetrainingVerdict:
    """Decide whether to retrain, from the shortfalls among `findings` and the drift."""
    drift = f" Drift was found in {_listed(drifted)}." if drifted else ""
    if short := [str(finding.message) for finding in findings if finding.code == BELOW_FORECAST]:
        headline = "Retrain: the model delivers less than its forecast"
        return RetrainingVerdict(
            True, "error", headline, " ".join(short) + _so_far(model, monitored, delivered) + drift
        )
    if inconclusive := str(_why_inconclusive(model, monitored, delivered, overlaps)):
        if drifted:
            headline = "The claims have changed: check the data, and retrain if it is right"
            return RetrainingVerdict(None, "warning", headline, drift.strip() + " " + inconclusive)
        if (few := round(monitored.row_weight.sum())) < _ENOUGH_CLAIMS:
            inconclusive += f" Drift would hardly show in {few} claim{'s' * (few != 1)}."
        unjudged = overlaps or monitored.checked.row_weight is None or not monitored.level_is_known
        if unjudged or few < _ENOUGH_CLAIMS:
            return RetrainingVerdict(
                None, "neutral", "These claims cannot tell whether to retrain", inconclusive
            )
        return RetrainingVerdict(
            None, "neutral", "No drift was found, and so no reason to retrain", inconclusive
        )
    reason = "What it delivered is not below the forecast by more than luck allows."
    if low := _below_range(model, monitored, delivered):
        reason = (
            f"Below the forecast's 90% range: {', '.join(low)}. A sound model has such a period "
            "now and then; retrain if the next one is low too."
        )
    reason += _so_far(model, monitored, delivered)
    if not monitored.checked.representative:
        reason += " That is judged on referrals alone: the fraud that it misses is not known."
    if low:
        headline = "No need to retrain yet, but the model is on the low side of its forecast"
        return RetrainingVerdict(False, "warning", headline, reason + drift)
    if drifted:
        headline = "No need to retrain yet, but the claims have changed"
        return RetrainingVerdict(False, "warning", headline, reason + drift)
    return RetrainingVerdict(False, "good", "No need to retrain: the forecast holds", reason)
