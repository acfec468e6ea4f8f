"""A table as it came: every cell as text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from claimsift.claims.names import fold, loose_name
from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about how a file is written. None means: work it out."""

    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class Table:
    """`cells` holds string columns without nulls: a blank cell is "".

    `rows` gives each claim's row number as the user sees it in the file, for messages.
    """

    source: str
    cells: pa.Table
    rows: np.ndarray
    notices: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return self.cells.column_names

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column name, or None where it has no such column."""
        names = self.names
        if name in names:
            return name
        for key in (fold, loose_name):
            matches = [own for own in names if key(own) == key(name)]
            if len(matches) == 1:
                return matches[0]
        return None

    def require(self, name: str) -> str:
        """Like `find`, but an absent column is an error that names any near match."""
        found = self.find(name)
        if found is None:
            hint = nearest_hint(name, self.names)
            raise InputError(f'{self.source}: there is no column "{name}".', hint, name)
        return found
