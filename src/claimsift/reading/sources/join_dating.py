"""Define what a join asks of its caller: to parse dates and numbers, and to choose how to join.

Rows with one key are either versions, of which a claim gets the one that applied on its date, or
details, such as invoices, of which it gets all that were known by then.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.sources.join_details import DetailRows
from claimsift.reading.sources.join_versions import DatedClaims, JoinedRows, Versions


class Dating(Protocol):
    """Reads the dates for a join, and decides whether it is made as of each claim's date."""

    def applies_to(self, rows: JoinedRows) -> bool:
        """Return whether the table might be dated or summarised, judged without the claims."""

    def dated_claims(self, parts: Iterator[Table], options: ReadOptions) -> Iterator[DatedClaims]:
        """Yield all the parts in order, with their dates if they have any."""

    def versions(
        self, rows: JoinedRows, claim_keys: np.ndarray, claims: DatedClaims
    ) -> Versions | None:
        """Return the dates of the rows, or None to join them whatever their dates."""

    def details(
        self, rows: JoinedRows, claim_keys: np.ndarray, claims: DatedClaims
    ) -> DetailRows | None:
        """Return the parsed rows of a table of details, or None if the table is not one."""
