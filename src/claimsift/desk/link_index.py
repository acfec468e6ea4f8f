"""The history for links, kept so that a few look-ups find all that a claim's score depends on.

`link_rows` has each row of the current model's history and of the stored claims. `link_blocks` has
a short record of each row under each of its values, packed into a few blocks. So the thousands of
claims of a big garage are read as 32 rows of the database, and not as thousands.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from claimsift.desk.bulk import change_among, insert_rows, rows_among
from claimsift.desk.tables import link_blocks, link_rows
from claimsift.features.links.groups import MOST_CLAIMS_OF_A_VALUE, MOST_STEPS, latest_ties
from claimsift.features.links.history import NEVER, History, Mentions, joined_history
from claimsift.features.links.linking import Linking
from claimsift.features.links.network import Network, distinct_claims, firsts
from claimsift.scoring.linked_claims import LATEST_OF_A_VALUE

# These are the store's format. A record has its claim's outcome, and its row's party.
_FACTS = np.dtype([("time", "<f8"), ("amount", "<i8"), ("known_from", "<f8"), ("fraud", "?")])
_RECORD = np.dtype([("claim", "<u8"), ("party", "<u8"), *_FACTS.descr])
_MENTION = np.dtype([("link", "u1"), ("value", "<u8")])
_BLOCKS = 32
_FACT_NAMES = ("time", "amount", "known_from", "fraud")


def _signed(hashes: np.ndarray) -> list[int]:
    return hashes.view(np.int64).tolist()


def _pieces(packed: np.ndarray, edges: np.ndarray) -> list[bytes]:
    content = packed.tobytes()
    return [content[start:end] for start, end in pairwise((edges * packed.itemsize).tolist())]


def _unpacked(pieces: Sequence[bytes], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Each item's piece, and the items."""
    sizes = np.fromiter(map(len, pieces), np.intp, len(pieces)) // dtype.itemsize
    return np.repeat(np.arange(len(pieces)), sizes), np.frombuffer(b"".join(pieces), dtype)


def _history(
    ids: pa.Array, claim: np.ndarray, facts: np.ndarray, mentions: list[Mentions]
) -> History:
    return History.of(ids, mentions, claim=claim, **{name: facts[name] for name in _FACT_NAMES})


def read_rows(
    connection: sa.Connection, linking: Linking, column: sa.Column[int], keys: Sequence[int]
) -> tuple[np.ndarray, History]:
    """The numbers and the history of the rows whose `column` is among the keys.

    A stored claim's row has the claim's number, and the model's rows have negative ones.
    """
    found = sorted(map(tuple, rows_among(connection, link_rows.select(), column, keys)))
    numbers, claim, ids, facts, packed = zip(*found, strict=True) if found else [()] * 5
    owner, items = _unpacked(packed, _MENTION)
    mentions = [
        Mentions(rows=owner[chosen].astype(np.int32), values=items["value"][chosen])
        for chosen in (items["link"] == link for link in range(len(linking.links)))
    ]
    hashes = np.array(claim, np.int64).view(np.uint64)
    history = _history(pa.array(ids, pa.string()), hashes, _unpacked(facts, _FACTS)[1], mentions)
    return np.array(numbers, np.int64), history


def _insert(connection: sa.Connection, numbers: np.ndarray, history: History) -> None:
    facts = np.empty(len(history), _FACTS)
    for name in _FACT_NAMES:
        facts[name] = getattr(history, name)
    owner = np.concatenate([each.rows for each in history.mentions])
    items = np.empty(len(owner), _MENTION)
    sizes = [len(each.rows) for each in history.mentions]
    items["link"] = np.repeat(np.arange(len(sizes)), sizes)
    items["value"] = np.concatenate([each.values for each in history.mentions])
    order, edges = np.argsort(owner, kind="stable"), np.arange(len(history) + 1)
    columns = (
        *(numbers.tolist(), _signed(history.claim), history.ids.to_pylist()),
        *(_pieces(facts, edges), _pieces(items[order], owner[order].searchsorted(edges))),
    )
    insert_rows(connection, link_rows, link_rows.c.keys(), zip(*columns, strict=True))


def _keys(values: np.ndarray, link: int) -> np.ndarray:
    """A phone and an account may be the same number, so each link shifts its hashes."""
    return (values + np.uint64(link)).view(np.int64)


