"""Describe a table of details: a joined table with several rows for a claim, such as its invoices.

A model file stores these classes, so that scoring summarises the rows as training did.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class DetailColumn:
    """A column of a table of details, and how training read its cells.

    Attributes:
        decimal: The decimal mark of a number.
        date_format: The `strptime` format of a date.
        missing: The words that mean blank.
        units: The currencies or units that training saw.
        no_and_yes: The two spellings, if the column says only no or yes.
        last_year: The latest year that a two-digit year can mean.
    """

    name: str
    kind: Literal["number", "date", "category"]
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    no_and_yes: tuple[str, str] | None = None
    last_year: int | None = None


@dataclass(frozen=True)
class Details:
    """A table of details. Its `name` begins the names of its summaries.

    A row is known once all of its `dates` have passed. With no `dates`, every row is known.
    `aligned` names the columns whose cell lists one value for each of the claim's rows, all in the
    same order, so that a party's name stays with the right birth date. `renamed` pairs each column
    whose name the claims already had with its new name.
    """

    name: str
    dates: tuple[DetailColumn, ...] = ()
    aligned: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()

    def own_name(self, name: str) -> str:
        """Return what the table itself calls a column that it gave the claims."""
        return next((own for own, new in self.renamed if new == name), name)


@dataclass(frozen=True)
class Summary:
    """One number that is computed from a claim's rows.

    A "count" with a `column` counts only the rows that have the category `value` in it.

    >>> Summary("count", DetailColumn("role", "category"), "witness").column_name("parties")
    'parties with role witness'
    """

    measure: Literal["count", "total", "largest"]
    column: DetailColumn | None = None
    value: str | None = None

    def column_name(self, table: str) -> str:
        """Return the name of the claims' column that holds this summary of the named table."""
        if self.column is None:
            return f"{table} count"
        if self.measure == "count":
            return f"{table} with {self.column.name} {self.value}"
        return f"{table} {self.measure} {self.column.name}"
