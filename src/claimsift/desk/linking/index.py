"""The history for links, kept so that a few look-ups find all that a claim's score depends on.

`link_rows` has a row for each stored claim, under the claim's number, and for each row of the
current model's history, under a negative number. `link_values` lists the rows of each value.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from claimsift.desk.storage.bulk import as_tuples, change_among, insert_rows, rows_among
from claimsift.desk.storage.tables import link_rows, link_values, pending_loads
from claimsift.links.groups import MAX_CLAIMS_PER_VALUE, MAX_STEPS, latest_ties
from claimsift.links.history import NEVER, History, Mentions, concatenate_histories
from claimsift.links.linking import Linking
from claimsift.links.network import LinkNetwork, first_occurrences
from claimsift.scoring.linked_claims import LATEST_OF_A_VALUE

# How `link_rows.mentions` packs a row's values. This is part of the store's format.
_MENTION = np.dtype([("link", "u1"), ("value", "<u8")])
_FACTS = [("time", "<f8"), ("amount", "<i8"), ("known_from", "<f8"), ("fraud", "?")]
_FACT_NAMES = tuple(name for name, _ in _FACTS)
# One row of one value, as `read_records` returns it.
_RECORD = np.dtype([("key", "<i8"), ("number", "<i8"), ("claim", "<i8"), ("party", "<i8"), *_FACTS])
_RECORDS = sa.select(
    *link_values.c["value", "number"],
    link_rows.c.claim,
    link_values.c.party,
    *link_rows.c[_FACT_NAMES],
).join_from(link_values, link_rows, link_rows.c.number == link_values.c.number)


def signed(hashes: np.ndarray) -> list[int]:
    """Return 64-bit hashes as the integers that the tables hold."""
    return hashes.view(np.int64).tolist()


def value_keys(hashes: np.ndarray, link: int) -> np.ndarray:
    """Return the keys of a link's values. A phone and an account may be the same number."""
    return (hashes + np.uint64(link)).view(np.int64)


def _published(connection: sa.Connection, number: sa.Column[int]) -> list[Any]:
    """Return conditions that leave out the rows of loads that are still being written."""
    ranges = connection.execute(sa.select(*pending_loads.c["first_number", "last_number"]))
    return [~number.between(first, last) for first, last in ranges]


def read_rows(
    connection: sa.Connection, linking: Linking, column: sa.Column[int], keys: Sequence[int]
) -> tuple[np.ndarray, History]:
    """Return the numbers and the history of the rows whose `column` is among the keys."""
    query = link_rows.select().where(*_published(connection, link_rows.c.number))
    found = sorted(map(tuple, rows_among(connection, query, column, keys)))
    numbers, claim, ids, *facts, packed = zip(*found, strict=True) if found else [()] * 8
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // _MENTION.itemsize
    owner = np.repeat(np.arange(len(packed), dtype=np.int32), sizes)
    items = np.frombuffer(b"".join(packed), _MENTION)
    mentions = []
    for link in range(len(linking.links)):
        chosen = items["link"] == link
        mentions.append(Mentions(rows=owner[chosen], values=items["value"][chosen]))
    arrays = {
        name: np.array(values, kind) for (name, kind), values in zip(_FACTS, facts, strict=True)
    }
    hashes = np.array(claim, np.int64).view(np.uint64)
    history = History.of(pa.array(ids, pa.string()), mentions, claim=hashes, **arrays)
    return np.array(numbers, np.int64), history


def row_values(numbers: np.ndarray, history: History) -> Iterator[tuple[Any, ...]]:
    """Return the rows of `link_rows` for a history whose rows have these numbers."""
    owner = np.concatenate([mentions.rows for mentions in history.mentions])
    items = np.empty(len(owner), _MENTION)
    sizes = [len(mentions.rows) for mentions in history.mentions]
    items["link"] = np.repeat(np.arange(len(sizes)), sizes)
    items["value"] = np.concatenate([mentions.values for mentions in history.mentions])
    order = np.argsort(owner, kind="stable")
    edges = owner[order].searchsorted(np.arange(len(history) + 1)) * _MENTION.itemsize
    content = items[order].tobytes()
    packed = (content[start:end] for start, end in pairwise(edges.tolist()))
    facts = (getattr(history, name).tolist() for name in _FACT_NAMES)
    identity = numbers.tolist(), signed(history.claim), history.ids.to_pylist()
    return zip(*identity, *facts, packed, strict=True)


def value_rows(linking: Linking, numbers: np.ndarray, history: History) -> np.ndarray:
    """Return the rows of `link_values` for a history, in the order of that table's key."""
    parts = []
    for position, (link, mentions) in enumerate(zip(linking.links, history.mentions, strict=True)):
        party = history.party_of(mentions.rows, link.party).view(np.int64)
        keys = value_keys(mentions.values, position)
        parts.append(np.column_stack([keys, numbers[mentions.rows], party]))
    rows = np.concatenate(parts)
    return rows[np.lexsort((rows[:, 1], rows[:, 0]))]


def add_rows(
    connection: sa.Connection, linking: Linking, numbers: np.ndarray, history: History
) -> None:
    insert_rows(connection, link_rows, link_rows.c.keys(), row_values(numbers, history))
    values = as_tuples(value_rows(linking, numbers, history))
    insert_rows(connection, link_values, link_values.c.keys(), values)


