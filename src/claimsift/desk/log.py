"""The log: each score and each action, with who and when. The database lets it only grow."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from claimsift.desk.errors import NotFound
from claimsift.desk.store import Store
from claimsift.desk.tables import claims, events, files, versions
from claimsift.desk.typed_text import is_storable
from claimsift.desk.values import Event, Page
from claimsift.scoring.writers.text import csv_chunks

# The actor of what the desk does by itself. No person's name has brackets.
DESK = "(desk)"
_EXPORTED_AT_ONCE = 2_000
_EVENTS = sa.select(events, claims.c.id).outerjoin(claims, claims.c.number == events.c.claim)
_EXPORTED = (
    *("number", "at", "actor", "action", "claim_number", "claim", "note", "details"),
    *("version", "model_sha256", "rules_sha256", "inputs", "score"),
)


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)


def append(
    connection: sa.Connection,
    at: datetime,
    actor: str,
    action: str,
    details: Mapping[str, object] | None = None,
    claim: int | None = None,
) -> None:
    """Add an event, in the transaction that does what it tells of. Blank details are left out."""
    given = {name: value for name, value in (details or {}).items() if value not in (None, "")}
    row = {"at": at, "actor": actor, "action": action, "claim": claim}
    connection.execute(events.insert(), {**row, "details": as_json(given) if given else None})


def _event(row: Any) -> Event:
    details = json.loads(row.details or "{}")
    return Event(row.number, row.at, row.actor, row.action, row.id, row.version, details)


def events_of(connection: sa.Connection, claim: int) -> list[Event]:
    query = _EVENTS.where(events.c.claim == claim).order_by(events.c.number)
    return list(map(_event, connection.execute(query)))


def log_page(
    store: Store, before: int | None = None, limit: int = 100, actor: str | None = None
) -> Page[Event]:
    """The latest events, or those before the event with the number `before`."""
    query = _EVENTS.order_by(events.c.number.desc()).limit(limit + 1)
    if before is not None:
        query = query.where(events.c.number < min(max(before, 0), 2**62))
    if actor:
        query = query.where(events.c.actor == actor if is_storable(actor) else sa.false())
    with store.reading() as connection:
        found = list(map(_event, connection.execute(query)))
    return Page(found[:limit], len(found) > limit)


def _exported(row: Any) -> tuple[object, ...]:
    details = json.loads(row.details or "{}")
    note = details.pop("note", None)
    return (
        *(row.number, row.at.isoformat(), row.actor, row.action, row.claim, row.id, note),
        *(as_json(details) if details else None, row.version, row.model, row.rules),
        *(row.fields, row.answer),
    )


def export_log(store: Store) -> Iterator[bytes]:
    """The log as it stands now, as CSV from which a spreadsheet runs nothing.

    Each chunk is read by itself, so that a slow download holds no transaction open.
    """
    with store.reading() as connection:
        last = connection.scalar(sa.select(sa.func.max(events.c.number))) or 0
    scored = (versions.c.claim == events.c.claim) & (versions.c.version == events.c.version)
    query = _EVENTS.outerjoin(versions, scored).order_by(events.c.number)
    query = query.add_columns(*versions.c["model", "rules", "fields", "answer"])
    numbers = ("number", "claim_number", "version")
    schema = pa.schema((n, pa.int64() if n in numbers else pa.string()) for n in _EXPORTED)

    def batches() -> Iterator[pa.Table]:
        for start in range(1, last + 1, _EXPORTED_AT_ONCE):
            wanted = events.c.number.between(start, min(start + _EXPORTED_AT_ONCE - 1, last))
            with store.reading() as connection:
                rows = list(map(_exported, connection.execute(query.where(wanted))))
            if rows:
                yield pa.table(list(zip(*rows, strict=True)), schema=schema)

    return csv_chunks(batches(), schema)


def kept_file(store: Store, sha256: str) -> tuple[str, bytes]:
    """The name and content of a model file that the log names, or of its rules as JSON."""
    query = sa.select(files.c.name, files.c.content).where(files.c.sha256 == sha256)
    with store.reading() as connection:
        found = connection.execute(query).first() if is_storable(sha256) else None
    if found is None:
        raise NotFound("The desk has used no model or rules with that checksum.", "see the log.")
    return found.name, found.content
