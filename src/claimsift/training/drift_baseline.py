"""Measure how the inputs and the score moved within the training claims.

`monitor` allows for such ordinary movement before it reports drift. The claims are cut into
stretches of time, and the share of each histogram bin is compared between stretches. A bin's
"swing" is how far its share varies beyond sampling error. A number's "pace" is its steady trend.

A category's bins are its values. A number's shares are cumulative: each is of the claims up to and
including that bin. `row_weight` is the number of claims that each row stands for.
"""

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.ranking import effective_count, percentile_rank
from claimsift.monitoring.shares import bin_counts, bin_shares
from claimsift.reading.columns.periods import time_values
from claimsift.reading.parsing.name_words import has_word
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.drift_baseline import DriftBaseline, Movement
from claimsift.scoring.model_file.histogram import Histogram

# The training period is cut into 2 to 12 stretches, each of at least about 100 claims if possible.
_MAX_STRETCHES = 12
_CLAIMS_IN_A_STRETCH = 100
# A bin's swing is this many standard deviations of its share between stretches.
_SWING_STANDARD_DEVIATIONS = 2.0
# A trend counts if its slope is this many standard errors, and it correlates this well with time.
_TREND_STANDARD_ERRORS = 4.0
_MIN_TREND_CORRELATION = 0.85
# Words, in several languages, that mark a column as a part of the calendar.
_CALENDAR_WORDS = (
    "month|week|weekday|weekend|day|dow|quarter|season|mese|settimana|giorno|trimestre|stagione"
    "|mes|mês|semana|d[ií]a|mois|semaine|jour|saison|monat|woche|wochentag|quartal|maand|kwartaal"
)
# A year has at most 53 weeks, and fewer of any other calendar unit that is looked for.
_MAX_CALENDAR_VALUES = 53


