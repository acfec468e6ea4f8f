"""A history, indexed to tell what was known of a claim's values when that claim came in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from claimsift.links.column_values import spread
from claimsift.links.events import Events
from claimsift.links.history import NEVER, History
from claimsift.links.linking import Linking


def first_occurrences(*keys: np.ndarray) -> np.ndarray:
    """In sorted rows, a mark on each whose keys differ from those of the row before."""
    new = np.zeros(len(keys[0]), bool)
    new[:1] = True
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return new


@dataclass(frozen=True)
class DistinctClaims:
    """The claims of a history, each once, in order of their `hashes`.

    `of_row` gives each row's claim, and `row` each claim's earliest row. Of several outcomes the
    one that became known last holds, and of those the one that was met last.
    """

    hashes: np.ndarray
    of_row: np.ndarray
    row: np.ndarray
    time: np.ndarray
    fraud: np.ndarray
    known_from: np.ndarray

    def __len__(self) -> int:
        return len(self.hashes)


def distinct_claims(history: History) -> DistinctClaims:
    hashes, of_row = np.unique(history.claim, return_inverse=True)
    row = np.empty(len(hashes), np.intp)
    row[of_row] = np.arange(len(of_row))
    deciding = row.copy()
    repeated = np.flatnonzero(np.bincount(of_row)[of_row] > 1)
    known = np.where(history.known_from < NEVER, history.known_from, -NEVER)[repeated]
    for chosen, keys in (
        (row, (-history.amount[repeated], history.time[repeated])),
        (deciding, (-repeated, -known)),
    ):
        order = repeated[np.lexsort((*keys, of_row[repeated]))]
        order = order[first_occurrences(of_row[order])]
        chosen[of_row[order]] = order
    fraud, known_from = history.fraud[deciding], history.known_from[deciding]
    return DistinctClaims(hashes, of_row, row, history.time[row], fraud, known_from)


class LinkIndex:
    """One link of a history. Its `values` are numbered in the order of their hashes.

    `events` has each claim of each value once, and `claim`, `row` and `value` follow it.
    """

    def __init__(
        self, history: History, claims: DistinctClaims, link: int, party: int | None
    ) -> None:
        self._history, self._claims, self._party = history, claims, party
        self._mentions = mentions = history.mentions[link]
        self.values, value = np.unique(mentions.values, return_inverse=True)
        row = mentions.rows.astype(np.intp)
        claim, time = claims.of_row[row], history.time[row]
        if len(claims) < len(history):
            order = np.lexsort((-history.amount[row], time, claim, value))
            once = order[first_occurrences(value[order], claim[order])]
            value, row, claim, time = value[once], row[once], claim[once], time[once]
        order = np.lexsort((claim, time, value))
        self.value, self.row, self.claim = value[order], row[order], claim[order]
        self.events = self._events(slice(None), time[order])

    def _events(self, chosen: np.ndarray | slice, time: np.ndarray) -> Events:
        return Events.of(self.value[chosen], time[chosen], len(self.values))

    def of_rows(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of these rows' values, each after its row's place in `rows`."""
        owner, hashes = self._mentions.of_rows(rows)
        order = np.argsort(hashes)
        return owner[order], self.values.searchsorted(hashes[order])

    def positions(self, value: np.ndarray, claim: np.ndarray) -> np.ndarray:
        """Find the position in `events` of each pair of a value and a claim that has it."""
        pairs = self.value * len(self._claims) + self.claim
        order = np.argsort(pairs, kind="stable")
        return order[pairs[order].searchsorted(value * len(self._claims) + claim)]

    @cached_property
    def frauds(self) -> Events:
        """Frauds, at the time from which each was known."""
        return self._outcomes(self._claims.fraud[self.claim])

    @cached_property
    def honest(self) -> Events:
        return self._outcomes(~self._claims.fraud[self.claim])

    def _outcomes(self, chosen: np.ndarray) -> Events:
        known_from = np.maximum(self._claims.known_from[self.claim], self.events.time)
        return self._events(chosen & (known_from < NEVER), known_from)

    @cached_property
    def amount_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """Running sums of the amounts and of their number: whole numbers, so nothing rounds."""
        amount = self._history.amount[self.row]
        return np.r_[0, amount.cumsum()], np.r_[0, (amount > 0).cumsum()]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, Events, Events]:
        """Pairs of a value and a party: their keys, their claims, and each value's new parties."""
        keys, first, pair = np.unique(
            self._pair_keys(self.value, self.row), return_index=True, return_inverse=True
        )
        time = self.events.time
        return keys, Events.of(pair, time, len(keys) + 1), self._events(np.sort(first), time)

    def _pair_keys(self, value: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.values[value] * np.uint64(3) + self.party_of(rows)

    def party_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the hash of the party whose claim each row is."""
        return self._history.party_of(rows, self._party)

    def claims_of_party(
        self,
        value: np.ndarray,
        rows: np.ndarray,
        time: np.ndarray,
        window: float | None,
        inclusive: bool,
    ) -> np.ndarray:
        """Count each value's claims before the time that are of the same party as the row."""
        keys, events, _ = self._pairs
        wanted = self._pair_keys(value, rows)
        pair = keys.searchsorted(wanted)
        pair[keys[pair.clip(max=len(keys) - 1)] != wanted] = len(keys)
        return events.count(pair, time, window, inclusive)

    def parties(self, value: np.ndarray, time: np.ndarray, inclusive: bool) -> np.ndarray:
        """Count the parties of each value's claims before the time."""
        return self._pairs[2].count(value, time, inclusive=inclusive)


class LinkNetwork:
    """A history with an index for each link."""

    def __init__(self, linking: Linking, history: History) -> None:
        self.linking, self.history, self.claims = linking, history, distinct_claims(history)
        self.indexes = [
            LinkIndex(history, self.claims, position, link.party)
            for position, link in enumerate(linking.links)
        ]

    def time_of(self, rows: np.ndarray) -> np.ndarray:
        """When the claims of these rows came in. Nothing comes before a claim without a time."""
        time = self.claims.time[self.claims.of_row[rows]]
        return np.where(self.history.time[rows] < NEVER, time, -NEVER)

    @cached_property
    def _rows_by_claim(self) -> tuple[np.ndarray, np.ndarray]:
        of_row = self.claims.of_row
        return np.argsort(of_row, kind="stable"), np.r_[0, np.bincount(of_row).cumsum()]

    def rows_of(self, claims: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every row of these claims, each after its claim's place in `claims`."""
        order, starts = self._rows_by_claim
        owner, at = spread(starts[claims], starts[claims + 1])
        return owner, order[at]

    def rows_so_far(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows with their claims' other rows that are no later, each after its place."""
        if len(self.claims) == len(self.history):
            return np.arange(len(rows)), rows
        owner, others = self.rows_of(self.claims.of_row[rows])
        so_far = self.history.time[others] <= self.history.time[rows[owner]]
        return owner[so_far], others[so_far]

    def known_fraud(self, claims: np.ndarray, time: np.ndarray) -> np.ndarray:
        return self.claims.fraud[claims] & (self.claims.known_from[claims] < time)
