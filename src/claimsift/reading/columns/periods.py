"""Order claims by their time column, and group them into periods for reports.

A date is a count of days since 1970. A coded column has labels: its `levels` are the distinct
labels, and its `values` each claim's index among them, or -1 for a blank.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from claimsift.errors import InputError
from claimsift.reading.columns.column import Column
from claimsift.reading.columns.placeholders import EARLIEST, LATEST
from claimsift.wording import setting

# Each calendar period as (name, fewest days of history for which it is used, length).
_UNITS = (
    ("year", 600, pd.DateOffset(years=1)),
    ("quarter", 240, pd.DateOffset(months=3)),
    ("month", 80, pd.DateOffset(months=1)),
    ("week", 18, pd.DateOffset(days=7)),
    ("day", 0, pd.DateOffset(days=1)),
)
_TIME_HINT = "give " + setting("time") + " a date, a year, or a period such as 2024-Q3."
# A numeric time with more distinct values than this is cut into quantiles.
_MAX_VALUES = 40
# The number of periods into which such a time is cut.
_QUANTILE_PERIODS = 5


def time_values(column: Column) -> np.ndarray:
    """Return a number for each claim that rises with time, or NaN for a blank.

    Labels such as "Q3 2024" are ordered by the numbers in them, with a four-digit year first.
    """
    if column.kind == "time":
        raise InputError(
            f'Column "{column.name}" cannot be the time: it has times of day, and no dates.',
            _TIME_HINT,
            column.name,
        )
    if not column.coded:
        return column.values
    keys = []
    for level in column.levels:
        numbers = re.findall(r"\d+", level)
        keys.append(
            tuple(int(digits) for digits in sorted(numbers, key=lambda number: len(number) != 4))
        )
    if not all(keys) or len(set(keys)) < len(keys):
        raise InputError(
            f'Column "{column.name}" cannot be the time: values such as "{column.levels[0]}" '
            "have no clear order.",
            _TIME_HINT,
            column.name,
        )
    rank = {key: position for position, key in enumerate(sorted(keys))}
    return np.array([*(rank[key] for key in keys), np.nan])[column.values]


@dataclass(frozen=True)
class Periods:
    """Claims grouped into periods.

    `index` has each claim's period, from 0 for the earliest, or -1 without a time. `labels` names
    each period, and `unit` is a word such as "month".
    """

    index: np.ndarray
    labels: tuple[str, ...]
    unit: str


def _timestamp(days: float) -> pd.Timestamp:
    """Convert days since 1970 to a timestamp at midnight."""
    return pd.Timestamp(np.datetime64(int(np.floor(days)), "D"))


def time_label(column: Column, rows: np.ndarray) -> str:
    """Describe the time that these rows cover, as in "2024" or "2024-01-05 to 2024-03-31"."""
    values = time_values(column)[rows]
    if np.isnan(values).all():
        return "no time"
    ends = column.values[rows][[np.nanargmin(values), np.nanargmax(values)]]
    if column.kind == "date":
        first, last = np.floor(ends).astype("datetime64[D]")
        year = first.astype("datetime64[Y]")
        if year == last.astype("datetime64[Y]") and np.ptp(np.floor(ends)) > 350:
            return str(year)
        labels = [str(first), str(last)]
    else:
        labels = [column.levels[end] if column.coded else f"{end:.10g}" for end in ends]
    return " to ".join(dict.fromkeys(labels))


def _calendar_edges(days: np.ndarray) -> tuple[np.ndarray, str]:
    """Return the first day of every period but the earliest, and the periods' unit.

    Periods count back from the last claim, so that the last is a whole one.
    """
    # A few mistyped years must not set the scale.
    early, late = np.quantile(days, [0.01, 0.99], method="nearest")
    unit, step = next((name, step) for name, fewest, step in _UNITS if late - early >= fewest)
    end = _timestamp(days[days <= late + 0.05 * (late - early) + 1].max() + 1)
    # Within three days of a month's end, align the periods with calendar months.
    if unit not in ("week", "day") and end.days_in_month - end.day < 3:
        end += pd.offsets.MonthBegin(0 if end.day == 1 else 1)
    edges: list[int] = []
    while (start := (end - step * (len(edges) + 1) - _timestamp(0)).days) > early:
        edges.append(start)
    return np.array(edges[::-1]), unit


def split_into_periods(column: Column) -> Periods:
    """Group claims by calendar period for dates, or else by value or quantile."""
    values = time_values(column)
    known = values[~np.isnan(values)]
    edges = np.unique(known)[1:]
    unit = "period"
    if column.kind == "date" and len(edges):
        edges, unit = _calendar_edges(known.clip(EARLIEST, LATEST))
    elif len(edges) > _MAX_VALUES and not column.coded:
        edges = np.quantile(known, np.linspace(0, 1, _QUANTILE_PERIODS + 1)[1:-1])
    index = np.full(len(values), -1)
    # Number the periods that hold claims from 0, skipping any that are empty.
    _, index[~np.isnan(values)] = np.unique(
        np.searchsorted(edges, known, side="right"), return_inverse=True
    )
    labels = (
        time_label(column, np.flatnonzero(index == period)) for period in range(index.max() + 1)
    )
    return Periods(index, tuple(labels), unit)
