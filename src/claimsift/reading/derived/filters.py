"""Filter claims by the values of their columns. Rules use the same tests as their conditions.

`asker` names the filter or rule at the start of an error message.

A coded column has labels: its `levels` are the distinct labels, and its `values` each claim's index
among them, or -1 for a blank. `column.key` gives what all spellings of one label share. A rule is a
user's own condition on claims, which is applied in scoring.
"""

import math
from collections.abc import Sequence
from datetime import date, time
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat, model_validator

from claimsift.config import as_list
from claimsift.errors import InputError, nearest_hint
from claimsift.reading.columns.column import Column, Columns
from claimsift.reading.columns.lookup import named_column

# A well-formed value of each kind of column, for error hints.
_EXAMPLES = {"number": "1250.5", "date": "2025-01-31", "time": "16:30:00"}
# Times of day are compared after rounding their hours to this many decimals, to remove float noise.
_HOUR_DIGITS = 9


def _as_text(value: Any) -> Any:
    """Convert a TOML value to text, so that a bare 0 means the cell "0" in a column of any kind."""
    return str(value).removesuffix(".0") if isinstance(value, int | float | date | time) else value


def _parse_limit(value: Any) -> float | date | time | None:
    """Parse a min or max, given as a TOML value or as text, into a number, date or time."""
    for parse in (float, date.fromisoformat, time.fromisoformat):
        try:
            limit = None if value is None else parse(str(value))
        except ValueError:
            continue
        if not isinstance(limit, float) or math.isfinite(limit):
            return limit
    raise ValueError("should be a number such as 1250.5, a date such as 2025-01-31, or a time")


_Values = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(as_list)]
_Limit = Annotated[FiniteFloat | date | time | None, BeforeValidator(_parse_limit)]


class ValueTest(BaseModel):
    """Values to include or exclude, or limits. Among the values, "" stands for a missing one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    exclude: _Values = ()
    include: _Values = ()
    min: _Limit = None
    max: _Limit = None

    @property
    def limits(self) -> list[float | date | time]:
        """Those of `min` and `max` that were given."""
        return [limit for limit in (self.min, self.max) if limit is not None]

    @property
    def tests_given(self) -> int:
        """How many of the three tests were given: exclude, include and limits."""
        return bool(self.exclude) + bool(self.include) + bool(self.limits)


class RowFilter(ValueTest):
    """Which claims stay, by one column."""

    column: str

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.tests_given != 1:
            raise ValueError("give one of: exclude, include, or min and/or max")
        return self


def kept_rows(columns: Columns, filters: Sequence[RowFilter]) -> np.ndarray:
    """Mark the claims that pass every filter. Raise an InputError if none is left."""
    kept = np.ones(len(next(iter(columns.values())).values), dtype=bool)
    for row_filter in filters:
        column = named_column(columns, row_filter.column, "A filter")
        # A misspelt category to include would drop its claims without a word.
        for value in absent_values(column, row_filter.include):
            raise InputError(
                f'A filter includes "{value}", which is not in column "{column.name}".',
                nearest_hint(value, column.levels),
                column.name,
            )
        kept &= passes_value_test(column, row_filter, "A filter")
        if not kept.any():
            raise InputError(
                f'The filter on "{row_filter.column}" leaves no claims.',
                "widen or remove it, or a filter before it.",
                row_filter.column,
            )
    return kept


def passes_value_test(column: Column, test: ValueTest, asker: str) -> np.ndarray:
    """Mark the claims whose value passes the test."""
    if test.exclude:
        return ~_has_any_value(column, test.exclude, asker)
    if test.include:
        return _has_any_value(column, test.include, asker)
    if column.coded:
        raise InputError(
            f'{asker} with min or max: column "{column.name}" is read as {column.kind}, and must '
            "be number or date or time.",
            "list its values with include, or train with this column's kind forced.",
            column.name,
        )
    low = -np.inf if test.min is None else _checked_number(column, _as_text(test.min), asker)
    high = np.inf if test.max is None else _checked_number(column, _as_text(test.max), asker)
    values = _comparable(column)
    if column.kind == "time" and low > high:
        # A range such as 22:00 to 05:00 runs through midnight.
        return (low <= values) | (values <= high)
    return (low <= values) & (values <= high)


def absent_values(column: Column, values: Sequence[str]) -> list[str]:
    """Return those of `values` that are not among a coded column's categories."""
    if not (column.coded and values):
        return []
    known = {"", *map(column.key, column.levels)}
    return [value for value in values if column.key(value) not in known]


def _has_any_value(column: Column, values: Sequence[str], asker: str) -> np.ndarray:
    """Mark the claims that have one of `values`, in which "" stands for a missing value."""
    keys = set(map(column.key, values))
    if column.coded:
        listed_levels = [column.key(level) in keys for level in column.levels]
        return np.array([*listed_levels, "" in keys]).take(column.values)
    is_listed = np.isin(
        _comparable(column), [_checked_number(column, key, asker) for key in keys if key]
    )
    return is_listed | column.missing if "" in keys else is_listed


def _comparable(column: Column) -> np.ndarray:
    """Return a column's values, rounded for comparison: a date stands for its whole day."""
    if column.kind == "time":
        return column.values.round(_HOUR_DIGITS)
    return np.floor(column.values) if column.kind == "date" else column.values


def _to_number(kind: str, text: str) -> float:
    """Convert text to a column's scale: days since 1970, hours, or a plain number."""
    if kind == "date":
        return (date.fromisoformat(text) - date(1970, 1, 1)).days
    if kind == "time" and ":" in text:
        clock = time.fromisoformat(text)
        return float(np.round(clock.hour + clock.minute / 60 + clock.second / 3600, _HOUR_DIGITS))
    return float(text)


def _checked_number(column: Column, text: str, asker: str) -> float:
    """Convert a test's text to the column's scale, or raise an InputError."""
    try:
        value = _to_number(column.kind, text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f'{asker} on column "{column.name}" has "{text}", which is not a {column.kind}.',
            f'write it like {_EXAMPLES[column.kind]}, or list "" for a missing value.',
            column.name,
        )
    return value
