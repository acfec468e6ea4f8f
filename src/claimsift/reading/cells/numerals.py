"""Parse a number as people write it, with either a decimal point or a decimal comma."""

import re
from math import nan

import numpy as np

# The decimal marks, in the order in which `parse_number` returns its two values.
MARKS = (".", ",")
# Decision trees compare numbers as float32, so a larger number counts as not finite.
LARGEST = float(np.finfo(np.float32).max)

# Regular expressions for a currency, and for any unit, in lower case.
MONEY = (
    r"(?:us|au?|ca?|nz|hk|r|s)?\$|[€£¥₹₩₽₺₪₦฿₱₫円元]|usd|eur|euros?|gbp|chf|cad|aud|nzd|jpy|cny|inr"
    r"|brl|mxn|zar|sek|nok|dkk|pln|czk|huf|kr\.?|zł|kč|rs\.?"
)
UNIT = rf"{MONEY}|%|kms?|kilomet(?:er|re)s?|mi|miles?|kgs?|lbs?|b?hp|kw|km/?h|kph|mph"

# Groups of spellings of one unit, separated by "|". The first of each group is the standard one.
_UNIT_SPELLINGS = (
    "€ eur euro euros|$ usd us$|£ gbp|¥ jpy 円|₹ inr rs rs.|aud a$ au$|cad c$ ca$|nzd nz$|r$ brl"
    "|kr kr.|zł pln|kč czk|mi mile miles|lb lbs|kg kgs|hp bhp|km/h kmh kph"
    "|km kms kilometer kilometers kilometre kilometres"
)
_SAME_UNIT = {
    spelling: spellings[0]
    for spellings in map(str.split, _UNIT_SPELLINGS.split("|"))
    for spelling in spellings
}
# Replaces typographic minus signs and apostrophes with their ASCII forms.
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'"})
# Digits with an optional currency, unit and exponent. A negative number has a minus sign before or
# after it, or accountants' brackets inside or outside its currency. "12,-" is a whole amount.
_WRITTEN_NUMBER = re.compile(
    rf"(?P<open>\()? ?(?P<sign>[+-])? ?(?:(?P<before>{MONEY}|%) ?)?(?P<inner>[-(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)"
    r"(?:e(?P<power>[+-]?[0-9]{1,4}))?(?:(?<=[.,])-)?"
    rf"(?P<shut>\))? ?(?P<after>{UNIT})?(?P<minus>-)? ?(?P<close>\))?"
)
# Infinity, or the ### that a spreadsheet shows in a column that is too narrow.
_NOT_FINITE = re.compile(r"[+-]?(?:inf|infinity|∞)|#{3,}")


def _digit_regex(decimal: str, thousands: str) -> str:
    """Return a pattern for digits in groups of three, in Indian groups (12,34,567), or in none."""
    groups = "|".join(rf"(?:{mark}[0-9]{{3}})+" for mark in (thousands, " ", "'"))
    indian = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    return rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{groups})|{indian})(?:{decimal}[0-9]*)?"


# By decimal mark: the pattern of valid digits, and the translation that `float` can read.
_DIGITS = {".": re.compile(_digit_regex(r"\.", ",")), ",": re.compile(_digit_regex(",", r"\."))}
_TO_PLAIN_DIGITS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(key: str) -> tuple[float, float, str] | None:
    """Parse a cell that is trimmed and in lower case, or return None if it is not a number.

    Return its value if the decimal mark is a point, its value if the mark is a comma, and a tag. A
    value is NaN if that reading is impossible or not finite. The tag is "code" for digits that look
    like an identifier, "unit kg" or the like if a unit is written, and otherwise "".
    """
    if key.isascii() and key.isdigit():
        # A leading zero, or more digits than a float holds, marks a code such as a postcode.
        is_code = (key[0] == "0" and len(key) > 1) or len(key) > 15
        return _finite(float(key)), _finite(float(key)), "code" if is_code else ""
    match = _WRITTEN_NUMBER.fullmatch(key.translate(_SIGNS))
    if match is None:
        return (nan, nan, "") if _NOT_FINITE.fullmatch(key) else None
    open_brackets = bool(match["open"]) + (match["inner"] == "(")
    signs = open_brackets + bool(match["sign"]) + (match["inner"] == "-") + bool(match["minus"])
    if signs > 1 or open_brackets != bool(match["shut"]) + bool(match["close"]):
        return None
    unit = match["before"] or match["after"] or ""
    sign = "-" if signs and match["sign"] != "+" else ""
    power = int(match["power"] or 0)
    if unit == "%":
        power -= 2
    digits = match["digits"]
    fits = [_DIGITS[mark].fullmatch(digits) for mark in MARKS]
    if not any(fits):
        return None
    point, comma = (
        _finite(float(f"{sign}{digits.translate(_TO_PLAIN_DIGITS[mark])}e{power}")) if fit else nan
        for mark, fit in zip(MARKS, fits, strict=True)
    )
    if match["power"] and all(fits):
        # Before an exponent, a mark is never a thousands separator.
        if "," in digits:
            point = nan
        elif "." in digits:
            comma = nan
    return point, comma, f"unit {_SAME_UNIT.get(unit, unit)}" if unit else ""


def _finite(value: float) -> float:
    """Return the value, or NaN if it is too large. Adding 0.0 turns -0.0 into 0.0."""
    return value + 0.0 if abs(value) <= LARGEST else nan