def _stretches(time: np.ndarray | None, row_weight: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each stretch of time, all of about equal weight, the earliest first."""
    if time is None:
        return []
    rows = np.flatnonzero(~np.isnan(time) & (row_weight > 0))
    if not rows.size:
        return []
    count = np.clip(effective_count(row_weight[rows]) // _CLAIMS_IN_A_STRETCH, 2, _MAX_STRETCHES)
    stretch = (percentile_rank(time[rows], row_weight[rows]) * count).astype(int)
    return [rows[stretch == number] for number in np.unique(stretch)]


def _trend(shares: np.ndarray, sampling_variance: np.ndarray) -> float:
    """Return the steepest clear trend in a number's cumulative shares, or 0 if none is steady.

    Both arrays are stretches × bins. The trend is the change over the whole training period. It is
    positive if the number rises, which makes its cumulative shares fall.

    Each bin's slope is a least-squares fit against time, which runs from −0.5 to 0.5.
    """
    centred_time = (np.arange(len(shares)) + 0.5) / len(shares) - 0.5
    slopes = centred_time @ shares / (centred_time @ centred_time)
    standard_errors = np.sqrt(centred_time**2 @ sampling_variance) / (centred_time @ centred_time)
    # The mean of the running shares moves steadily even where each one moves in a step.
    level = shares.mean(axis=1) - shares.mean()
    norms = np.linalg.norm(centred_time) * np.linalg.norm(level)
    is_steady = abs(centred_time @ level) >= _MIN_TREND_CORRELATION * norms
    clear_slopes = slopes[np.abs(slopes) > _TREND_STANDARD_ERRORS * standard_errors + 1e-9]
    return -float(max(clear_slopes, key=abs)) if is_steady and clear_slopes.size else 0.0


def _movement(
    histogram: Histogram, values: np.ndarray, row_weight: np.ndarray, stretches: list[np.ndarray]
) -> Movement:
    """Measure the swing of each bin of these values between stretches, and a number's pace."""
    counts = np.array([bin_counts(histogram, values[rows], row_weight[rows]) for rows in stretches])
    if len(counts) < 2:
        return Movement(swing=np.zeros(len(histogram.claims)))
    shares = np.array([bin_shares(histogram, row) for row in counts])
    overall = bin_shares(histogram, counts.sum(axis=0))
    # The effective number of claims behind each share. Like `shares`, it is stretches × bins.
    sizes = np.array([[effective_count(row_weight[rows])] * len(overall) for rows in stretches])
    # The last bin holds the blanks, and the other shares are of the claims that have a value.
    sizes[:, :-1] *= 1 - shares[:, -1:]
    shares[:, :-1] = np.where(sizes[:, :-1] > 0, shares[:, :-1], overall[:-1])
    sampling_variance = np.abs(overall * (1 - overall)) / np.maximum(sizes, 1)
    # The sampling variance is subtracted with two standard errors to spare. Otherwise a steady
    # column could get a swing by chance, which would hide real drift.
    # A variance that is estimated from n values has a relative standard error of √(2 / (n − 1)).
    allowance = 1 + np.sqrt(8 / (len(shares) - 1))
    excess_variance = shares.var(axis=0, ddof=1) - sampling_variance.mean(axis=0) * allowance
    pace = 0.0 if histogram.edges is None else _trend(shares[:, :-1], sampling_variance[:, :-1])
    return Movement(swing=_SWING_STANDARD_DEVIATIONS * np.sqrt(excess_variance.clip(0)), pace=pace)


def _new_value_share(codes: np.ndarray, stretches: list[np.ndarray]) -> float:
    """Estimate the share of new claims that will have a category not seen in training.

    It is the share of claims whose value occurs once (the Good-Turing estimate), or the share of
    the later half whose value the earlier half lacks, if that is more. A negative code is a blank.
    """
    singleton_share = np.count_nonzero(np.bincount(codes[codes >= 0]) == 1) / len(codes)
    if len(stretches) < 2:
        return singleton_share
    half = len(stretches) // 2
    earlier, later = (codes[np.concatenate(side)] for side in (stretches[:half], stretches[half:]))
    return max(singleton_share, float(np.mean((later >= 0) & ~np.isin(later, earlier))))


def _is_calendar(item: Input, histogram: Histogram, time: str | None) -> bool:
    """Return whether an input moves with the calendar, as a date, month or weekday does.

    `time` names the claims' time column. A date with an `until` is read as the days to another
    date, which need not move with the calendar. A number's `span` is its least and greatest value,
    and the greatest must be no more than a week's number can be.
    """
    if item.name == time or (item.kind == "date" and not item.until):
        return True
    has_few_values = (
        histogram.span[1] if histogram.span else len(item.levels)
    ) <= _MAX_CALENDAR_VALUES
    return has_few_values and item.kind != "date" and has_word(item.name, _CALENDAR_WORDS)


def _learned_times(dataset: Dataset) -> tuple[tuple[float, float] | None, tuple[str, ...]]:
    """Return the span of time that was learned from, and the names of the periods in it.

    If the time is a number or a date, the result is ((first, last), ()). If it is a category, such
    as "2023 Q1", the result is (None, names). Without any time it is (None, ()).
    """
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
    held_out: tuple[np.ndarray, np.ndarray] | None,
) -> DriftBaseline:
    """Measure how each input and the score moved over the training period.

    `score` is the fit's score for its own claims. `held_out` has scores as new claims would get
    them, and their weights; the gap between the two widens the score's swing.

    `histograms` has one histogram for each input. In the result, an input's `novel` is the expected
    share of claims with a category that training never saw.
    """
    features, row_weight = dataset.features, dataset.outcomes.row_weight
    stretches = _stretches(None if dataset.time is None else time_values(dataset.time), row_weight)
    inputs = []
    for item, histogram, values in zip(features.inputs, histograms, features.values.T, strict=True):
        # A computed input comes from other claims or from a text, and has no column of categories.
        extra_fields = {
            "novel": _new_value_share(dataset.columns[item.name].values, stretches)
            if item.is_category and not item.is_computed
            else 0.0,
            "calendar": _is_calendar(item, histogram, dataset.roles.time),
        }
        movement = _movement(histogram, values, row_weight, stretches)
        inputs.append(movement.model_copy(update=extra_fields))
    score_movement = _movement(score_histogram, score, row_weight, stretches)
    if held_out is not None:
        held_out_shares = bin_shares(score_histogram, bin_counts(score_histogram, *held_out))
        gap = np.abs(held_out_shares - bin_shares(score_histogram, score_histogram.claims))
        score_movement = score_movement.model_copy(update={"swing": score_movement.swing + gap})
    span, periods = _learned_times(dataset)
    claims = effective_count(row_weight)
    return DriftBaseline(
        claims=claims, inputs=tuple(inputs), score=score_movement, span=span, periods=periods
    )