def _records(linking: Linking, history: History) -> tuple[np.ndarray, np.ndarray]:
    """A record for each value of each row, after the key of that value."""
    claims, keys, parts = distinct_claims(history), [], []
    for position, (link, each) in enumerate(zip(linking.links, history.mentions, strict=True)):
        rows, records = each.rows, np.empty(len(each.rows), _RECORD)
        for name in ("claim", "time", "amount"):
            records[name] = getattr(history, name)[rows]
        for name in ("known_from", "fraud"):
            records[name] = getattr(claims, name)[claims.of_row[rows]]
        records["party"] = history.party_of(rows, link.party)
        keys.append(_keys(each.values, position))
        parts.append(records)
    return np.concatenate(keys), np.concatenate(parts)


def _read_blocks(
    connection: sa.Connection, keys: np.ndarray, *conditions: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The records of these values, each after its value's key."""
    query = sa.select(link_blocks.c.value, link_blocks.c.records).where(*conditions)
    found = rows_among(connection, query, link_blocks.c.value, np.unique(keys).tolist())
    owner, records = _unpacked([row[1] for row in found], _RECORD)
    return np.array([row[0] for row in found], np.int64)[owner], records


def _block_of(claim: np.ndarray) -> np.ndarray:
    return (claim % np.uint64(_BLOCKS)).astype(np.int64)


def _rewrite_blocks(
    connection: sa.Connection, linking: Linking, before: History, after: History
) -> None:
    """`before` and `after` have all the rows of the claims that change."""
    keys, records = _records(linking, after)
    changing = np.r_[before.claim, after.claim]
    chosen = link_blocks.c.block.in_(np.unique(_block_of(changing)).tolist())
    held_keys, held = _read_blocks(connection, np.r_[_records(linking, before)[0], keys], chosen)
    emptied = np.unique(held_keys).tolist()
    change_among(connection, link_blocks.delete().where(chosen), link_blocks.c.value, emptied)
    kept = ~np.isin(held["claim"], changing)
    keys, records = np.r_[held_keys[kept], keys], np.concatenate([held[kept], records])
    blocks = _block_of(records["claim"])
    order = np.lexsort((blocks, keys))
    starts = np.flatnonzero(firsts(keys[order], blocks[order]))
    pieces = _pieces(records[order], np.r_[starts, len(order)])
    rows = zip(keys[order[starts]].tolist(), blocks[order[starts]].tolist(), pieces, strict=True)
    insert_rows(connection, link_blocks, link_blocks.c.keys(), rows)


def put_rows(
    connection: sa.Connection,
    linking: Linking,
    numbers: np.ndarray,
    history: History,
    removed: Sequence[int] = (),
) -> None:
    """Add rows under their numbers, and take out those with the numbers `removed`."""
    going = read_rows(connection, linking, link_rows.c.number, removed)[1]
    changing = _signed(np.unique(np.r_[going.claim, history.claim]))
    held, before = read_rows(connection, linking, link_rows.c.claim, changing)
    staying = before.take(np.flatnonzero(~np.isin(held, removed)))
    change_among(connection, link_rows.delete(), link_rows.c.number, removed)
    _insert(connection, numbers, history)
    _rewrite_blocks(connection, linking, before, joined_history([staying, history]))


def _of_records(linking: Linking, found: list[tuple[int, np.ndarray, np.ndarray]]) -> History:
    """Nameless rows that have only the values that they were found by, and their parties."""
    records = np.concatenate([part for _, _, part in found] or [np.empty(0, _RECORD)])
    order = np.lexsort((records["amount"], records["time"], records["claim"]))
    new = firsts(*(records[name][order] for name in ("claim", "time", "amount")))
    row = np.empty(len(order), np.int32)
    row[order] = new.cumsum() - 1
    pairs: list[list[Any]] = [[(row[:0], np.empty(0, np.uint64))] for _ in linking.links]
    start = 0
    for link, keys, part in found:
        part_rows = row[start : (start := start + len(part))]
        pairs[link].append((part_rows, keys.view(np.uint64) - np.uint64(link)))
        if (party := linking.links[link].party) is not None:
            named = part["party"] != part["claim"]
            pairs[party].append((part_rows[named], part["party"][named]))
    mentions = []
    for some in pairs:
        rows, values = map(np.concatenate, zip(*some, strict=True))
        once = np.lexsort((values, rows))
        once = once[firsts(rows[once], values[once])]
        mentions.append(Mentions(rows=rows[once], values=values[once]))
    records = records[order[new]]
    return _history(pa.repeat("", len(records)), records["claim"], records, mentions)


def _first_claims(keys: np.ndarray, records: np.ndarray, since: float) -> tuple[Any, Any]:
    """The places of each value's first claims, and the hashes of those that may tie a group.

    One claim past the limit shows that a value is past it. A value that was so before the time
    `since` ties nothing.
    """
    order = np.lexsort((records["time"], records["claim"], keys))
    order = order[firsts(keys[order], records["claim"][order])]
    order = order[np.lexsort((records["time"][order], keys[order]))]
    rank = np.arange(len(order)) - keys[order].searchsorted(keys[order])
    crowded = order[(rank == MOST_CLAIMS_OF_A_VALUE) & (records["time"][order] < since)]
    first = order[rank <= MOST_CLAIMS_OF_A_VALUE]
    return first, records["claim"][first[~np.isin(keys[first], keys[crowded])]]


def history_around(
    connection: sa.Connection,
    linking: Linking,
    new: History,
    replaced: Sequence[int] = (),
    groups_only: bool = False,
) -> History:
    """The part of the history on which anything about the `new` rows could depend.

    It leaves out the rows with the numbers `replaced`, which are earlier versions of those.
    With `groups_only` it serves to name the linked claims, and not to measure them.
    """

    def whole(claims: np.ndarray) -> History:
        numbers, rows = read_rows(connection, linking, link_rows.c.claim, _signed(claims))
        return rows.take(np.flatnonzero(~np.isin(numbers, replaced))) if replaced else rows

    known, has_groups = np.unique(new.claim), any(link.joins_groups for link in linking.links)
    parts = [whole(known)]
    reached = joined_history([parts[0], new])
    since, until = reached.time.min(), reached.time[reached.time < NEVER].max(initial=-NEVER)
    asked, found = np.empty(0, np.int64), []
    for step in range(MOST_STEPS):
        near = [known[:0]]
        for position, link in enumerate(linking.links):
            wanted = np.setdiff1d(_keys(reached.mentions[position].values, position), asked)
            is_measured = not step and not (groups_only and has_groups)
            if not wanted.size or not (is_measured or link.joins_groups):
                continue
            asked = np.r_[asked, wanted]
            keys, records = _read_blocks(connection, wanted)
            earlier = (records["time"] < until) & ~np.isin(records["claim"], new.claim)
            keys, records, chosen = keys[earlier], records[earlier], slice(None)
            if link.joins_groups:
                first, tied = _first_claims(keys, records, since)
                chosen = chosen if is_measured else first
                near.append(tied)
            found.append((position, keys[chosen], records[chosen]))
        if not (fresh := np.setdiff1d(np.concatenate(near), known)).size:
            break
        known = np.r_[known, fresh]
        parts.append(reached := whole(fresh))

    def assembled() -> History:
        rest = [(at, keys, part, ~np.isin(part["claim"], known)) for at, keys, part in found]
        short = _of_records(
            linking, [(at, keys[unread], part[unread]) for at, keys, part, unread in rest]
        )
        return joined_history([short, *parts])

    history = assembled()
    if has_groups:
        return history
    # Without groups, a claim's answer names the latest claims of its values.
    network = Network(linking, joined_history([history, new]))
    ties = latest_ties(network, np.arange(len(history), len(network.history)), LATEST_OF_A_VALUE)
    fresh = np.setdiff1d(network.claims.hashes[ties.claim], known)
    known = np.r_[known, fresh]
    parts.append(whole(fresh))
    return assembled()


def sharing_claims(connection: sa.Connection, linking: Linking, number: int) -> list[int]:
    """The numbers of the stored claims, earlier or later, that are tied to this one directly."""
    claim_row = read_rows(connection, linking, link_rows.c.number, [number])[1]
    links = [at for at, link in enumerate(linking.links) if link.joins_groups]
    wanted = [_keys(claim_row.mentions[at].values, at) for at in links]
    keys, records = _read_blocks(connection, np.concatenate([np.empty(0, np.int64), *wanted]))
    others = ~np.isin(records["claim"], claim_row.claim)
    tied = np.unique(_first_claims(keys[others], records[others], np.inf)[1])
    query = sa.select(link_rows.c.number).where(link_rows.c.number > 0)
    return sorted(row[0] for row in rows_among(connection, query, link_rows.c.claim, _signed(tied)))
