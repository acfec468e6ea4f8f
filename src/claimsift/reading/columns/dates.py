"""Dates as people write them, read in each order of day, month and year."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from math import nan

import numpy as np
import pyarrow.compute as pc

from claimsift.errors import InputError
from claimsift.reading.cells.arrays import matches_pattern
from claimsift.reading.cells.distinct import DistinctCells, dictionary_encode
from claimsift.reading.cells.names import caseless
from claimsift.reading.columns.centuries import LAST_YEAR
from claimsift.reading.parsing.readings import ParsedValues, missing_tag
from claimsift.reading.parsing.times import parse_clock
from claimsift.wording import setting

# A convention is named by a format, but stands for an order: any separator will do.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d")
ISO = "%Y-%m-%d"

_EPOCH = date(1970, 1, 1).toordinal()
_SERIAL_EPOCH = date(1899, 12, 30).toordinal() - _EPOCH
_MONTH_NAMES = (
    "january januar janvier enero gennaio januari janeiro janner",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mars marzo maart marco mrz mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th|er)\b| (?:of|de)\b"
)
_TIMED = re.compile(r"(.*?(?:\d|\d\.|日))(?:t|,? |:)(\d{1,2}:\d\d.*)")
_NUMERIC = re.compile(r"(\d{1,4})([-/. ]) ?(\d{1,2})\2 ?(\d{1,4})\.?")
_YEAR_MONTH = re.compile(
    r"(?P<y>(?:19|20)\d\d)[-/m](?P<m>\d\d?)|(?P<n>\d\d?)[-/](?P<z>(?:19|20)\d\d)"
)
_EASTERN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_COMPACT = re.compile(
    r"(?:(?:19|20)\d{6}|(?:0001|1753|18\d\d|2[19]99|9999)(?:0101|123[01]))(?:\.0+)?"
)
_ZERO_DATE = re.compile(r"0+[-/.]0+[-/.]0+(?: 00:00:00)?")
# Placeholders that are no day of the calendar, with a spreadsheet's first and last counts of days.
_NO_DAY = re.compile(r"(?:0+|9{8}|2958465)(?:\.0+)?|9+[-/.]9+[-/.]9{4}|9999-99-99|1900-01-00")
# From 1980 to 2286, Unix times in seconds and in finer units cannot be taken for each other.
_UNIX_SECONDS = 315_532_800, 10**10

# Days since 1970 in each of ORDERS, and a tag.
Days = tuple[float, float, float, str]
_UNREAD = (nan, nan, nan, "word"), nan


def date_order_of_format(date_format: str) -> str | None:
    """The order that a format puts day, month and year in, where that settles anything."""
    letters = "".join(re.findall(r"%-?([dmyY])", date_format))
    orders = {"dmy": DAY_FIRST, "dmY": DAY_FIRST, "mdy": MONTH_FIRST, "mdY": MONTH_FIRST}
    return YEAR_FIRST if letters == "ymd" else orders.get(letters)


def check_format(date_format: str) -> None:
    try:
        sample = datetime(2015, 3, 14, tzinfo=UTC)
        valid = datetime.strptime(sample.strftime(date_format), date_format).year == sample.year
    except (ValueError, re.error):
        valid = False
    if not valid:
        parts = ' %d for the day, %m for the month and %Y for the year, as in "%d/%m/%Y".'
        hint = "write " + setting("date_format") + " with" + parts
        raise InputError(f'"{date_format}" is not a format of dates.', hint)


def _days(year: str, month: int, day: int, last_year: int = LAST_YEAR) -> float:
    if len(year) not in (2, 4):
        return nan
    number = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
    try:
        return float(date(number, month, day).toordinal() - _EPOCH)
    except ValueError:
        return nan


def _one_way(days: float, tag: str = "") -> Days:
    return days, days, days, tag


def _parse_day(key: str, last_year: int) -> Days | None:
    if found := _NUMERIC.fullmatch(key):
        first, _, middle, last = found.groups()
        if len(first) == 4:
            return _one_way(_days(first, int(middle), int(last)))
        a, b = int(first), int(middle)
        if len(last) == 4:
            return _days(last, b, a), _days(last, a, b), nan, ""
        days = (
            _days(last, b, a, last_year),
            _days(last, a, b, last_year),
            _days(first, b, int(last), last_year),
        )
        # A value that is a date in no order is something else, such as the limits 25/50/25.
        return None if np.isnan(days).all() else (*days, "short-year")
    if found := _EASTERN.fullmatch(key):
        return _one_way(_days(found[1], int(found[2]), int(found[3])))
    if found := _YEAR_MONTH.fullmatch(key):
        month = int(found["m"] or found["n"])
        return _one_way(_days(found["y"] or found["z"], month, 1)) if 1 <= month <= 12 else None
    if _COMPACT.fullmatch(key):
        return _one_way(_days(key[:4], int(key[4:6]), int(key[6:8])), "compact")
    if re.fullmatch(r"[1-7]\d{4}(?:[.,]\d+)?", key):
        seconds = round(float(key.replace(",", ".")) * 86400) + _SERIAL_EPOCH * 86400
        return _from_seconds(seconds, "serial")
    if re.fullmatch(r"[1-9]\d{8,18}(?:[.,]\d+)?", key):
        readings = (float(key.replace(",", ".")) / 1000**power for power in range(4))
        found_seconds = (s for s in readings if _UNIX_SECONDS[0] <= s < _UNIX_SECONDS[1])
        return next((_from_seconds(seconds, "unix") for seconds in found_seconds), None)
    return _parse_named(key, last_year)


def _from_seconds(seconds: float, tag: str) -> Days:
    return _one_way(seconds // 86400 + seconds % 86400 / 86400, tag)


def _parse_named(key: str, last_year: int) -> Days | None:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key))
    parts = re.findall(r"\d+|[^\d\s,./'-]+", _FILLER.sub("", plain))
    figures = [part for part in parts if part.isdecimal() and len(part) <= 4]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    if len(months) != 1 or len(figures) != len(parts) - 1:
        return None
    if len(figures) == 1 and len(figures[0]) == 4:
        return _one_way(_days(figures[0], months[0], 1))
    if len(figures) != 2:
        return None
    day, year = reversed(figures) if len(figures[0]) == 4 else figures
    days = _days(year, months[0], int(day), last_year)
    return _one_way(days, "short-year" if len(year) == 2 else "")


def _at_clock(days: Days, clock: str) -> tuple[Days, float]:
    """Add a time of day, as it was written, to the days. Also return its seconds."""
    seconds = parse_clock(clock)
    part = seconds / 86400
    return (days[0] + part, days[1] + part, days[2] + part, days[3]), seconds % 86400


def parse_date(key: str, last_year: int = LAST_YEAR) -> tuple[Days, float] | None:
    """A `caseless` cell's days, and its seconds since the local midnight."""
    if len(key) > 80:
        return None
    if _ZERO_DATE.fullmatch(key):
        return _one_way(nan, "blank"), nan
    if _NO_DAY.fullmatch(key):
        return _one_way(nan, "placeholder"), nan
    timed = _TIMED.fullmatch(key)
    days = _parse_day(timed[1] if timed else key, last_year)
    if days is None:
        return None
    return _at_clock(days, timed[2]) if timed else (days, round(days[0] % 1 * 86400, 3))


