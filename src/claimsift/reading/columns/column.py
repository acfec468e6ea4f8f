"""Typed columns: what the cells of a table mean."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimsift.findings import Finding
from claimsift.reading.cells.names import level_key
from claimsift.reading.cells.table import Origin
from claimsift.reading.parsing.yes_no import yes_or_no

Kind = Literal["number", "category", "date", "text", "code", "time"]
CODED: tuple[Kind, ...] = ("category", "text", "code")


@dataclass(frozen=True)
class ColumnType:
    """A column's kind, and the conventions that settle its ambiguous cells.

    `missing` has the words that mean blank, `units` the units that training saw, and `no_and_yes`
    the spellings of a column that says only no or yes. Dates have the latest year that two digits
    can mean, the `span` of the real ones in training, and any `placeholders` of their own.
    `origin` is the join that gave the column in training. A category of `number_codes` held only
    whole numbers in training, and its cells are read as numbers are. `exact_spellings` are codes
    such as 0389 that training saw beside a different code of the same value, such as 389.

    A model file stores this, so a new field needs a default and raises the format.
    """

    name: str
    kind: Kind
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    no_and_yes: tuple[str, str] | None = None
    last_year: int | None = None
    span: tuple[float, float] | None = None
    placeholders: tuple[float, ...] = ()
    origin: Origin | None = None
    number_codes: bool = False
    exact_spellings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One column of claims.

    A number is a float64, a date is float64 days since 1970, and a time is hours since midnight;
    NaN is missing. A category, code or text is an int32 index into `levels`; -1 is missing.
    `levels` has one spelling for each distinct `key`, sorted by that key, so neither row order nor
    letter case moves an index. Dates that were read from cells have their local times in `hours`.
    """

    type: ColumnType
    values: np.ndarray
    levels: tuple[str, ...] = ()
    hours: np.ndarray | None = None

    @property
    def name(self) -> str:
        return self.type.name

    @property
    def kind(self) -> Kind:
        return self.type.kind

    @property
    def coded(self) -> bool:
        return self.kind in CODED

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.coded else np.isnan(self.values)

    def key(self, text: str) -> str:
        """The key that all spellings of one of this column's values share."""
        key = level_key(text, self.kind == "code", self.type.exact_spellings)
        if self.type.no_and_yes and (answer := yes_or_no(key)) is not None:
            return level_key(self.type.no_and_yes[answer], exact=False)
        return key

    def take(self, rows: np.ndarray | slice) -> "Column":
        hours = None if self.hours is None else self.hours[rows]
        return replace(self, values=self.values[rows], hours=hours)


Columns = dict[str, Column]


@dataclass(frozen=True)
class TypedColumns:
    """The typed columns of a table, by name, and what was noticed in typing them."""

    columns: Columns
    notices: tuple[Finding, ...] = ()
