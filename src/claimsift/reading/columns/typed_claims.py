"""Claims whose cells have been read as numbers, dates and categories, ready to be scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from claimsift.findings import Finding
from claimsift.reading.cells.table import Table
from claimsift.reading.columns.column import Columns

Value = TypeVar("Value")


def renumber_rows(by_row: Mapping[int, Value], rows: list[int]) -> dict[int, Value]:
    """Keep the entries for `rows`, and key each by its row's position in `rows`."""
    return {position: by_row[row] for position, row in enumerate(rows) if row in by_row}


@dataclass(frozen=True)
class TypedClaims:
    """Claims from a file or a request, as text and as typed columns.

    Attributes:
        table: The cells as text.
        columns: The typed columns, by name.
        spellings: For claims posted as JSON, the category columns exactly as each claim spelt them.
        noticed: For claims posted as JSON, the messages about each claim, by its position.
    """

    table: Table
    columns: Columns
    spellings: Columns = field(default_factory=dict)
    noticed: Mapping[int, list[Finding]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def typed(self) -> Columns:
        """Another name for `columns`."""
        return self.columns

    def take(self, rows: np.ndarray) -> "TypedClaims":
        """Return the claims at these positions, which must be in rising order."""
        if len(rows) == len(self):
            return self
        return TypedClaims(
            replace(self.table, cells=self.table.cells.take(rows), rows=self.table.rows[rows]),
            {name: column.take(rows) for name, column in self.columns.items()},
            {name: column.take(rows) for name, column in self.spellings.items()},
            renumber_rows(self.noticed, rows.tolist()),
        )
