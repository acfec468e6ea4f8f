"""Choose the century of two-digit years from a column's own dates, never from today's date."""

import numpy as np

from claimsift.reading.columns.column import ColumnType
from claimsift.reading.parsing.name_words import BIRTH_WORDS, has_word

# By default, two digits mean one of the hundred years up to this one.
LAST_YEAR = 2039
# The same default for a column of birth dates, where 35 should mean 1935.
_LAST_BIRTH_YEAR = 2029
# The years of room that are left after a column's latest date, for later claims.
_YEARS_AHEAD = 25


def _usual_last_year(name: str) -> int:
    """Return the default last year, which is earlier for a column of birth dates."""
    return _LAST_BIRTH_YEAR if has_word(name, BIRTH_WORDS) else LAST_YEAR


def last_year_in(column_type: ColumnType) -> int:
    """Return the latest year that two digits can mean: the stored one, or the default."""
    return column_type.last_year or _usual_last_year(column_type.name)


def choose_last_year(name: str, days: np.ndarray, two_digits: bool) -> int:
    """Choose the latest year that two digits can mean in a column with these dates.

    The hundred years up to it hold the dates, and leave room for those of later claims. `days`
    count from 1970. `two_digits` says that some were written with a two-digit year.
    """
    default_year = _usual_last_year(name)
    if not days.size:
        return default_year
    years = days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    if two_digits:
        years = _unwrap_years(years % 100)
        # Shift by whole centuries, so that the median is in the default hundred years.
        years += (default_year - int(np.median(years))) // 100 * 100
    first, last = int(years.min()), int(years.max())
    # Centre the hundred years on the dates, but reach no further ahead than later claims need.
    centred = min((first + last) // 2 + 50, max(last + _YEARS_AHEAD, default_year))
    last_year = max(centred, last, 2000)
    # Births do not lie in the future, so a column of them gets no room beyond the default, or
    # beyond the year after its latest if its years have four digits.
    if default_year == _LAST_BIRTH_YEAR:
        return min(last_year, default_year if two_digits else max(default_year, last + 1))
    return last_year


def _unwrap_years(years: np.ndarray) -> np.ndarray:
    """Make two-digit years consecutive by cutting the century at their widest gap.

    For example, 98, 99, 0 and 1 become -2, -1, 0 and 1.
    """
    distinct = np.unique(years)
    last = distinct[np.diff(distinct, append=distinct[0] + 100).argmax()]
    return last - (last - years) % 100
