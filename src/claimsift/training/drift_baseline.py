"""Measuring how columns moved within the training claims, for `monitor` to allow for."""

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.ranking import effective_count, percentile_rank
from claimsift.monitoring.shares import bin_counts, bin_shares
from claimsift.reading.columns.periods import time_values
from claimsift.reading.parsing.name_words import has_word
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.drift_baseline import DriftBaseline, Movement
from claimsift.scoring.model_file.histogram import Histogram

_MAX_STRETCHES, _CLAIMS_IN_A_STRETCH = 12, 100
# A swing reaches this many standard deviations, and a trend needs this many standard errors.
_REACH, _CLEAR_TREND = 2.0, 4.0
_STEADY = 0.85
_CALENDAR_WORDS = (
    "month|week|weekday|weekend|day|dow|quarter|season|mese|settimana|giorno|trimestre|stagione"
    "|mes|mês|semana|d[ií]a|mois|semaine|jour|saison|monat|woche|wochentag|quartal|maand|kwartaal"
)
_MAX_CALENDAR_VALUES = 53


def _stretches(time: np.ndarray | None, row_weight: np.ndarray) -> list[np.ndarray]:
    """Rows in stretches of time of about equal size, the earliest first."""
    if time is None or not (rows := np.flatnonzero(~np.isnan(time) & (row_weight > 0))).size:
        return []
    most = np.clip(effective_count(row_weight[rows]) // _CLAIMS_IN_A_STRETCH, 2, _MAX_STRETCHES)
    stretch = (percentile_rank(time[rows], row_weight[rows]) * most).astype(int)
    return [rows[stretch == number] for number in np.unique(stretch)]


def _pace(shares: np.ndarray, sampling_variance: np.ndarray) -> float:
    """The steepest steady trend in a number's running shares, which fall as the number rises."""
    when = (np.arange(len(shares)) + 0.5) / len(shares) - 0.5
    slopes = when @ shares / (when @ when)
    errors = np.sqrt(when**2 @ sampling_variance) / (when @ when)
    # The mean of the running shares moves steadily even where each one moves in a step.
    level = shares.mean(axis=1) - shares.mean()
    steady = abs(when @ level) >= _STEADY * np.linalg.norm(when) * np.linalg.norm(level)
    clear = slopes[np.abs(slopes) > _CLEAR_TREND * errors + 1e-9]
    return -float(clear[np.abs(clear).argmax()]) if steady and clear.size else 0.0


def _movement(
    histogram: Histogram, values: np.ndarray, row_weight: np.ndarray, stretches: list[np.ndarray]
) -> Movement:
    counts = np.array([bin_counts(histogram, values[rows], row_weight[rows]) for rows in stretches])
    if len(counts) < 2:
        return Movement(swing=np.zeros(len(histogram.claims)))
    shares, overall = np.array([bin_shares(histogram, row) for row in counts]), counts.sum(axis=0)
    overall = bin_shares(histogram, overall)
    sizes = np.array([[effective_count(row_weight[rows])] * len(overall) for rows in stretches])
    sizes[:, :-1] *= 1 - shares[:, -1:]
    shares[:, :-1] = np.where(sizes[:, :-1] > 0, shares[:, :-1], overall[:-1])
    sampling_variance = np.abs(overall * (1 - overall)) / np.maximum(sizes, 1)
    # Sampling variance is taken out generously: a steady column's swing would hide real drift.
    excess = shares.var(axis=0, ddof=1) - sampling_variance.mean(axis=0) * (
        1 + np.sqrt(8 / (len(shares) - 1))
    )
    pace = 0.0 if histogram.edges is None else _pace(shares[:, :-1], sampling_variance[:, :-1])
    return Movement(swing=_REACH * np.sqrt(excess.clip(0)), pace=pace)


def _novel(codes: np.ndarray, stretches: list[np.ndarray]) -> float:
    """Good and Turing's share of values seen once, or the share that was new in the last half."""
    once = np.count_nonzero(np.bincount(codes[codes >= 0]) == 1) / len(codes)
    if len(stretches) < 2:
        return once
    half = len(stretches) // 2
    earlier, later = (codes[np.concatenate(side)] for side in (stretches[:half], stretches[half:]))
    return max(once, float(np.mean((later >= 0) & ~np.isin(later, earlier))))


def _is_calendar(item: Input, histogram: Histogram, time: str | None) -> bool:
    if item.name == time or (item.kind == "date" and not item.until):
        return True
    few = (histogram.span[1] if histogram.span else len(item.levels)) <= _MAX_CALENDAR_VALUES
    return few and item.kind != "date" and has_word(item.name, _CALENDAR_WORDS)


def _learned_times(dataset: Dataset) -> tuple[tuple[float, float] | None, tuple[str, ...]]:
    if (time := dataset.time) is None:
        return None, ()
    learned = ~np.isnan(dataset.outcomes.outcome) if dataset.labels else np.ones(len(dataset), bool)
    times = np.unique(time.values[learned & ~time.missing])
    if time.coded or not times.size:
        return None, tuple(time.levels[code] for code in times)
    return (times[0], times[-1]), ()


def drift_baseline(
    dataset: Dataset,
    histograms: tuple[Histogram, ...],
    score_histogram: Histogram,
    score: np.ndarray,
    unseen: tuple[np.ndarray, np.ndarray] | None,
) -> DriftBaseline:
    """How each input and the score moved over the training period.

    `score` is in-sample. `unseen` has scores as new claims would get them, and their weights.
    """
    features, row_weight = dataset.features, dataset.outcomes.row_weight
    stretches = _stretches(None if dataset.time is None else time_values(dataset.time), row_weight)
    inputs = []
    for item, histogram, values in zip(features.inputs, histograms, features.values.T, strict=True):
        facts = {
            "novel": _novel(dataset.columns[item.name].values, stretches)
            if item.is_category and not item.is_computed
            else 0.0,
            "calendar": _is_calendar(item, histogram, dataset.roles.time),
        }
        inputs.append(_movement(histogram, values, row_weight, stretches).model_copy(update=facts))
    moved = _movement(score_histogram, score, row_weight, stretches)
    if unseen is not None:
        fresh, fitted = bin_counts(score_histogram, *unseen), score_histogram.claims
        gap = np.abs(bin_shares(score_histogram, fresh) - bin_shares(score_histogram, fitted))
        moved = moved.model_copy(update={"swing": moved.swing + gap})
    span, periods = _learned_times(dataset)
    claims = effective_count(row_weight)
    return DriftBaseline(
        claims=claims, inputs=tuple(inputs), score=moved, span=span, periods=periods
    )
