"""Normalise birth dates to the digits YYYYMMDD, whether or not they are valid dates."""

import re
from datetime import date, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME_OF_DAY = re.compile(r"[t ]\s*[0-9]{1,2}:[0-9]{2}.*")
_NUMBER_OR_WORD = re.compile("[0-9]+|[a-z]{3,}")
_YEAR_FIRST = re.compile("(1[0-9]|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]")
_YEAR_LAST = re.compile("[0-3][0-9][0-3][0-9](19|20)[0-9]{2}")
# Systems store these when the date is not known.
_PLACEHOLDER = re.compile("19000101|1899123[01]|18000101|17530101|0000.*|0001.*|9999.*")
# Spreadsheets count days from here.
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# A year of two digits below this is read as 20xx, and any other as 19xx.
_CENTURY_PIVOT = 30


def normalise_birth_date(text: str) -> str:
    """Return a folded text's date as YYYYMMDD, its year alone as YYYY, or "" if it has neither.

    Where the year comes last, the day is taken to come first unless that is impossible. A wrong
    guess does no harm, because dates that differ only by swapping day and month count as agreeing.

    >>> [normalise_birth_date(text) for text in ("3 feb 1980", "02/23/80", "1848-85-28", "n/a")]
    ['19800203', '19800223', '18488528', '']
    """
    tokens = _NUMBER_OR_WORD.findall(_TIME_OF_DAY.sub("", text))
    numbers = [token for token in tokens if token.isdigit()]
    months = [str(_MONTHS.index(token[:3]) + 1) for token in tokens if token[:3] in _MONTHS]
    if months and len(numbers) == 2:
        numbers.insert(1, months[0])
    if len(numbers) == 3:
        digits = _from_three_numbers(*numbers)
    elif len(numbers) == 1:
        digits = _from_one_number(numbers[0])
    else:
        digits = "".join(numbers)
    return "" if len(digits) < 4 or _PLACEHOLDER.fullmatch(digits) else digits[:8]


def _from_three_numbers(first: str, second: str, third: str) -> str:
    """Return the digits of a date that was written as three numbers."""
    if len(first) > 2:
        return f"{first}{second:0>2}{third:0>2}"
    day, month, year = f"{first:0>2}", f"{second:0>2}", third
    if month > "12" >= day:
        day, month = month, day
    if len(year) == 2:
        year = ("20" if int(year) < _CENTURY_PIVOT else "19") + year
    return year + month + day


def _from_one_number(number: str) -> str:
    """Return the digits of a date that was written without separators, or as a day count."""
    if len(number) == 5:
        return f"{_SPREADSHEET_EPOCH + timedelta(days=int(number)):%Y%m%d}"
    # A spreadsheet drops the zero at the start of 03021980.
    padded = number.zfill(8)
    if not _YEAR_FIRST.fullmatch(padded) and _YEAR_LAST.fullmatch(padded):
        return _from_three_numbers(padded[:2], padded[2:4], padded[4:])
    return number
