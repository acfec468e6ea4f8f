"""Row filters, declared as data. A rule's conditions are the same tests."""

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

_EXAMPLES = {"number": "1250.5", "date": "2025-01-31", "time": "16:30:00"}
# Hours are fractions, whose last bits depend on how they were summed.
_HOUR_DIGITS = 9


def _as_text(value: Any) -> Any:
    """A bare 0 in TOML means the cell "0", whichever kind its column turns out to be."""
    return str(value).removesuffix(".0") if isinstance(value, int | float | date | time) else value


def _limit(value: Any) -> float | date | time | None:
    """A limit as TOML gives it, or as text in the same form."""
    for parse in (float, date.fromisoformat, time.fromisoformat):
        try:
            limit = None if value is None else parse(str(value))
        except ValueError:
            continue
        if not isinstance(limit, float) or math.isfinite(limit):
            return limit
    raise ValueError("should be a number such as 1250.5, a date such as 2025-01-31, or a time")


_Values = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(as_list)]
_Limit = Annotated[FiniteFloat | date | time | None, BeforeValidator(_limit)]


class ValueTest(BaseModel):
    """Values to include or exclude, or limits. Among the values, "" stands for a missing one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    exclude: _Values = ()
    include: _Values = ()
    min: _Limit = None
    max: _Limit = None

    @property
    def limits(self) -> list[float | date | time]:
        return [limit for limit in (self.min, self.max) if limit is not None]

    @property
    def tests_given(self) -> int:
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
    """True for each claim that passes every filter."""
    kept = np.ones(len(next(iter(columns.values())).values), dtype=bool)
    for rule in filters:
        column = named_column(columns, rule.column, "A filter")
        # A misspelt category to include would drop its claims without a word.
        for value in absent_values(column, rule.include):
            raise InputError(
                f'A filter includes "{value}", which is not in column "{column.name}".',
                nearest_hint(value, column.levels),
                column.name,
            )
        kept &= passes_value_test(column, rule, "A filter")
        if not kept.any():
            raise InputError(
                f'The filter on "{rule.column}" leaves no claims.',
                "widen or remove it, or a filter before it.",
                rule.column,
            )
    return kept


def passes_value_test(column: Column, test: ValueTest, asker: str) -> np.ndarray:
    """True for each claim whose value passes the test. An error begins with `asker`."""
    if test.exclude:
        return ~_holds(column, test.exclude, asker)
    if test.include:
        return _holds(column, test.include, asker)
    if column.coded:
        raise InputError(
            f'{asker} with min or max: column "{column.name}" is read as {column.kind}, and must '
            "be number or date or time.",
            "list its values with include, or train with this column's kind forced.",
            column.name,
        )
    low = -np.inf if test.min is None else _value(column, _as_text(test.min), asker)
    high = np.inf if test.max is None else _value(column, _as_text(test.max), asker)
    values = _comparable(column)
    if column.kind == "time" and low > high:
        return (low <= values) | (values <= high)
    return (low <= values) & (values <= high)


def absent_values(column: Column, values: Sequence[str]) -> list[str]:
    """Those of the values that are none of the column's categories."""
    if not (column.coded and values):
        return []
    known = {"", *map(column.key, column.levels)}
    return [value for value in values if column.key(value) not in known]


def _holds(column: Column, values: Sequence[str], asker: str) -> np.ndarray:
    keys = set(map(column.key, values))
    if column.coded:
        held = [column.key(level) in keys for level in column.levels]
        return np.array([*held, "" in keys]).take(column.values)
    found = np.isin(_comparable(column), [_value(column, key, asker) for key in keys if key])
    return found | column.missing if "" in keys else found


def _comparable(column: Column) -> np.ndarray:
    """A date in a filter stands for its whole day."""
    if column.kind == "time":
        return column.values.round(_HOUR_DIGITS)
    return np.floor(column.values) if column.kind == "date" else column.values


def _parsed(kind: str, text: str) -> float:
    if kind == "date":
        return (date.fromisoformat(text) - date(1970, 1, 1)).days
    if kind == "time" and ":" in text:
        clock = time.fromisoformat(text)
        return float(np.round(clock.hour + clock.minute / 60 + clock.second / 3600, _HOUR_DIGITS))
    return float(text)


def _value(column: Column, text: str, asker: str) -> float:
    try:
        value = _parsed(column.kind, text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f'{asker} on column "{column.name}" has "{text}", which is not a {column.kind}.',
            f'write it like {_EXAMPLES[column.kind]}, or list "" for a missing value.',
            column.name,
        )
    return value
