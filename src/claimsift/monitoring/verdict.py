"""Compare what a fraud model delivered with its forecast, and decide whether to retrain it.

`monitored` is a batch of later claims, and `delivered` what its referrals achieved, or None if it
has no outcomes. A worklist is the scored file that investigators worked from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.codes import Code
from claimsift.evaluation.difference import Difference
from claimsift.evaluation.ranges import Z90, Estimate
from claimsift.evaluation.ranking import effective_count, percentile_rank
from claimsift.findings import Finding
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.delivered import Delivered, delivered_by
from claimsift.monitoring.shifts import Shares, p_values
from claimsift.reading.columns.periods import time_values
from claimsift.scoring.model_file.forecast import FigureForecast
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.wording import Text, setting

BELOW_FORECAST: Code = "below-forecast"
# In standard errors and as a two-sided p-value: each gives a false alarm once in 200 batches.
_CRITICAL_Z = 2.6
_SIGNIFICANCE = 0.01
# The smallest shortfalls that matter: in points of AUC, and as a share of the precision.
_LEAST_AUC_LOSS = 0.02
_LEAST_PRECISION_LOSS = 0.1
# With fewer frauds than this due among the checked referrals, a failing model would pass.
_ENOUGH_FRAUDS = 10
# In fewer claims than this, even a large drift would not show.
_ENOUGH_CLAIMS = 100
# A batch with this multiple of the forecast's claims counts as two periods.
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
    """Return whether a worklist referred other claims than the cutoff does, as under a capacity."""
    return bool(
        np.sum(monitored.refer != monitored.assessment.decisions.refer)
        > 0.02 * monitored.refer.sum()
    )


def _expected_precision(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered
) -> float | None:
    """Return the precision to expect of these referrals, or None if the forecast cannot say.

    It is the forecast's, or at another capacity the backtest's figure for that capacity.
    """
    if model.forecast is None or monitored.from_other_model or not delivered.referred.value:
        return None
    if not monitored.level_is_known:
        return None
    if not has_other_referrals(monitored):
        return model.forecast.outlooks["precision"].value
    # The model is not to blame for the precision of claims that rules referred.
    if monitored.checked.row_weight is None or monitored.ruled:
        return None
    facts = model.facts
    share = delivered.referred.value / delivered.claims
    caught = np.interp(share, facts.capacity_shares, facts.frauds_caught)
    return float(min(caught / model.forecast.claims / share, 1))


def _shortfall(figure: str, subject: str, actual: float, expected: float, pattern: str) -> Finding:
    """Report a figure that is below its forecast. `pattern` is the format of both numbers."""
    message = f"{subject} is {actual:{pattern}}, against a forecast of {expected:{pattern}}."
    evidence: dict[str, float | str] = {"figure": figure, "delivered": actual, "expected": expected}
    return Finding(BELOW_FORECAST, "error", None, message, _HINT, evidence)


def _auc_shortfall(
    forecast: FigureForecast, delivered: Estimate, monitored: MonitoredBatch
) -> Difference:
    """Return the forecast AUC minus the delivered one, with the variances of both."""
    expected = forecast.value
    frauds = effective_count(monitored.weight[monitored.outcome == 1])
    measured_variance = ((delivered.high - delivered.value) / Z90) ** 2
    # A few frauds can all rank low by chance, which their spread does not show.
    least_variance = expected * (1 - expected) / 2 / frauds
    batch_variance = max(measured_variance, least_variance) * (1 + 3 / frauds)
    forecast_variance = forecast.doubt * expected * (1 - expected)
    return Difference(expected - delivered.value, forecast_variance + batch_variance)


def shortfalls(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered
) -> Iterator[Finding]:
    """Yield a finding if the precision or the AUC is below its forecast by more than chance."""
    if model.forecast is None:
        return
    forecasts = model.forecast.outlooks
    expected = _expected_precision(model, monitored, delivered)
    if expected is not None and delivered.precision is not None:
        actual = delivered.precision.value
        forecast = Shares(np.array([expected]), 1 / forecasts["precision"].doubt)
        observed = Shares(np.array([actual]), monitored.evidence(monitored.refer))
        material = actual < expected * (1 - _LEAST_PRECISION_LOSS)
        if material and p_values(forecast, observed)[0] < _SIGNIFICANCE:
            subject = "The share of referrals that are fraud"
            yield _shortfall("precision", subject, actual, expected, ".1%")
    if (auc := delivered.auc) is not None:
        loss = _auc_shortfall(forecasts["auc"], auc, monitored)
        if loss.value > _LEAST_AUC_LOSS and loss.exceeds(_CRITICAL_Z):
            yield _shortfall("auc", "The AUC", auc.value, forecasts["auc"].value, ".3f")


def _below_range(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None
) -> list[str]:
    """Name the figures below the forecast's range. An estimate's whole range must be below it."""
    if (
        model.forecast is None
        or delivered is None
        or monitored.from_other_model
        or has_other_referrals(monitored)
        or _expected_precision(model, monitored, delivered) is None
    ):
        return []
    expected = model.forecast.over(delivered.claims)
    exact = delivered.checked >= 0.9 * delivered.claims and monitored.outcomes.maturing is None
    return [
        name
        for key, name in _FIGURE_NAMES.items()
        if (actual := getattr(delivered, key))
        and (actual.value if exact else actual.high) < expected[key].low
    ]


def _quoted_list(names: Sequence[str]) -> str:
    """Quote the first three names, and count the rest."""
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(f'"{name}"' for name in names[:3]) + more


def _why_no_outcomes(monitored: MonitoredBatch) -> str:
    """Return the start of a sentence that says why the batch has no usable outcomes."""
    if any(notice.code == "only-frauds-marked" for notice in monitored.notices):
        return "The file marks frauds but no honest claim"
    if monitored.outcomes.maturing:
        return "The claims are too young for their outcomes to be settled"
    return "The file has no outcomes"


def _confirmed_so_far(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None
) -> str:
    """Compare the confirmed frauds with those expected by now. Return "" if none is to come."""
    precision = _expected_precision(model, monitored, delivered) if delivered else None
    if not precision or (maturing := monitored.outcomes.maturing) is None:
        return ""
    used = monitored.refer & (monitored.weight > 0)
    expected = precision * maturing.development.at(maturing.age[used]).sum()
    return (
        f" So far {monitored.outcome[used].sum():,.0f} referred frauds are confirmed, where "
        f"{expected:,.0f} are expected by now. The figures allow for those still to come."
    )


def low_two_periods_running(model: FraudArtifact, monitored: MonitoredBatch) -> Iterator[Finding]:
    """Yield a finding if a figure is below its range in both of the last two periods.

    One low period is bad luck now and then, but two in a row seldom are. A batch without a time is
    judged as a whole.
    """
    row_weight = monitored.row_weight
    if model.forecast is None or row_weight.sum() < _TWO_PERIODS * model.forecast.claims:
        return
    periods = [row_weight > 0]
    if monitored.time is not None:
        time = np.nan_to_num(time_values(monitored.time), nan=-np.inf)
        period_share = min(model.forecast.claims / row_weight.sum(), 0.5)
        periods_ago = (1 - percentile_rank(time, row_weight)) // period_share
        periods = [periods_ago == 0, periods_ago == 1]
    deliveries = (delivered_by(monitored, model, rows) for rows in periods if rows.any())
    low = [set(_below_range(model, monitored, delivered)) for delivered in deliveries]
    if figures := sorted(set.intersection(*low)):
        message = f"Below the forecast's 90% range for two periods running: {', '.join(figures)}."
        yield Finding(BELOW_FORECAST, "error", None, message, _HINT, {"periods": 2})


def _why_inconclusive(
    model: FraudArtifact, monitored: MonitoredBatch, delivered: Delivered | None, overlaps: bool
) -> Text:
    """Say why the outcomes cannot vouch for the model, or return "" if they can."""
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
    precision = _expected_precision(model, monitored, delivered)
    if not monitored.level_is_known:
        return (
            "Frauds are confirmed late, and these claims cannot show how many are still to come. "
            "That needs their dates, and a model trained with " + setting("outcome_date") + "."
        )
    if precision is None and delivered.auc is None:
        return "These outcomes are not of the referrals that the forecast is for."
    frauds = effective_count(monitored.weight[monitored.outcome == 1]) if delivered.auc else 0
    checked = monitored.evidence(monitored.refer)
    if (frauds if precision is None else max(frauds, precision * checked)) < _ENOUGH_FRAUDS:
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
    """Decide whether to retrain, from the shortfalls among `findings` and the drift.

    `drifted` names the columns that drifted. `overlaps` says that the batch holds claims from the
    model's training period.
    """
    drift = f" Drift was found in {_quoted_list(drifted)}." if drifted else ""
    if shortfall_messages := [
        str(finding.message) for finding in findings if finding.code == BELOW_FORECAST
    ]:
        headline = "Retrain: the model delivers less than its forecast"
        return RetrainingVerdict(
            True,
            "error",
            headline,
            " ".join(shortfall_messages) + _confirmed_so_far(model, monitored, delivered) + drift,
        )
    if inconclusive := str(_why_inconclusive(model, monitored, delivered, overlaps)):
        if drifted:
            headline = "The claims have changed: check the data, and retrain if it is right"
            return RetrainingVerdict(None, "warning", headline, drift.strip() + " " + inconclusive)
        claims = round(monitored.row_weight.sum())
        if claims < _ENOUGH_CLAIMS:
            noun = "claim" if claims == 1 else "claims"
            inconclusive += f" Drift would hardly show in {claims} {noun}."
        unjudged = overlaps or monitored.checked.row_weight is None or not monitored.level_is_known
        if unjudged or claims < _ENOUGH_CLAIMS:
            return RetrainingVerdict(
                None, "neutral", "These claims cannot tell whether to retrain", inconclusive
            )
        return RetrainingVerdict(
            None, "neutral", "No drift was found, and so no reason to retrain", inconclusive
        )
    reason = "What it delivered is not below the forecast by more than luck allows."
    if low_figures := _below_range(model, monitored, delivered):
        reason = (
            f"Below the forecast's 90% range: {', '.join(low_figures)}. "
            "A sound model has such a period now and then; retrain if the next one is low too."
        )
    reason += _confirmed_so_far(model, monitored, delivered)
    if not monitored.checked.representative:
        reason += " That is judged on referrals alone: the fraud that it misses is not known."
    if low_figures:
        headline = "No need to retrain yet, but the model is on the low side of its forecast"
        return RetrainingVerdict(False, "warning", headline, reason + drift)
    if drifted:
        headline = "No need to retrain yet, but the claims have changed"
        return RetrainingVerdict(False, "warning", headline, reason + drift)
    return RetrainingVerdict(False, "good", "No need to retrain: the forecast holds", reason)
