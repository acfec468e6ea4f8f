"""Each column and the score, against what the model file remembers of training."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimsift.evaluation.ranking import effective_count
from claimsift.findings import Finding, Severity
from claimsift.monitoring.batch import MonitoredBatch
from claimsift.monitoring.shares import bin_counts, bin_shares
from claimsift.monitoring.shifts import Shares, moved, p_values, scattered
from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.features import Features, Input
from claimsift.scoring.model_file.drift_baseline import Movement
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact, FraudArtifact
from claimsift.scoring.model_file.histogram import Histogram
from claimsift.scoring.pipeline.novelties import Novelties, count_novelties, novelty_findings
from claimsift.scoring.reasons.value_names import bin_names, format_value
from claimsift.wording import setting

# The shares of runs in which chance alone may raise a warning: on any column, and on the scores.
_ON_COLUMNS, _ON_SCORES = 0.02, 0.004
_TESTS_OF_A_COLUMN = 4
_SCORE_GAP, _REFERRAL_FACTOR = 0.1, 1.3
# A trend may gather speed, and a batch without a time is taken to lie this many histories ahead.
_TREND_MARGIN, _UNKNOWN_DISTANCE = 1.5, 1.0
_BROKEN = 0.5
_BINS_SHOWN = 12
_ONE_CLASS_SAMPLE_SIZE = 1_000
_HINT = "If the export changed, mend it. If the claims did, retrain once they have outcomes."

Status = Literal["drifted", "moves with time", "steady"]


@dataclass(frozen=True)
class LaterInputs:
    """Later claims as a model read them. `row_weight` is the claims that each row stands for."""

    features: Features
    novelties: Novelties
    row_weight: np.ndarray
    time: Column | None


@dataclass(frozen=True)
class Bin:
    value: str
    training: float
    now: float


@dataclass(frozen=True)
class Drift:
    """How one column differs from training.

    `shift` is the share of claims that would have to move for the two samples to be alike.
    `importance` is the column's share of the differences between claims' scores.
    """

    column: str
    label: str
    status: Status
    shift: float
    importance: float | None
    blank: Bin
    bins: list[Bin]


@dataclass(frozen=True)
class _Compared:
    """One input in training and in this batch."""

    item: Input
    histogram: Histogram
    counts: np.ndarray
    before: Shares
    now: Shares
    blank_before: Shares
    blank_now: Shares

    @property
    def shift(self) -> float:
        gaps = np.abs(self.now.values - self.before.values)
        if not self.now.claims:
            return 0.0
        return float(gaps.sum() / 2 if self.item.is_category else gaps.max())

    def drift(self, status: Status, importance: float | None) -> Drift:
        before, now = (counts / counts.sum() for counts in (self.histogram.claims, self.counts))
        names, shown = bin_names(self.item, self.histogram), np.flatnonzero((before + now)[:-1])
        if len(shown) > _BINS_SHOWN:
            shown = shown[np.argsort(-np.abs(now - before)[shown], kind="stable")[:_BINS_SHOWN]]
        *bins, blank = (Bin(names[at], before[at], now[at]) for at in [*shown, -1])
        return Drift(self.item.name, self.item.label, status, self.shift, importance, blank, bins)


def _compare(
    item: Input, histogram: Histogram, values: np.ndarray, row_weight: np.ndarray, trained_on: float
) -> _Compared:
    counts, claims = bin_counts(histogram, values, row_weight), effective_count(row_weight)
    before, now = bin_shares(histogram, histogram.claims), bin_shares(histogram, counts)
    return _Compared(
        item,
        histogram,
        counts,
        Shares(before[:-1], trained_on * (1 - before[-1])),
        Shares(now[:-1], effective_count(row_weight[~np.isnan(values)])),
        Shares(before[-1:], trained_on),
        Shares(now[-1:], claims),
    )


def _histories_ahead(model: BaseArtifact, later: LaterInputs) -> float:
    """From the middle of the training period to this batch, in lengths of that period."""
    span, time = model.past.span, later.time
    if span is None or time is None or time.coded or time.missing.all() or span[0] == span[1]:
        return _UNKNOWN_DISTANCE
    return float((np.nanmean(time.values) - np.mean(span)) / (span[1] - span[0]))


def _allowed(compared: _Compared, movement: Movement, ahead: float) -> np.ndarray:
    """How far each share may move without drift. A trend counts only in its direction."""
    trend = _TREND_MARGIN * movement.pace * ahead
    along = np.sign(compared.before.values - compared.now.values) == np.sign(trend)
    return movement.swing[:-1] + along * abs(trend)


def _moved_values(compared: _Compared, allowed: np.ndarray, budget: float) -> np.ndarray:
    before, now = compared.before, compared.now
    if min(before.claims, now.claims) < 1:
        return np.zeros(len(allowed), bool)
    found = moved(before, now, allowed, budget)
    if compared.item.is_category:
        # More claims fall outside the known values than in training, which chose those values.
        found[-1] = False
        common = (Shares(sample.values[:-1], sample.claims) for sample in (before, now))
        if not found.any() and scattered(next(common), next(common), allowed[:-1], budget):
            found[:-1] = True
    return found


def _values_finding(compared: _Compared, found: np.ndarray, severity: Severity) -> Finding:
    item, before, now = compared.item, compared.before.values, compared.now.values
    at = int(np.argmax(np.abs(now - before) * found))
    was, share = before[at], now[at]
    if compared.histogram.edges is None:
        what = f'"{item.levels[at]}"'
    elif share > was:
        what = f"{format_value(float(compared.histogram.edges[at]), item)} or less"
    else:
        what, was, share = (
            f"over {format_value(float(compared.histogram.edges[at]), item)}",
            1 - was,
            1 - share,
        )
    message = (
        f'"{item.label}" has drifted: it is {what} in {share:.1%} of claims, '
        f"against {was:.1%} in training."
    )
    evidence: dict[str, float | str] = {"shift": compared.shift, "training": was, "now": share}
    return Finding("column-drift", severity, item.name, message, _HINT, evidence)


def _blank_finding(compared: _Compared) -> Finding:
    was, share = compared.blank_before.values[0], compared.blank_now.values[0]
    label = compared.item.label
    return Finding(
        "blank-drift",
        "error" if share - was >= _BROKEN else "warning",
        compared.item.name,
        f'"{label}" is blank in {share:.1%} of claims, against {was:.1%} in training.',
        "Check how the column is filled and exported.",
        {"training": was, "now": share},
    )


def _novelty_findings(model: BaseArtifact, later: LaterInputs, budget: float) -> list[Finding]:
    """What `score` notices, but a warning only for more than training led one to expect."""
    row_weight, found = later.row_weight, later.novelties
    shares: dict[tuple[str, str | None], float] = {}
    for novelty, rows in found.items():
        key = novelty.code, novelty.column
        shares[key] = shares.get(key, 0) + row_weight[rows].sum() / row_weight.sum()
    inputs = {
        item.label: (item, m) for item, m in zip(model.inputs, model.past.inputs, strict=True)
    }
    findings = []
    for finding in novelty_findings(count_novelties(found), len(row_weight)):
        severity: Severity = "info"
        name, share = finding.column, min(shares[finding.code, finding.column], 1)
        if finding.code in ("unseen-category", "out-of-range") and name:
            item, movement = inputs[name]
            name, before = item.name, Shares(np.array([movement.novel]), model.past.claims)
            now = Shares(np.array([share]), effective_count(row_weight))
            ages = movement.calendar or abs(movement.pace) >= _BROKEN
            if not ages and share > movement.novel and moved(before, now, 0, budget)[0]:
                severity = "error" if share - movement.novel >= _BROKEN else "warning"
        findings.append(replace(finding, severity=severity, column=name))
    return findings


def column_drift(model: BaseArtifact, later: LaterInputs) -> tuple[list[Drift], list[Finding]]:
    """Each column's drift, with the drifted first and then by importance, and the findings."""
    budget = _ON_COLUMNS / max(len(model.inputs), 1) / _TESTS_OF_A_COLUMN
    ahead, row_weight = _histories_ahead(model, later), later.row_weight
    importance = model.facts.importance
    findings, drifts = _novelty_findings(model, later, budget), []
    parts = (
        model.inputs,
        model.histograms,
        model.past.inputs,
        later.features.values.T,
    )
    for item, histogram, movement, values in zip(*parts, strict=True):
        compared = _compare(item, histogram, values, row_weight, model.past.claims)
        found = _moved_values(compared, _allowed(compared, movement, ahead), budget)
        # What links count grows with the history, and follows the rings of the day.
        watched = item.origin != "link"
        if watched and found.any() and not movement.calendar:
            findings.append(_values_finding(compared, found, "warning"))
        blanks = compared.blank_before, compared.blank_now
        if watched and moved(*blanks, movement.swing[-1], budget)[0]:
            findings = [
                f for f in findings if (f.code, f.column) != ("unexpected-blank", item.name)
            ]
            findings.append(_blank_finding(compared))
        status: Status = "steady"
        if any(f.column == item.name and f.severity != "info" for f in findings):
            status = "drifted"
        elif _moved_values(compared, 0 * movement.swing[:-1], budget).any():
            status = "moves with time"
        drifts.append(compared.drift(status, importance.get(item.name)))
    order = ["drifted", "moves with time", "steady"]
    drifts.sort(key=lambda drift: (order.index(drift.status), -(drift.importance or 0)))
    return drifts, findings


