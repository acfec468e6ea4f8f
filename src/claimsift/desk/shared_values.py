"""The values, such as a phone, that tie claims into groups, and the claims that have them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa

from claimsift.dataset.checks.parties import CONTACT_WORDS
from claimsift.desk.linking.index import read_records, read_rows, value_keys
from claimsift.desk.storage.tables import link_rows
from claimsift.links.groups import MAX_CLAIMS_PER_VALUE, MAX_STEPS
from claimsift.links.history import History
from claimsift.links.linking import Linking
from claimsift.reading.parsing.name_words import has_word


@dataclass(slots=True)
class Holders:
    """The rows that have one value, each with its time. `claims` has their claims' hashes."""

    times: dict[int, float] = field(default_factory=dict)
    claims: set[int] = field(default_factory=set)

    @property
    def is_crowded(self) -> bool:
        """Whether each of these claims has too many others beside it for the value to tie them."""
        return len(self.claims) - 1 > MAX_CLAIMS_PER_VALUE

    @property
    def stored(self) -> list[int]:
        """The numbers of the stored claims, without the rows of the model's own history."""
        return [number for number in self.times if number > 0]


def group_links(linking: Linking) -> list[int]:
    """Return the positions of the links that join groups."""
    return [position for position, link in enumerate(linking.links) if link.joins_groups]


def personal_links(linking: Linking) -> list[int]:
    """Return the positions of the links over which one fraud casts doubt on other claims.

    In a small book even a garage has few claims and joins groups. Its customers are strangers to
    each other all the same, so a link whose values usually recur counts only if it names a person.
    """
    recurring = {item.link for item in linking.inputs if item.measure == "value"}
    return [
        position
        for position in group_links(linking)
        if position not in recurring
        or position == linking.policyholder
        or has_word(linking.links[position].name, CONTACT_WORDS)
    ]


def values_in(history: History, links: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the key of each value of these links."""
    rows, keys = [np.empty(0, np.intp)], [np.empty(0, np.int64)]
    for position in links:
        rows.append(history.mentions[position].rows)
        keys.append(value_keys(history.mentions[position].values, position))
    return np.concatenate(rows), np.concatenate(keys)


def values_of(
    connection: sa.Connection, linking: Linking, numbers: Iterable[int], links: Sequence[int]
) -> dict[int, list[int]]:
    """Return the keys of the values that each of these rows has in these links."""
    held, history = read_rows(connection, linking, link_rows.c.number, list(numbers))
    rows, keys = values_in(history, links)
    values = defaultdict(list)
    for number, key in zip(held[rows].tolist(), keys.tolist(), strict=True):
        values[number].append(key)
    return values


def holders_of(connection: sa.Connection, keys: Iterable[int]) -> dict[int, Holders]:
    """Return the holders of each of these values that any row has."""
    holders: dict[int, Holders] = defaultdict(Holders)
    records = read_records(connection, np.fromiter(keys, np.int64))
    for key, number, claim, time in records[["key", "number", "claim", "time"]].tolist():
        holders[key].times[number] = time
        holders[key].claims.add(claim)
    return holders


def claims_that_would_see(
    connection: sa.Connection, linking: Linking, arrived: Sequence[History]
) -> list[int]:
    """Return the stored claims that are in a group with an arrival and are dated no earlier."""
    links = group_links(linking)
    frontier: dict[int, float] = {}
    for history in arrived:
        rows, keys = values_in(history, links)
        for key, time in zip(keys.tolist(), history.time[rows].tolist(), strict=True):
            frontier[key] = min(time, frontier.get(key, time))
    # For each row that was reached, the time of the earliest arrival that reaches it.
    earliest: dict[int, float] = {}
    seeing = set()
    for _ in range(MAX_STEPS):
        reached = set()
        for key, holders in holders_of(connection, frontier).items():
            for number, time in () if holders.is_crowded else holders.times.items():
                if frontier[key] < earliest.get(number, np.inf):
                    earliest[number] = frontier[key]
                    reached.add(number)
                if number > 0 and time >= frontier[key]:
                    seeing.add(number)
        frontier = {}
        for number, keys_of_row in values_of(connection, linking, reached, links).items():
            for key in keys_of_row:
                frontier[key] = min(earliest[number], frontier.get(key, np.inf))
    return sorted(seeing)