def _parse_formatted(text: str, date_format: str, last_year: int) -> tuple[Days, float] | None:
    try:
        moment = datetime.strptime(text.strip(), date_format)
    except (ValueError, re.error):
        return None
    short = "%y" in date_format
    year = f"{moment.year % 100:02}" if short else f"{moment.year:04}"
    days = _one_way(_days(year, moment.month, moment.day, last_year), "short-year" * short)
    return _at_clock(days, moment.strftime("%H:%M:%S.%f"))


@lru_cache(maxsize=64)
def _is_unusual(date_format: str) -> bool:
    """Whether `parse_date` would miss or mistake a date in this format."""
    try:
        read = parse_date(caseless(datetime(2015, 3, 4, tzinfo=UTC).strftime(date_format)))
    except ValueError:
        return True
    order = ORDERS.index(date_order_of_format(date_format) or DAY_FIRST)
    return read is None or read[0][order] != _days("2015", 3, 4)


def read_dates(
    cells: DistinctCells, date_format: str | None = None, last_year: int = LAST_YEAR
) -> ParsedValues:
    """Read cells as dates in each order. An unusual `date_format` is tried first.

    Two digits mean one of the hundred years up to `last_year`.
    """
    unusual = date_format if date_format and _is_unusual(date_format) else None
    values, seconds = np.full((3, len(cells)), nan), np.full(len(cells), nan)
    tags: dict[str, list[int]] = {}
    left: Sequence[int] = range(len(cells))
    if not isinstance(cells.texts, list) and unusual is None:
        left = _read_timestamps(cells, last_year, values, seconds, tags)
    for place, text in zip(left, cells.at(left), strict=True):
        key = caseless(text)
        tag = missing_tag(key)
        if tag is None:
            # A real number may be 14032015, but a real date is always in ISO form.
            formatted = unusual and not (cells.is_native(text) and "-" in text)
            read = _parse_formatted(text, unusual, last_year) if unusual and formatted else None
            days, seconds[place] = read or parse_date(key, last_year) or _UNREAD
            *values[:, place], tag = days
        if tag:
            tags.setdefault(tag, []).append(place)
    # Files write a date whose time is not known with or without 00:00:00.
    return ParsedValues(cells, ORDERS, values, tags, np.where(seconds > 0, seconds / 3600, nan))


def _read_timestamps(
    cells: DistinctCells,
    last_year: int,
    values: np.ndarray,
    seconds: np.ndarray,
    tags: dict[str, list[int]],
) -> list[int]:
    """Read the distinct days and the distinct times of day apart. Returns the other places."""
    timed = matches_pattern(cells.texts, r"^[0-9][0-9/.-]{4,8}[0-9][T ][0-9]{1,2}:[0-9]{2}[ -~]*$")
    if not timed.any():
        return list(range(len(cells)))
    stamps = pc.filter(cells.texts, timed)
    days, day_codes = dictionary_encode(pc.replace_substring_regex(stamps, "[T ].*", ""))
    clocks, clock_codes = dictionary_encode(
        pc.replace_substring_regex(stamps, "^[0-9/.-]+[T ]", "")
    )
    read = [(parse_date(caseless(day), last_year) or _UNREAD)[0] for day in days.to_pylist()]
    parsed = np.array([parse_clock(caseless(text)) for text in clocks.to_pylist()])
    local = parsed[clock_codes]
    values[:, timed] = np.array([day[:3] for day in read])[day_codes].T + local / 86400
    seconds[timed] = local % 86400
    for tag in {day[3] for day in read} - {""}:
        marked = np.array([day[3] == tag for day in read])
        tags[tag] = np.flatnonzero(timed)[marked[day_codes]].tolist()
    return np.flatnonzero(~timed).tolist()