def remove_rows(connection: sa.Connection, linking: Linking, numbers: Sequence[int]) -> None:
    held, history = read_rows(connection, linking, link_rows.c.number, numbers)
    pairs = value_rows(linking, held, history)[:, :2].tolist()
    if pairs:
        same = (link_values.c.value == sa.bindparam("key")) & (
            link_values.c.number == sa.bindparam("row")
        )
        removed = [{"key": key, "row": number} for key, number in pairs]
        connection.execute(link_values.delete().where(same), removed)
    change_among(connection, link_rows.delete(), link_rows.c.number, numbers)


def read_records(connection: sa.Connection, keys: np.ndarray) -> np.ndarray:
    """Return a record of each row that has one of the values with these keys."""
    query = _RECORDS.where(*_published(connection, link_values.c.number))
    found = rows_among(connection, query, link_values.c.value, np.unique(keys).tolist())
    return np.array(list(map(tuple, found)), _RECORD)


def _history_of_records(linking: Linking, found: list[tuple[int, np.ndarray]]) -> History:
    """Build nameless rows that have only the values that they were found by, and their parties."""
    records = np.concatenate([part for _, part in found] or [np.empty(0, _RECORD)])
    _, first, row_of_record = np.unique(records["number"], return_index=True, return_inverse=True)
    rows_by_link: list[list[np.ndarray]] = [[np.empty(0, np.intp)] for _ in linking.links]
    values_by_link: list[list[np.ndarray]] = [[np.empty(0, np.uint64)] for _ in linking.links]
    start = 0
    for link, part in found:
        rows = row_of_record[start : start + len(part)]
        start += len(part)
        rows_by_link[link].append(rows)
        values_by_link[link].append(part["key"].astype(np.uint64) - np.uint64(link))
        if (party := linking.links[link].party) is not None:
            named = part["party"] != part["claim"]
            rows_by_link[party].append(rows[named])
            values_by_link[party].append(part["party"][named].astype(np.uint64))
    mentions = []
    for link_rows_found, link_values_found in zip(rows_by_link, values_by_link, strict=True):
        rows, values = np.concatenate(link_rows_found), np.concatenate(link_values_found)
        once = np.lexsort((values, rows))
        once = once[first_occurrences(rows[once], values[once])]
        mentions.append(Mentions(rows=rows[once].astype(np.int32), values=values[once]))
    records = records[first]
    facts = {name: records[name] for name in _FACT_NAMES}
    claim = records["claim"].astype(np.uint64)
    return History.of(pa.repeat("", len(records)), mentions, claim=claim, **facts)


def _first_claims(records: np.ndarray, since: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the records of each value's first claims, and the claims that may tie a group.

    One claim past the limit shows that a value is past it. A value that was so before the time
    `since` ties nothing.
    """
    hashes = records["claim"].astype(np.uint64)
    records = records[np.lexsort((records["time"], hashes, records["key"]))]
    records = records[first_occurrences(records["key"], records["claim"])]
    records = records[np.lexsort((records["time"], records["key"]))]
    keys = records["key"]
    rank = np.arange(len(records)) - keys.searchsorted(keys)
    crowded = keys[(rank == MAX_CLAIMS_PER_VALUE) & (records["time"] < since)]
    first = records[rank <= MAX_CLAIMS_PER_VALUE]
    return first, first["claim"][~np.isin(first["key"], crowded)]


def history_around(
    connection: sa.Connection,
    linking: Linking,
    new: History,
    replaced: Sequence[int] = (),
    groups_only: bool = False,
) -> History:
    """Return the part of the history on which anything about the `new` rows could depend.

    It leaves out the rows with the numbers `replaced`, which are earlier versions of those.
    With `groups_only` it serves to name the linked claims, and not to measure them.
    """

    def whole_rows(claims: np.ndarray) -> History:
        numbers, rows = read_rows(connection, linking, link_rows.c.claim, claims.tolist())
        return rows.take(np.flatnonzero(~np.isin(numbers, replaced))) if replaced else rows

    own = known = np.unique(new.claim.view(np.int64))
    has_groups = any(link.joins_groups for link in linking.links)
    parts = [whole_rows(known)]
    reached = concatenate_histories([parts[0], new])
    since, until = reached.time.min(), reached.time[reached.time < NEVER].max(initial=-NEVER)
    asked, found = np.empty(0, np.int64), []
    for step in range(MAX_STEPS):
        near = [known[:0]]
        for position, link in enumerate(linking.links):
            wanted = np.setdiff1d(value_keys(reached.mentions[position].values, position), asked)
            is_measured = step == 0 and not (groups_only and has_groups)
            if not wanted.size or not (is_measured or link.joins_groups):
                continue
            asked = np.r_[asked, wanted]
            records = read_records(connection, wanted)
            records = records[(records["time"] <= until) & ~np.isin(records["claim"], own)]
            if link.joins_groups:
                first, tied = _first_claims(records, since)
                records = records if is_measured else first
                near.append(tied)
            found.append((position, records))
        if not (fresh := np.setdiff1d(np.concatenate(near), known)).size:
            break
        known = np.r_[known, fresh]
        parts.append(reached := whole_rows(fresh))

    def assembled() -> History:
        unread = [(link, records[~np.isin(records["claim"], known)]) for link, records in found]
        return concatenate_histories([_history_of_records(linking, unread), *parts])

    history = assembled()
    if has_groups:
        return history
    # Without groups, a claim's answer names the latest claims of its values.
    network = LinkNetwork(linking, concatenate_histories([history, new]))
    ties = latest_ties(network, np.arange(len(history), len(network.history)), LATEST_OF_A_VALUE)
    fresh = np.setdiff1d(network.claims.hashes[ties.claim].view(np.int64), known)
    known = np.r_[known, fresh]
    parts.append(whole_rows(fresh))
    return assembled()
