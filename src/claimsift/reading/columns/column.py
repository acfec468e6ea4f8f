"""Typed columns: a column's values as an array, with the type that says how they were read."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimsift.findings import Finding
from claimsift.reading.cells.names import level_key
from claimsift.reading.cells.table import Origin
from claimsift.reading.parsing.yes_no import yes_or_no

# A "code" is a category whose spellings must match exactly, "text" is free text or an identifier,
# and a "time" is a time of day.
Kind = Literal["number", "category", "date", "text", "code", "time"]
# The kinds whose values are indexes into a list of levels (distinct values).
CODED: tuple[Kind, ...] = ("category", "text", "code")


@dataclass(frozen=True)
class ColumnType:
    """A column's kind, and the conventions that training learned for its ambiguous cells.

    A model file stores this, so a new field needs a default, and a new version of the file format.

    Attributes:
        decimal: The decimal mark of a number.
        date_format: The format of a date or time.
        missing: The words that mean blank.
        units: The currencies or units that training saw.
        no_and_yes: The two spellings, if the column says only no or yes.
        last_year: The latest year that a two-digit year can mean.
        span: The first and last real date in training, in days since 1970.
        placeholders: The dates that this column uses for a blank, in days since 1970.
        origin: The join that supplied the column in training, if any.
        number_codes: Whether this is a category that held only whole numbers in training. Its cells
            are parsed as numbers.
        exact_spellings: Codes such as 0389 that training saw beside a different code of the same
            value, such as 389.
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
        """Whether `values` holds indexes into `levels`."""
        return self.kind in CODED

    @property
    def missing(self) -> np.ndarray:
        """A mask of the claims that have no value."""
        return self.values < 0 if self.coded else np.isnan(self.values)

    def key(self, text: str) -> str:
        """Return the key that `text` shares with all other spellings of the same value."""
        key = level_key(text, self.kind == "code", self.type.exact_spellings)
        if self.type.no_and_yes and (answer := yes_or_no(key)) is not None:
            return level_key(self.type.no_and_yes[answer], exact=False)
        return key

    def take(self, rows: np.ndarray | slice) -> "Column":
        """Return the column with only these rows."""
        hours = None if self.hours is None else self.hours[rows]
        return replace(self, values=self.values[rows], hours=hours)


Columns = dict[str, Column]


@dataclass(frozen=True)
class TypedColumns:
    """The typed columns of a table, by name, and what was noticed in typing them."""

    columns: Columns
    notices: tuple[Finding, ...] = ()
