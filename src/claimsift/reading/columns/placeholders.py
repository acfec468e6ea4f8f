"""Dates that systems write in place of a blank, such as 9999-12-31.

Training stores what it finds in the column's type, so a claim is later judged alone.
"""

from dataclasses import replace

import numpy as np

from claimsift.reading.columns.column import ColumnType
from claimsift.reading.parsing.readings import ParsedValues


def _days(*dates: str) -> np.ndarray:
    return np.array(dates, "datetime64[D]").astype(float)


EARLIEST, LATEST = _days("1800-01-02", "2199-12-30").tolist()
_ALWAYS = _days("1899-12-30", "1899-12-31", "1900-01-01", "2099-01-01", "2099-12-31", "2100-01-01")
# These can be real, so they count only far from the column's other dates.
_ROUND = _days(
    *("1901-01-01", "1904-01-01", "2038-01-19", "2079-06-06"),
    *(
        day
        for year in (*range(1810, 2001, 10), *range(2050, 2200, 10))
        for day in (f"{year - 1}-12-31", f"{year}-01-01", f"{year}-12-31")
    ),
)
_FAR = 3652
_MIN_REPEATS = 5
_SPIKE = 10
# A few dates say little about their column's real span, so it is widened by 40 years.
_FEW_DATES, _MARGIN_FOR_FEW_DATES = 15, 4 * _FAR


def _never_real(days: np.ndarray) -> np.ndarray:
    return (days < EARLIEST) | (days > LATEST) | np.isin(days, _ALWAYS)


def _far_from(days: np.ndarray, span: tuple[float, float], distance: float) -> np.ndarray:
    return (days < span[0] - distance) | (days > span[1] + distance)


def _is_ordinary(days: np.ndarray) -> np.ndarray:
    return ~np.isnan(days) & ~_never_real(days) & ~np.isin(days, _ROUND)


def ordinary_days(values: np.ndarray) -> np.ndarray:
    """The days among these dates that no system is known to use as a placeholder."""
    days = np.floor(values)
    return days[_is_ordinary(days)]


def with_placeholders(kind: ColumnType, values: np.ndarray, rows: np.ndarray) -> ColumnType:
    """The type, with the span of its real dates and the placeholders particular to it.

    `rows` counts the claims that have each of the `values`.
    """
    whole = np.floor(values)
    ordinary = _is_ordinary(whole)
    days, places = np.unique(whole[ordinary], return_inverse=True)
    counts = np.bincount(places, rows[ordinary])
    if len(days) < 2:
        return replace(kind, span=(EARLIEST, LATEST))
    # A date that recurs, decades from all the others, is the insurer's own placeholder.
    found = []
    for end, rest in ((0, days[1:]), (-1, days[:-1])):
        apart = _far_from(days[end], (rest[0], rest[-1]), max(3 * _FAR, np.ptp(rest)))
        if apart and counts[end] >= _MIN_REPEATS and len(rest) > _SPIKE:
            found.append(float(days[end]))
    real = ~np.isin(days, found)
    # Unix's day 0 lies among real birth dates, where only its frequency gives it away.
    if rows[whole == 0].sum() >= _SPIKE * counts[real].max() and real.sum() > 100:
        found.append(0.0)
    first, last = days[real][[0, -1]].tolist()
    if counts.sum() < _FEW_DATES:
        first, last = first - _MARGIN_FOR_FEW_DATES, last + _MARGIN_FOR_FEW_DATES
    return replace(kind, span=(first, last), placeholders=tuple(found))


def blank_placeholders(readings: ParsedValues, kind: ColumnType) -> ParsedValues:
    """The dates, with placeholders blank. A model that stores no span learned them as dates."""
    if kind.span is None:
        return readings
    days = np.floor(readings.values)
    far = _far_from(days, kind.span, _FAR)
    odd = _never_real(days) | np.isin(days, kind.placeholders)
    odd[far] |= np.isin(days[far], _ROUND)
    return readings.blanked(odd.any(axis=0), "placeholder")
