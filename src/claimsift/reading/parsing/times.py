"""Parse times of day, as hours since midnight on the clock that was written down.

A key is a cell's text after `caseless` has normalised it.
"""

import re
from math import isnan, nan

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
# The groups are the hour, the minute, any seconds, and any "a" or "p" of am and pm.
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?" + _ZONE)
# Forms such as 4pm, 16.30 Uhr and 16h30.
_SPOKEN = re.compile(r"(\d\d?)(?:[.:](\d\d))? ?(?:([ap]\.?m\.?)|uhr)|(\d\d?)h(\d\d)")
# A range such as 09:00-10:00, which would otherwise pass for a time with an offset.
_RANGE = re.compile(r"\d\d?:\d\d ?-[^\[]*")
# Databases with no type for a time of day put it on their day 0.
_DAY_ZERO = re.compile(r"(?:1899-12-3[01]|1900-01-01|1970-01-01)(?:[t ]|$)")
# The date before the time in a timestamp.
_DATED = re.compile(r"\S*\d[-/.]\d\S*?(?:t|,? )(?=\d\d?:)")


def parse_clock(key: str) -> float:
    """Return the seconds since midnight of a `caseless` time, or NaN.

    An offset from UTC is ignored, and 24:00 is the end of the day.
    """
    match = _CLOCK.fullmatch(key)
    if match is None:
        return nan
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    meridiem = match[4]
    if (hour, minute, second) == (24, 0, 0) and not meridiem:
        return 86400
    if hour > (12 if meridiem else 23) or minute > 59 or second >= 61:
        return nan
    if meridiem:
        hour = hour % 12 + (12 if meridiem == "p" else 0)
    return (hour * 60 + minute) * 60 + second


def _parse_time(key: str, four_digits: bool) -> tuple[float, str]:
    """Return a key's seconds since midnight, and a tag.

    The tag is "word" if it is no time, "bare" if it need not be meant as one (such as 1628), and
    otherwise "". With `four_digits`, 5 is 00:05 rather than 05:00.
    """
    tag = ""
    if match := _DAY_ZERO.match(key):
        key = key[match.end() :]
        if not key:
            key, tag = "0:00", "bare"
    elif match := _DATED.match(key):
        key, tag = key[match.end() :], "bare"
    elif match := re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", key):
        number = int(match[1])
        hour, minute = divmod(number, 100) if four_digits or len(match[1]) > 2 else (number, 0)
        key, tag = f"{hour}:{minute:02}", "bare"
    elif re.fullmatch(r"0[.,]\d+", key):
        # A spreadsheet stores a time as a fraction of a day.
        return round(float(key.replace(",", ".")) * 86400) % 86400, "bare"
    elif match := _SPOKEN.fullmatch(key):
        key = f"{match[1] or match[4]}:{match[2] or match[5] or '00'}{match[3] or ''}"
    elif _RANGE.fullmatch(key):
        return nan, "word"
    seconds = parse_clock(key) % 86400
    return seconds, "word" if isnan(seconds) else tag


def time_format(cells: DistinctCells) -> str | None:
    """Return FOUR_DIGITS if any cell is written like 1628, and otherwise None."""
    keys = map(caseless, cells.at(range(len(cells))))
    return FOUR_DIGITS if any(re.fullmatch(r"\d{3,4}(?:[.,]0+)?", key) for key in keys) else None


def read_times(cells: DistinctCells, written_as: str | None = None) -> ParsedValues:
    """Parse each distinct cell as hours. `written_as` is the result of `time_format`."""
    values = np.full((1, len(cells)), nan)
    tags: dict[str, list[int]] = {}
    for place, text in enumerate(cells.at(range(len(cells)))):
        key = caseless(text)
        tag = missing_tag(key)
        if tag is None:
            values[0, place], tag = _parse_time(key, written_as == FOUR_DIGITS)
        if tag:
            tags.setdefault(tag, []).append(place)
    # Numbers and dates have several ways to be read. A time has one, which is called "clock".
    return ParsedValues(cells, ("clock",), values / 3600, tags)


def clock_time(hours: float) -> str:
    """Format hours since midnight as a clock shows them: 16.47 becomes "16:28"."""
    hour, minute = divmod(round(hours * 3600) // 60, 60)
    return f"{hour:02}:{minute:02}"
