"""One number as people write it, read under both decimal marks."""

import re
from math import nan

import numpy as np

MARKS = (".", ",")
# Trees compare in single precision, which ends here.
LARGEST = float(np.finfo(np.float32).max)

MONEY = (
    r"(?:us|au?|ca?|nz|hk|r|s)?\$|[€£¥₹₩₽₺₪₦฿₱₫円元]|usd|eur|euros?|gbp|chf|cad|aud|nzd|jpy|cny|inr"
    r"|brl|mxn|zar|sek|nok|dkk|pln|czk|huf|kr\.?|zł|kč|rs\.?"
)
UNIT = rf"{MONEY}|%|kms?|kilomet(?:er|re)s?|mi|miles?|kgs?|lbs?|b?hp|kw|km/?h|kph|mph"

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
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'"})
_WRITTEN = re.compile(
    rf"(?P<open>\()? ?(?P<sign>[+-])? ?(?:(?P<before>{MONEY}|%) ?)?(?P<inner>[-(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)"
    r"(?:e(?P<power>[+-]?[0-9]{1,4}))?(?:(?<=[.,])-)?"
    rf"(?P<shut>\))? ?(?P<after>{UNIT})?(?P<minus>-)? ?(?P<close>\))?"
)
_NOT_FINITE = re.compile(r"[+-]?(?:inf|infinity|∞)|#{3,}")


def _digits(decimal: str, thousands: str) -> str:
    """Digits in groups of three, or in the Indian way (12,34,567), or in none."""
    groups = "|".join(rf"(?:{mark}[0-9]{{3}})+" for mark in (thousands, " ", "'"))
    indian = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    return rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{groups})|{indian})(?:{decimal}[0-9]*)?"


_DIGITS = {".": re.compile(_digits(r"\.", ",")), ",": re.compile(_digits(",", r"\."))}
_BARE = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(key: str) -> tuple[float, float, str] | None:
    """A `caseless` cell's value with a decimal point and with a decimal comma, and its tag."""
    if key.isascii() and key.isdigit():
        # A leading zero, or more digits than a float holds, marks a code such as a postcode.
        code = (key[0] == "0" and len(key) > 1) or len(key) > 15
        return _finite(float(key)), _finite(float(key)), "code" if code else ""
    found = _WRITTEN.fullmatch(key.translate(_SIGNS))
    if found is None:
        return (nan, nan, "") if _NOT_FINITE.fullmatch(key) else None
    opened = bool(found["open"]) + (found["inner"] == "(")
    signs = opened + bool(found["sign"]) + (found["inner"] == "-") + bool(found["minus"])
    if signs > 1 or opened != bool(found["shut"]) + bool(found["close"]):
        return None
    unit = found["before"] or found["after"] or ""
    sign = "-" if signs and found["sign"] != "+" else ""
    power = int(found["power"] or 0) - 2 * (unit == "%")
    digits = found["digits"]
    fits = [_DIGITS[mark].fullmatch(digits) for mark in MARKS]
    if not any(fits):
        return None
    point, comma = (
        _finite(float(f"{sign}{digits.translate(_BARE[mark])}e{power}")) if fit else nan
        for mark, fit in zip(MARKS, fits, strict=True)
    )
    if found["power"] and all(fits):
        point, comma = (nan, comma) if "," in digits else (point, nan if "." in digits else comma)
    return point, comma, unit and f"unit {_SAME_UNIT.get(unit, unit)}"


def _finite(value: float) -> float:
    return value + 0.0 if abs(value) <= LARGEST else nan
