"""Build dates, as days since 1970, from parts. NaN stands for a missing or impossible part."""

from collections.abc import Sequence

import numpy as np

from claimsift.reading.cells.names import category_key
from claimsift.reading.columns.column import Column

# Spelt out, because the standard library's names follow the machine's locale.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# 1 January 1970 was a Thursday. Weekdays count from 1 for Monday.
_WEEKDAY_OF_DAY_0 = WEEKDAYS.index("thursday") + 1


def numbered_part(column: Column, low: int, high: int, names: Sequence[str] = ()) -> np.ndarray:
    """Read a column as whole numbers from `low` to `high`, with NaN for anything else.

    A value that is one of `names`, such as a month's, counts as its position from 1.

    A coded column's values are indexes into its `levels` (distinct labels), with -1 for a blank.
    """
    values = column.values
    if column.coded:
        levels = [category_key(level) for level in column.levels]
        numbers = [float(key) if key.isdecimal() else _position(key, names) for key in levels]
        values = np.array([*numbers, np.nan])[values]
    return np.where((values >= low) & (values <= high) & (values == values.round()), values, np.nan)


def weekday_part(column: Column) -> np.ndarray:
    """Return 1 for Monday to 7 for Sunday, from names only: systems number days differently."""
    positions = [_position(category_key(level), WEEKDAYS) for level in column.levels]
    return np.array([*positions, np.nan])[column.values]


def month_start(year: np.ndarray, month: np.ndarray) -> np.ndarray:
    """Return the first day of each month. Month 13 is the next January."""
    months = (year - 1970) * 12 + month - 1
    days = np.nan_to_num(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]")
    return np.where(np.isnan(months), np.nan, days.astype(np.int64))


def day_of_month(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Return each date, or NaN where the month has no such day."""
    date = month_start(year, month) + day - 1
    return np.where(date < month_start(year, month + 1), date, np.nan)


def nth_weekday(start: np.ndarray, week: np.ndarray, weekday: np.ndarray) -> np.ndarray:
    """Return the weekday's `week`-th occurrence from `start`, which may be in the next month."""
    return start + (weekday - _WEEKDAY_OF_DAY_0 - start) % 7 + 7 * (week - 1)


def _position(key: str, names: Sequence[str]) -> float:
    """Return the position from 1 of the name that `key` spells or abbreviates, or NaN."""
    prefix = key.removesuffix(".")
    positions = (
        position
        for position, name in enumerate(names, 1)
        if len(prefix) >= 3 and name.startswith(prefix)
    )
    return next(positions, np.nan)
