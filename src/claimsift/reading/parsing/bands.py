"""Parse and order bands: ranges written as text, such as "26 to 30" or "over 65"."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from claimsift.reading.cells.names import caseless

# Words that stand for the band of exactly 0, as "new" does for a vehicle's age.
_ZERO_WORDS = ("none", "nil", "zero", "new")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "mn": 1e6, "million": 1e6}
# Whole days to a month and a year, so that "12 months" and "1 year" meet exactly.
_DAYS_PER_UNIT = {
    "day": 1,
    "week": 7,
    "wk": 7,
    "month": 30,
    "mo": 30,
    "year": 360,
    "yr": 360,
    "y": 360,
}
# A text with more characters than this is not a band.
_LONGEST_BAND = 60

# A whole number with thousands separators.
_GROUPED = r"[1-9]\d{0,2}(?:[,.' ]\d{3})+"
# No leading zeros: "07030" and "2024-01" are codes. A bare "m" may be months or millions.
_QUANTITY = re.compile(
    rf"(?P<sign>-?)(?P<whole>{_GROUPED}|0|[1-9]\d*)(?:[.,](?P<part>\d+))?"
    rf"(?: ?(?P<multiple>{'|'.join(_MULTIPLES)})\b)?(?: ?(?P<unit>(?!m$)[^\W\d_]+|%))?"
)
_RANGES = (
    re.compile(r"(?:from )?(.+?) ?(?:to|-) ?(-?\d.*)"),
    re.compile(r"between (.+) and (.+)"),
)
_ABOVE, _BELOW = "more|over|above|older|greater|higher", "less|under|below|younger|fewer|lower"
# Each open-ended wording as (pattern, the infinite limit, whether the number itself is in the
# band).
_OPEN_ENDED = (
    (re.compile(r"(?:at least|from|>=|≥) ?(.+)"), math.inf, True),
    (re.compile(r"(?:at most|up to|<=|≤) ?(.+)"), -math.inf, True),
    (re.compile(rf"(?:(?:{_ABOVE})(?: than)?|>) ?(.+)"), math.inf, False),
    (re.compile(rf"(?:(?:{_BELOW})(?: than)?|<) ?(.+)"), -math.inf, False),
    (re.compile(rf"(.+?) ?(?:\+|plus|(?:or|and|&) (?:{_ABOVE}|up))( \w+)?"), math.inf, True),
    (re.compile(rf"(.+?) (?:or|and|&) (?:{_BELOW})( \w+)?"), -math.inf, True),
)


@dataclass(frozen=True)
class _Band:
    """A band's inclusive limits, infinite on an open side, and its unit in the singular or ""."""

    low: float
    high: float
    unit: str = ""


def band_limits(text: str) -> tuple[float, float] | None:
    """Return the least and greatest number in a band, or None if the text is no band.

    Both limits belong to the band, so "over 65" starts at the first float above 65.
    """
    band = _parse_band(text)
    return None if band is None else (band.low, band.high)


def band_order(levels: Sequence[str]) -> list[float] | None:
    """Rank a category's values from 0, or return None unless they are consecutive bands.

    A value with no clear place, such as "no change" or "unknown", has the rank NaN.
    """
    bands = {level: band for level in levels if (band := _parse_band(level))}
    units = {band.unit for band in bands.values()} - {""}
    are_durations = bool(units) and units <= _DAYS_PER_UNIT.keys()
    # Bare numbers are as likely to be codes, and "3 Series" is a car.
    has_range = any(
        band.low < band.high or caseless(level) in _ZERO_WORDS for level, band in bands.items()
    )
    if not are_durations and (len(units) > 1 or not has_range):
        return None
    spans = {level: span for level, band in bands.items() if (span := _common_limits(band, units))}
    ordered = sorted(set(spans.values()))
    if len(ordered) < 2 or len(levels) - len(spans) > max(1, len(levels) // 3):
        return None
    if any(next_low < high for (_, high), (next_low, _) in pairwise(ordered)):
        return None
    ranks = {span: float(rank) for rank, span in enumerate(ordered)}
    return [ranks[spans[level]] if level in spans else math.nan for level in levels]


def _common_limits(band: _Band, units: set[str]) -> tuple[float, float] | None:
    """Return a band's limits on its column's common scale, or None if it has no place there.

    `units` are those of the whole column. If there are several, all are units of time, and the
    limits are converted to days.
    """
    # "under 6" starts at 0, and so comes after "none".
    low = 0.0 if band.low == -math.inf and band.high > 0 else band.low
    # Zero is the same in every unit.
    if len(units) < 2 or band.high == 0:
        return low, band.high
    if not band.unit:
        return None
    days = _DAYS_PER_UNIT[band.unit]
    return round(low * days, 6), round(band.high * days, 6)


@lru_cache(maxsize=4096)
def _parse_band(text: str) -> _Band | None:
    """Parse a range, an open-ended band or a single quantity. Return None for anything else."""
    words = re.sub(r"^aged? |[$€£¥] ?| old\b", "", re.sub("[–—−]", "-", caseless(text))).strip()
    if words in _ZERO_WORDS:
        return _Band(0.0, 0.0)
    if len(words) > _LONGEST_BAND:
        return None
    for pattern, open_end, inclusive in _OPEN_ENDED:
        if (match := pattern.fullmatch(words)) and (
            edge := _parse_quantity("".join(match.groups("")))
        ):
            closed_end = edge.low if inclusive else math.nextafter(edge.low, open_end)
            return _Band(min(closed_end, open_end), max(closed_end, open_end), edge.unit)
    for pattern in _RANGES:
        if match := pattern.fullmatch(words):
            return _parse_range(*match.groups())
    return _parse_quantity(words)


def _parse_range(first: str, last: str) -> _Band | None:
    """Parse the two ends of a range, converting the first to the unit of the last."""
    start, end = _parse_quantity(first), _parse_quantity(last)
    if start is None or end is None:
        return None
    low = start.low
    if start.unit and end.unit and start.unit != end.unit:
        if not {start.unit, end.unit} <= _DAYS_PER_UNIT.keys():
            return None
        low = low * _DAYS_PER_UNIT[start.unit] / _DAYS_PER_UNIT[end.unit]
    for word, multiple in _MULTIPLES.items():
        # "10-20k" starts at 10,000, and "500-2k" at 500.
        if re.search(rf"\d ?{word}\b", last) and abs(low) * multiple < abs(end.high):
            low *= multiple
    return _Band(low, end.high, end.unit or start.unit) if low <= end.high else None


def _parse_quantity(words: str) -> _Band | None:
    """Parse one quantity, such as "20k" or "6 months", as a band of no width."""
    match = _QUANTITY.fullmatch(words)
    if match is None:
        return None
    whole = re.sub(r"\D", "", match["whole"])
    value = float(f"{match['sign']}{whole}.{match['part'] or 0}")
    value *= _MULTIPLES.get(match["multiple"], 1)
    return _Band(value, value, (match["unit"] or "").removesuffix("s"))
