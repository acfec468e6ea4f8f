"""The century of a two-digit year. The column's own dates settle it, and never today's date."""

import numpy as np

from claimsift.reading.columns.column import ColumnType
from claimsift.reading.parsing.name_words import BIRTH_WORDS, has_word

LAST_YEAR = 2039
_LAST_BIRTH_YEAR = 2029
_YEARS_AHEAD = 25


def _usual_last_year(name: str) -> int:
    return _LAST_BIRTH_YEAR if has_word(name, BIRTH_WORDS) else LAST_YEAR


def last_year_in(kind: ColumnType) -> int:
    """The latest year that two digits can mean: the stored one, or else a fixed one."""
    return kind.last_year or _usual_last_year(kind.name)


def last_year_of(name: str, days: np.ndarray, two_digits: bool) -> int:
    """The latest year that two digits can mean in a column with these dates.

    The hundred years up to it hold the dates, and leave room for those of later claims.
    """
    usual = _usual_last_year(name)
    if not days.size:
        return usual
    years = days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    if two_digits:
        years = _one_stretch(years % 100)
        years += (usual - int(np.median(years))) // 100 * 100
    first, last = int(years.min()), int(years.max())
    centred = min((first + last) // 2 + 50, max(last + _YEARS_AHEAD, usual))
    if usual == _LAST_BIRTH_YEAR:
        return min(max(centred, last, 2000), usual if two_digits else max(usual, last + 1))
    return max(centred, last, 2000)


def _one_stretch(years: np.ndarray) -> np.ndarray:
    """Two-digit years, cut at their widest gap: 98, 99, 0 and 1 become -2, -1, 0 and 1."""
    distinct = np.unique(years)
    last = distinct[np.diff(distinct, append=distinct[0] + 100).argmax()]
    return last - (last - years) % 100