def score_drift(
    model: BaseArtifact, later: LaterInputs, scores: np.ndarray, name: str
) -> tuple[Drift, list[Finding]]:
    histogram, item = model.score_histogram, Input(name=name, kind="number")
    compared = _compare(item, histogram, scores, later.row_weight, model.past.claims)
    gaps = compared.before.values - compared.now.values
    allowed = _allowed(compared, model.past.score, _histories_ahead(model, later))
    found = _moved_values(compared, allowed, _ON_SCORES) & (np.abs(gaps) >= _SCORE_GAP)
    if not found.any():
        return compared.drift("steady", None), []
    gap = float(gaps[np.argmax(np.abs(gaps) * found)])
    message = (
        f"Scores have drifted {'up' if gap > 0 else 'down'}: "
        f"{abs(gap):.0%} of claims have moved, against training."
    )
    hint = "Look for the cause in the columns that drifted."
    finding = Finding("score-drift", "warning", name, message, hint, {"shift": abs(gap)})
    return compared.drift("drifted", None), [finding]


def referral_drift(model: FraudArtifact, monitored: MonitoredBatch) -> tuple[Bin, list[Finding]]:
    """Drift in the share that the model's cutoff refers, whatever a worklist referred."""
    planned = model.referred_share
    share = float(np.average(monitored.assessment.decisions.refer, weights=monitored.row_weight))
    sample_size = min(model.past.claims, _ONE_CLASS_SAMPLE_SIZE)
    if model.forecast is not None:
        sample_size = 1 / model.forecast.outlooks["referred"].doubt
    before = Shares(np.array([planned]), sample_size)
    now = Shares(np.array([share]), effective_count(monitored.row_weight))
    low, high = sorted((planned, share))
    material = high >= _REFERRAL_FACTOR * low and high - low >= 0.005
    if not material or p_values(before, now)[0] >= _ON_SCORES:
        return Bin("referred", planned, share), []
    message = f"The model's cutoff refers {share:.1%} of claims, and was set for {planned:.1%}."
    hint = "Until you retrain, score with " + setting("capacity") + " to keep the workload steady."
    evidence: dict[str, float | str] = {"training": planned, "now": share}
    finding = Finding("referral-drift", "warning", "refer", message, hint, evidence)
    return Bin("referred", planned, share), [finding]
