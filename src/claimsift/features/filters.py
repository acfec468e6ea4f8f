"""Row filters, declared as data."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat, model_validator

from claimsift.columns.column import Column, Columns
from claimsift.columns.lookup import named_column
from claimsift.errors import InputError, nearest_hint


def _as_text(value: Any) -> Any:
    """A bare 0 in TOML means the cell "0", whichever kind its column turns out to be."""
    return str(value).removesuffix(".0") if isinstance(value, int | float | date) else value


_Values = tuple[Annotated[str, BeforeValidator(_as_text)], ...]


class RowFilter(BaseModel):
    """Which claims stay, by one column. Among the values, "" stands for a missing one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    exclude: _Values = ()
    include: _Values = ()
    min: FiniteFloat | date | None = None
    max: FiniteFloat | date | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        limited = self.min is not None or self.max is not None
        if bool(self.exclude) + bool(self.include) + limited != 1:
            raise ValueError("give one of: exclude, include, or min and/or max")
        return self


def kept_rows(columns: Columns, filters: Sequence[RowFilter]) -> np.ndarray:
    """True for each claim that passes every filter."""
    kept = np.ones(len(next(iter(columns.values())).values), dtype=bool)
    for rule in filters:
        kept &= _passes(columns, rule)
        if not kept.any():
            raise InputError(
                f'The filter on "{rule.column}" leaves no claims.',
                "widen or remove it, or a filter before it.",
                rule.column,
            )
    return kept


def _passes(columns: Columns, rule: RowFilter) -> np.ndarray:
    if rule.exclude:
        return ~_holds(named_column(columns, rule.column, "A filter"), rule.exclude)
    if rule.include:
        column = named_column(columns, rule.column, "A filter")
        _refuse_unknown(column, rule.include)
        return _holds(column, rule.include)
    column = named_column(columns, rule.column, "A filter with min or max", "number", "date")
    low = -np.inf if rule.min is None else _value(column, _as_text(rule.min))
    high = np.inf if rule.max is None else _value(column, _as_text(rule.max))
    values = _comparable(column)
    return (low <= values) & (values <= high)


def _holds(column: Column, values: Sequence[str]) -> np.ndarray:
    keys = {column.key(value) for value in values}
    if column.coded:
        listed = [code for code, level in enumerate(column.levels) if column.key(level) in keys]
        found = np.isin(column.values, listed)
    else:
        found = np.isin(_comparable(column), [_value(column, key) for key in keys if key])
    return found | column.missing if "" in keys else found


def _refuse_unknown(column: Column, values: Sequence[str]) -> None:
    """A misspelt category to include would drop its claims without a word."""
    known = {"", *(column.key(level) for level in column.levels)}
    for value in values:
        if column.coded and column.key(value) not in known:
            raise InputError(
                f'A filter includes "{value}", which is not in column "{column.name}".',
                nearest_hint(value, column.levels),
                column.name,
            )


def _comparable(column: Column) -> np.ndarray:
    """A date in a filter stands for its whole day."""
    return np.floor(column.values) if column.kind == "date" else column.values


def _value(column: Column, text: str) -> float:
    dated = column.kind == "date"
    try:
        value = (date.fromisoformat(text) - date(1970, 1, 1)).days if dated else float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f'A filter on column "{column.name}" has "{text}", which is not a {column.kind}.',
            f'write it like {"2025-01-31" if dated else "1250.5"}, or list "" for a missing value.',
            column.name,
        )
    return value
