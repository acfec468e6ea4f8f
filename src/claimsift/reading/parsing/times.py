"""Times of day, as hours since midnight on the clock that was written down."""

import re
from math import nan

import numpy as np

from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.cells.names import caseless
from claimsift.reading.parsing.readings import ParsedValues, missing_tag

# The format of a column in which 1628 is 16:28, and so 5 is 00:05.
FOUR_DIGITS = "%H%M"

# An offset from UTC, as in +02:00 or GMT+2. The name of its zone may follow, but a name such as
# EST is not read without an offset.
_OFFSET = r"(?:(?:utc|gmt) ?[+−-] ?\d\d?|\+\d\d?|[−-]\d\d):?(?:\d\d(?::\d\d)?)?"
_ZONE_NAME = r"\[[^\[\]]+\]|\([^()]+\)|[a-z]+/[a-z0-9_/+-]+"
_ZONE = rf"(?:(?:z?{_OFFSET}(?: [a-z]{{2,5}}(?<![ap]m))?|z|utc|gmt)(?: ?(?:{_ZONE_NAME}))?)?"
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?" + _ZONE)
_SPOKEN = re.compile(r"(\d\d?)(?:[.:](\d\d))? ?(?:([ap]\.?m\.?)|uhr)|(\d\d?)h(\d\d)")
_RANGE = re.compile(r"\d\d?:\d\d ?-[^\[]*")
# Databases with no type for a time of day put it on their day 0.
_DAY_ZERO = re.compile(r"(?:1899-12-3[01]|1900-01-01|1970-01-01)(?:[t ]|$)")
_DATED = re.compile(r"\S*\d[-/.]\d\S*?(?:t|,? )(?=\d\d?:)")


def parse_clock(key: str) -> float:
    """Return the seconds since midnight of a `caseless` time, or NaN.

    An offset from UTC is ignored, and 24:00 is the end of the day.
    """
    found = _CLOCK.fullmatch(key)
    if found is None:
        return nan
    hour, minute, second = int(found[1]), int(found[2]), float((found[3] or "0").replace(",", "."))
    if (hour, minute, second) == (24, 0, 0) and not found[4]:
        return 86400
    if hour > (12 if found[4] else 23) or minute > 59 or second >= 61:
        return nan
    if found[4]:
        hour = hour % 12 + 12 * (found[4] == "p")
    return (hour * 60 + minute) * 60 + second


def _parse_time(key: str, four_digits: bool) -> tuple[float, str]:
    """Seconds since midnight, and the tag "bare" for a cell that need not be meant as a time."""
    tag = ""
    if found := _DAY_ZERO.match(key):
        key, tag = (key[found.end() :], "") if key[found.end() :] else ("0:00", "bare")
    elif found := _DATED.match(key):
        key, tag = key[found.end() :], "bare"
    elif found := re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", key):
        number = int(found[1])
        hour, minute = divmod(number, 100) if four_digits or len(found[1]) > 2 else (number, 0)
        key, tag = f"{hour}:{minute:02}", "bare"
    elif re.fullmatch(r"0[.,]\d+", key):
        return round(float(key.replace(",", ".")) * 86400) % 86400, "bare"
    elif found := _SPOKEN.fullmatch(key):
        key = f"{found[1] or found[4]}:{found[2] or found[5] or '00'}{found[3] or ''}"
    elif _RANGE.fullmatch(key):
        return nan, "word"
    seconds = parse_clock(key) % 86400
    return seconds, tag if seconds == seconds else "word"


def time_format(cells: DistinctCells) -> str | None:
    """FOUR_DIGITS if the column writes times so."""
    keys = map(caseless, cells.at(range(len(cells))))
    return FOUR_DIGITS if any(re.fullmatch(r"\d{3,4}(?:[.,]0+)?", key) for key in keys) else None


def read_times(cells: DistinctCells, written_as: str | None = None) -> ParsedValues:
    """Read cells as times of day, which have one convention only."""
    values = np.full((1, len(cells)), nan)
    tags: dict[str, list[int]] = {}
    for place, text in enumerate(cells.at(range(len(cells)))):
        key = caseless(text)
        tag = missing_tag(key)
        if tag is None:
            values[0, place], tag = _parse_time(key, written_as == FOUR_DIGITS)
        if tag:
            tags.setdefault(tag, []).append(place)
    return ParsedValues(cells, ("clock",), values / 3600, tags)


def clock_time(hours: float) -> str:
    """16.47 as 16:28."""
    hour, minute = divmod(round(hours * 3600) // 60, 60)
    return f"{hour:02}:{minute:02}"
