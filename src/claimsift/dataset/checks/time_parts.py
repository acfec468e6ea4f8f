"""A time made from columns for the year, the month, and the day or week."""

import re
from collections.abc import Sequence

import numpy as np

from claimsift.dataset.checks.time_column import EVENT, TIME_HINT, could_be_claim_period
from claimsift.findings import Finding
from claimsift.reading.columns.column import Column
from claimsift.reading.derived.date_parts import MONTHS, numbered_part
from claimsift.reading.derived.operations import DateFromParts
from claimsift.reading.parsing.name_words import has_word, name_words

_YEAR = "year|yr|anno|año|ano|année|annee|jahr|jaar"
_MONTH = "month|mth|mm|mese|mes|mês|mois|monat|maand"
_WEEK = "week|wk|settimana|semana|semaine|woche|kw"
_DAY = "day|dd|giorno|d[ií]a|jour|tag|dag"
_CALENDAR = f"{_YEAR}|{_MONTH}|{_WEEK}|{_DAY}|of|the|no|nr|number|name"
_MOSTLY = 0.9


def _subject(column: Column) -> set[str]:
    """What a part is of: "claimed" for MonthClaimed, and nothing for Month."""
    return {word for word in name_words(column.name) if not re.fullmatch(_CALENDAR, word)}


def _is_of_the_claim(column: Column) -> bool:
    return all(re.fullmatch(EVENT, word) for word in _subject(column))


def _holds(column: Column, reaches: int, highest: int, names: Sequence[str] = ()) -> bool:
    if column.kind not in ("number", "category"):
        return False
    part = numbered_part(column, 1, highest, names)
    return bool(np.mean(~np.isnan(part)) >= _MOSTLY and np.nanmax(part) >= reaches)


def _is_month(column: Column) -> bool:
    spelt = column.coded and not any(level.isdecimal() and int(level) for level in column.levels)
    named = has_word(column.name, _MONTH) and not has_word(column.name, f"{_WEEK}|{_DAY}")
    return (spelt or named) and _holds(column, 2, 12, MONTHS)


def _is_week(column: Column, reaches: int, highest: int) -> bool:
    named = has_word(column.name, _WEEK) and not has_word(column.name, _DAY)
    return named and _holds(column, reaches, highest)


def _part_beside(other: Column, columns: list[Column]) -> Column | None:
    """The part that is of the same thing as `other`, or else of the claim."""
    alike = [column for column in columns if _subject(column) == _subject(other)]
    of_claim = list(filter(_is_of_the_claim, columns)) if _is_of_the_claim(other) else []
    return next(iter(alike + of_claim), None)


def time_from_parts(
    columns: Sequence[Column], found: Column | None
) -> tuple[DateFromParts, Finding] | None:
    """A finer time than the year that was `found`, or than one year that all claims share."""
    years = [found] if found else [c for c in columns if has_word(c.name, _YEAR)]
    years = [c for c in years if c.kind == "number" and _holds(c, 1, 9998)]
    if (year := next(filter(could_be_claim_period, years), None)) is None:
        return None
    if month := _part_beside(year, list(filter(_is_month, columns))):
        days = [c for c in columns if has_word(c.name, _DAY) and _holds(c, 28, 31)]
        day = _part_beside(month, days)
        week = None if day else _part_beside(month, [c for c in columns if _is_week(c, 4, 5)])
    else:
        day, week = None, _part_beside(year, [c for c in columns if _is_week(c, 6, 53)])
    named = {"year": year, "month": month, "day": day, "week": week}
    parts = {part: column.name for part, column in named.items() if column}
    if len(parts) == 1:
        return None
    time = DateFromParts.model_validate({"name": " + ".join(parts.values()), **parts})
    listed = ", ".join(f'the {part} "{name}"' for part, name in parts.items())
    return time, Finding(
        "time-column", "info", time.name, f"The time is made from {listed}.", TIME_HINT
    )
