"""Removing a claimant's data from every table, and recording that it was done."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from claimsift.artifact.model import ModelArtifact
from claimsift.desk.bulk import change_among, rows_among, update_each
from claimsift.desk.case_changes import Change
from claimsift.desk.claim_ids import digests, number_of
from claimsift.desk.errors import StoreDown
from claimsift.desk.link_index import put_rows, read_rows
from claimsift.desk.log import as_json
from claimsift.desk.models import model_in_use
from claimsift.desk.search import identifying_names, unindex_words, whole_values
from claimsift.desk.store import Store, write_setting
from claimsift.desk.tables import cases, claims, events, link_rows, metadata, terms, versions
from claimsift.errors import InputError, nearest_hint
from claimsift.features.link_values import SEPARATOR
from claimsift.io.arrays import strings
from claimsift.io.store_claims import fields_table, read_setting
from claimsift.io.table import Table, find_name

ERASED = "[erased]"
_VERSIONS_AT_ONCE = 20_000
# A shorter value, such as a 7, would be struck from notes in which it means something else.
_SHORTEST_STRUCK = 4


@dataclass(frozen=True)
class Claimant:
    """Whose data goes: the claims with these `ids`, and any with one of the columns' `values`."""

    ids: Sequence[str] = ()
    values: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Erased:
    """`mentions` counts other claims' notes and scores that named the claimant.

    Unless the store was `compacted`, the erased bytes may still lie in its files.
    """

    claims: int
    mentions: int
    compacted: bool


def _keys(texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    owners, keys = zip(*whole_values(texts), strict=True)
    owner, joined = np.concatenate(owners), pa.concat_arrays(keys)
    filled = np.asarray(pc.binary_length(joined)) > 0
    return owner[filled], joined.filter(filled)


def _all_versions(connection: sa.Connection, names: list[str]) -> Iterator[Table]:
    """The columns `names` of every version. A row's number is its claim's."""
    query = sa.select(versions.c.claim, versions.c.fields)
    with connection.execute(query.execution_options(yield_per=_VERSIONS_AT_ONCE)) as found:
        for rows in found.partitions():
            yield fields_table([row.fields for row in rows], names, [row.claim for row in rows])


def _sought(
    connection: sa.Connection, model: ModelArtifact, claimant: Claimant
) -> list[tuple[str, pa.Array]]:
    """Columns with the keys to look for. A link's value is sought in all of that link's columns."""
    stored, sought = read_setting(connection, "columns") or [], []
    links = model.linking.links if model.linking else ()
    for column, value in claimant.values:
        named = [link.columns for link in links if find_name(column, [link.name, *link.columns])]
        wanted = {column, *(name for columns in named for name in columns)}
        if not (names := {find_name(name, stored) for name in wanted} - {None}):
            raise InputError(f'The store has no column "{column}".', nearest_hint(column, stored))
        if not len(keys := _keys(strings([value]))[1]):
            message = (
                f'The value for "{column}" is blank or a placeholder, which many claims share.'
            )
            raise InputError(message, "give the claimant's own value, or the claims' ids.")
        sought += [(name, keys) for name in names if name]
    return sought


def _numbers(connection: sa.Connection, model: ModelArtifact, claimant: Claimant) -> list[int]:
    found = {number_of(connection, claim_id) for claim_id in claimant.ids}
    sought = _sought(connection, model, claimant)
    for table in _all_versions(connection, [*{name for name, _ in sought}]) if sought else ():
        for name, wanted in sought:
            owner, keys = _keys(table.cells[name].combine_chunks())
            found.update(table.rows[owner[np.asarray(pc.is_in(keys, wanted))]].tolist())
    return sorted(found)


def claims_of(store: Store, claimant: Claimant) -> list[str]:
    """The ids of the claims that `erase` would remove."""
    with store.reading() as connection:
        numbers = _numbers(connection, model_in_use(store, connection).model, claimant)
        return sorted(
            row.id for row in rows_among(connection, claims.select(), claims.c.number, numbers)
        )


def _own_values(connection: sa.Connection, model: ModelArtifact, numbers: list[int]) -> set[str]:
    """What identifies these claims and no other: their phone, say, but not their garage."""
    names = identifying_names(model, read_setting(connection, "columns") or [])
    held = rows_among(connection, sa.select(versions.c.fields), versions.c.claim, numbers)
    cells = fields_table([row.fields for row in held], names, range(len(held))).cells
    texts = {
        part.strip() for c in cells.columns for t in c.to_pylist() for part in t.split(SEPARATOR)
    }
    values = sorted(texts)
    owner, keys = _keys(strings(values))
    shared = np.zeros(len(values), bool)
    for table in _all_versions(connection, names) if values else ():
        for column in table.cells.filter(~np.isin(table.rows, numbers)).columns:
            others = _keys(pc.unique(column))[1]
            shared[owner[np.asarray(pc.is_in(keys, others))]] = True
    return {values[at] for at in owner.tolist() if not shared[at]}


def _striker(values: set[str]) -> Callable[[str], str]:
    """Strikes the values from a text, in any case and spacing, and phones with any prefix."""
    patterns = []
    for value in sorted(values, key=len, reverse=True):
        signs = re.sub(r"[\W_]", "", value)
        prefix = ""
        if signs.isdecimal() and len(signs) >= 9:
            prefix, signs = r"(?:[+(]?\d[\d ()]{0,8}?)?", signs[-9:]
        if len(signs) >= _SHORTEST_STRUCK:
            patterns.append(prefix + r"[\W_]{0,3}".join(map(re.escape, signs)))
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(patterns) or '(?!)'})(?!\w)", re.IGNORECASE)
    return lambda text: pattern.sub(ERASED, text)


