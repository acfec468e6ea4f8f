"""Find the version of a joined row that applied on each claim's date.

Rows with one key and different dates are "versions". Dates are floats that count days since 1970,
with NaN for a blank. This package reads cells only as text, so the caller supplies a `Dating`,
which parses the dates.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.reading.cells.table import ReadOptions, Table

# A tiny part of a day that is added to a claim's time in UTC. Rounding then cannot put the claim
# before a row of the same moment, and midnight is not taken for a date with no time of day.
_INSTANT = 1e-9


@dataclass(frozen=True)
class JoinedRows:
    """A joined table, with the join's settings.

    `key` names the claims' columns to match on. `as_of` names the column that dates the rows, and
    is False to ignore dates or None to detect it. `keys` numbers each row's key, with -1 for a
    blank one. `names` maps the table's other columns to their names among the claims. `summarise`
    says whether a claim gets counts and totals of its rows, and `name` begins their names.
    """

    table: Table
    key: tuple[str, ...]
    as_of: str | Literal[False] | None
    keys: np.ndarray
    names: Mapping[str, str]
    options: ReadOptions
    summarise: bool | None
    name: str


@dataclass(frozen=True)
class DatedClaims:
    """Consecutive parts of the claims, with the days since 1970 of all their rows.

    `offsets` has each time's offset from UTC in days, or NaN. Where outcomes are known,
    `differ_in_outcome` takes a mask of claims, and says whether their outcomes differ from those
    of the rest.
    """

    parts: Sequence[Table]
    days: np.ndarray | None = None
    offsets: np.ndarray | None = None
    differ_in_outcome: Callable[[np.ndarray], bool] | None = None

    def moments(self, in_utc: bool) -> np.ndarray:
        """Return the claims' days, on their written clock or in UTC."""
        if self.days is None:
            return np.full(sum(map(len, self.parts)), np.nan)
        if not in_utc or self.offsets is None:
            return self.days
        return self.days - np.nan_to_num(self.offsets - _INSTANT)


@dataclass(frozen=True)
class Versions:
    """The column that dates a table's rows, and its days. A row with no date has always applied.

    `closing` names the columns, such as valid_to, that are only filled in once a later version
    exists. `recorded` has the days on which the rows were entered. `in_utc` says that the days are
    in UTC, and not as written.

    `alone` means that the date is one fact about the thing, such as a vehicle's last test, and does
    not say when its row began to apply. A claim before that date gets a blank in that column alone,
    and still gets the row's other columns.
    """

    column: str
    days: np.ndarray
    closing: tuple[str, ...] = ()
    recorded: np.ndarray | None = None
    in_utc: bool = False
    alone: bool = False


class VersionIndex:
    """Numbers the versions of a table: the groups of rows that have one key and the same dates.

    `keys` numbers each row's key, `days` says from when it applies, and `recorded` when it was
    entered. `of_rows` gives each row's version. Versions are numbered in order of key, then day,
    then entry.
    """

    def __init__(
        self, keys: np.ndarray, days: np.ndarray, recorded: np.ndarray | None = None
    ) -> None:
        self._days, ranks = np.unique(np.where(np.isnan(days), -np.inf, days), return_inverse=True)
        self._step = len(self._days) + 1
        entered = np.full(len(keys), np.nan) if recorded is None else recorded
        entries, entry_ranks = np.unique(np.nan_to_num(entered, nan=-np.inf), return_inverse=True)
        # key * step + rank is one integer that sorts by key and then by day.
        periods, period_ranks = np.unique(keys * self._step + ranks, return_inverse=True)
        _, first_rows, self.of_rows = np.unique(
            period_ranks * len(entries) + entry_ranks, return_index=True, return_inverse=True
        )
        self._sort_keys = periods[period_ranks[first_rows]]
        self._recorded = entered[first_rows]

    def find(self, keys: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Return each claim's latest version that is not dated or recorded after it, or -1."""
        ends = claim_ends(days)
        ranks = np.searchsorted(self._days, np.where(np.isnan(ends), -np.inf, ends), "right")
        versions = np.searchsorted(self._sort_keys, keys * self._step + ranks) - 1
        # Step back past versions that were recorded after the claim, while the key stays the same.
        pending = np.arange(len(keys))
        while len(pending):
            candidates = versions[pending]
            is_match = (keys[pending] >= 0) & (candidates >= 0)
            is_match &= self._sort_keys[candidates] // self._step == keys[pending]
            versions[pending[~is_match]] = -1
            pending = pending[is_match & (self._recorded[candidates] > ends[pending])]
            versions[pending] -= 1
        return versions


def claim_ends(days: np.ndarray) -> np.ndarray:
    """Return the last moment of each claim. One with no time of day lasts all its day."""
    return np.where(days == np.floor(days), np.nextafter(days + 1, days), days)


def is_after_claim(days: np.ndarray, claim_days: np.ndarray) -> np.ndarray:
    """Mark the dates after their claims. A claim with no time of day lasts all its day."""
    return np.where(claim_days == np.floor(claim_days), np.floor(days), days) > claim_days
