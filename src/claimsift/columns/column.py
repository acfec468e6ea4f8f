"""Typed columns: what the cells of a table mean."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimsift.findings import Finding

Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class ColumnType:
    """A column's kind, and the conventions that settle its ambiguous cells.

    A model file stores this, so a field is only ever added, with a default.
    """

    name: str
    kind: Kind
    decimal: str | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class Column:
    """One column of claims.

    A number is a float64, and a date is float64 days since 1970; NaN is missing. A category or
    text is an int32 index into `levels`; -1 is missing. `levels` has one spelling for each
    distinct `category_key`, sorted by that key, so neither row order nor letter case moves a code.
    """

    type: ColumnType
    values: np.ndarray
    levels: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.type.name

    @property
    def kind(self) -> Kind:
        return self.type.kind

    @property
    def coded(self) -> bool:
        return self.kind in ("category", "text")

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.coded else np.isnan(self.values)

    def take(self, rows: np.ndarray | slice) -> "Column":
        return replace(self, values=self.values[rows])


Columns = dict[str, Column]


@dataclass(frozen=True)
class TypedColumns:
    """The typed columns of a table, by name, and what was noticed in typing them."""

    columns: Columns
    notices: tuple[Finding, ...] = ()