def _strike_from_events(
    connection: sa.Connection, ids: set[str], strike: Callable[[str], str]
) -> int:
    query = sa.select(*events.c["number", "claim", "details"])
    worded = sa.or_(
        *(events.c.details.contains(f'"{name}":') for name in ("note", "fraud", "file"))
    )
    changed = {}
    for row in connection.execute(query.where(worded)).all():
        before = json.loads(row.details)
        after = before | {name: strike(before[name]) for name in ("note", "file") if name in before}
        after |= {"fraud": ERASED} if before.get("fraud") in ids else {}
        if after != before:
            changed[row.number] = {"details": as_json(after)}
            if row.claim and "note" in before:
                unindex_words(connection, row.claim, before["note"], after["note"])
    update_each(connection, events.c.number, changed)
    return len(changed)


def _strike_from_scores(connection: sa.Connection, ids: set[str]) -> int:
    """Other claims' scores name their linked claims."""
    query = sa.select(*versions.c["claim", "version", "answer"])
    query = query.where(versions.c.answer.contains('"linked_claims":'))
    changed: list[dict[str, Any]] = []
    for row in connection.execute(query.execution_options(yield_per=_VERSIONS_AT_ONCE)):
        answer = json.loads(row.answer)
        if not ids.isdisjoint(named := answer["linked_claims"].split("; ")):
            answer["linked_claims"] = "; ".join(ERASED if name in ids else name for name in named)
            changed.append(
                {"of_claim": row.claim, "at_version": row.version, "answer": as_json(answer)}
            )
    if changed:
        same = (versions.c.claim == sa.bindparam("of_claim")) & (
            versions.c.version == sa.bindparam("at_version")
        )
        connection.execute(versions.update().where(same), changed)
    return len(changed)


def _unlink(connection: sa.Connection, model: ModelArtifact, numbers: list[int]) -> None:
    """Take the claims out of the links' history, with any rows that the model brought for them."""
    if linking := model.linking:
        stored = read_rows(connection, linking, link_rows.c.number, numbers)[1]
        hashes = stored.claim.view(np.int64).tolist()
        going = read_rows(connection, linking, link_rows.c.claim, hashes)[0]
        none = np.empty(0, np.int64)
        put_rows(connection, linking, none, stored.take(none), going.tolist())


def _remove(connection: sa.Connection, numbers: list[int], keys: list[str]) -> None:
    for column in (versions.c.claim, cases.c.claim, terms.c.claim):
        change_among(connection, column.table.delete(), column, numbers)
    change_among(connection, events.update().values(details=None), events.c.claim, numbers)
    blank = {column.name: None for column in claims.c if column.nullable}
    # The digest keeps a later model's copy of the claim out of the history.
    left = zip(numbers, digests(connection, strings(keys)).tolist(), strict=True)
    update_each(connection, claims.c.number, {n: blank | {"digest": digest} for n, digest in left})


def compact(store: Store) -> bool:
    """Write the store anew, so that nothing erased stays in free space. Says if that worked."""
    try:
        with store.connected() as connection:
            if not store.address.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.exec_driver_sql("VACUUM (FULL, ANALYZE) " + ", ".join(metadata.tables))
                return True
            connection.exec_driver_sql("VACUUM")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    except StoreDown:
        return False


def erase(store: Store, claimant: Claimant, actor: str) -> Erased:
    """Remove the claimant's claims. The log keeps who did what and when, and no more."""
    with store.writing() as connection:
        change, model = (
            Change(connection, store.now(), actor),
            model_in_use(store, connection).model,
        )
        numbers = _numbers(connection, model, claimant)
        held = sorted(
            rows_among(
                connection, sa.select(*claims.c["number", "key", "id"]), claims.c.number, numbers
            )
        )
        ids = {row.id for row in held}
        values = {value for _, value in claimant.values} | _own_values(connection, model, numbers)
        write_setting(connection, "erasing", True)
        _unlink(connection, model, numbers)
        _remove(connection, numbers, [row.key for row in held])
        mentions = _strike_from_events(connection, ids, _striker(values | ids))
        mentions += _strike_from_scores(connection, ids) if ids else 0
        write_setting(connection, "erasing", None)
        for number in numbers:
            change.log("erased", number)
        if mentions or numbers:
            change.log("erased", None, claims=len(numbers), mentions=mentions)
    return Erased(len(numbers), mentions, compact(store))
