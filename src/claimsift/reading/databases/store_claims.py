"""A desk's store as a table with a row for each claim, laid out like a filled-in worklist.

Each claim has the fields of its first version, because a later one may hold what an investigation
found. Reading changes nothing, so a store of any version is read as it is.
"""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Self

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from claimsift.errors import InputError
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.concatenation import concatenate_tables
from claimsift.reading.cells.layout import Block
from claimsift.reading.cells.names import loose_name
from claimsift.reading.cells.native import cell_text, column_text, written_cells
from claimsift.reading.cells.table import Origin, Table

_ROWS_AT_ONCE = 10_000
# The columns of a worklist, and those of the store that fill them.
_PLAN = {
    "fraud_score": "score",
    "refer": "refer",
    "audit": "audit",
    "check_probability": "check_probability",
}
# Outcome dates serve a model if nearly all frauds have one, and some were known before the last
# claim. Outcomes that were all typed in on one later day would leave a backtest nothing to learn.
_DATED, _KNOWN_IN_TIME = 0.9, 0.25
CLAIMS = sa.table(
    "claims",
    *map(sa.column, ("number", "outcome", "score", "check_probability")),
    *(sa.column(name, sa.Boolean) for name in ("refer", "audit", "investigated")),
    *(sa.column(name, sa.Date) for name in ("claim_date", "day", "outcome_date", "known_on")),
)
_VERSIONS = sa.table("versions", *map(sa.column, ("claim", "version", "fields")))
_CASES = sa.table("cases", sa.column("claim"), sa.column("status"))
_SETTINGS = sa.table("settings", sa.column("name"), sa.column("value"))


@dataclass(frozen=True)
class StoreLayout:
    """What the desk's current model calls the columns that the store fills in.

    `delay` is the model's outcome delay in days.
    """

    ids: Sequence[str]
    target: str
    positive: str
    negative: str
    outcome_date: str
    investigated: str
    time: str | None
    delay: float | None

    @classmethod
    def of_store(cls, connection: sa.Connection) -> Self | None:
        stored = read_setting(connection, "layout")
        return stored and cls(**{field.name: stored[field.name] for field in fields(cls)})

    @property
    def outcome_names(self) -> list[str]:
        return [self.target, self.outcome_date, self.investigated]


def read_setting(connection: sa.Connection, name: str) -> Any:
    value = connection.scalar(sa.select(_SETTINGS.c.value).where(_SETTINGS.c.name == name))
    return value and json.loads(value)


def _block(names: Sequence[str], columns: Sequence[Sequence[Any]], rows: np.ndarray) -> Block:
    cells, native = [], {}
    for name, values in zip(names, columns, strict=True):
        kinds = set(map(type, values)) - {type(None)}
        if kinds <= {str} or kinds in ({bool}, {date}):
            cells.append(column_text(pa.array(values), "the store", name))
        else:
            cells.append(string_array(map(cell_text, values)))
        if kinds - {str}:
            native[name] = written_cells(values) or frozenset()
    return Block(pa.table(cells, list(names)), rows, native=native)


def _columns(texts: Sequence[str], names: Sequence[str]) -> list[list[Any]]:
    claims = json.loads("[" + ",".join(texts) + "]")
    return [[claim.get(name) for claim in claims] for name in names]


def fields_table(texts: Sequence[str], names: Sequence[str], numbers: Sequence[int]) -> Table:
    """The columns `names` of stored versions. A claim that lacks one has a blank."""
    block = _block(names, _columns(texts, names), np.array(numbers))
    return Table("the store", block.cells, block.rows, native=block.native or {})


def _outcome_day(connection: sa.Connection) -> sa.ColumnClause[date]:
    """Return the column with the day on which each outcome became known."""
    names = {column["name"] for column in sa.inspect(connection).get_columns("claims")}
    return CLAIMS.c.known_on if "known_on" in names else CLAIMS.c.outcome_date


def _dates_serve(connection: sa.Connection, day: sa.ColumnClause[date]) -> bool:
    last = connection.scalar(sa.select(sa.func.max(CLAIMS.c.claim_date)))
    if last is None:
        return False
    count = sa.func.count
    counts = sa.select(count(), count(day), count().filter(day < last))
    frauds, dated, in_time = connection.execute(counts.where(CLAIMS.c.outcome == "fraud")).one()
    took_time = sa.exists().where(day > CLAIMS.c.claim_date)
    serve = frauds and dated >= _DATED * frauds and in_time >= _KNOWN_IN_TIME * frauds
    return bool(serve and connection.scalar(sa.select(took_time)))


def _outcomes_are_decided(connection: sa.Connection, day: sa.ColumnClause[date]) -> bool:
    """Whether the new claims' outcomes have dates, as a decision has and a default "No" has not."""
    counts = sa.select(sa.func.count(), sa.func.count(day))
    counts = counts.where(CLAIMS.c.day.is_not(None), CLAIMS.c.outcome.is_not(None))
    outcomes, dated = connection.execute(counts).one()
    return bool(outcomes and dated >= _DATED * outcomes)


class StoredClaims:
    """The stored claims that meet a condition on `CLAIMS`, in the order of their arrival.

    `implied` has the settings that say which column is what, so that no user need give them.
    """

    def __init__(self, connection: sa.Connection, layout: StoreLayout, where: Any = True) -> None:
        self._connection, self._layout, self._where = connection, layout, where
        self._day = _outcome_day(connection)
        self._planned = bool(
            connection.scalar(sa.select(sa.exists().where(CLAIMS.c.refer.is_not(None))))
        )
        filled = {loose_name(name) for name in layout.outcome_names}
        stored = read_setting(connection, "columns") or []
        self._fields = [name for name in stored if loose_name(name) not in filled]
        results = set(map(loose_name, _PLAN))
        self.header = [name + " (input)" * (loose_name(name) in results) for name in self._fields]
        self.header += [*layout.outcome_names, *(_PLAN if self._planned else ())]
        self.implied: dict[str, Any] = {
            "id": tuple(layout.ids),
            "time": layout.time if layout.time in self._fields else None,
            "investigated": layout.investigated,
            "drop": (layout.outcome_date, layout.investigated),
            "target": layout.target,
            "positive": layout.positive,
            "origins": {
                name: Origin(**{**origin, "flags": tuple(origin["flags"])})
                for name, origin in (read_setting(connection, "joined_columns") or {}).items()
                if name in self._fields
            },
        }
        if _dates_serve(connection, self._day):
            self.implied["outcome_date"] = layout.outcome_date
        elif layout.delay is not None:
            self.implied["outcome_delay"] = f"{layout.delay:.0f}d"
        else:
            self.implied["decided"] = _outcomes_are_decided(connection, self._day)

    def table(self) -> Table:
        """All the claims, of which there is at least one."""
        return concatenate_tables(
            [
                Table("the store", b.cells, b.rows, native=b.native or {}, implied=self.implied)
                for b in self.blocks(self.header)
            ]
        )

    def blocks(self, names: Sequence[str]) -> Generator[Block]:
        claim, layout = CLAIMS.c, self._layout
        first = (_VERSIONS.c.claim == claim.number) & (_VERSIONS.c.version == 1)
        query = (
            sa.select(claim.number, _VERSIONS.c.fields, claim.outcome, self._day)
            .add_columns(claim.investigated, _CASES.c.status, *claim[tuple(_PLAN.values())])
            .select_from(CLAIMS.join(_VERSIONS, first))
            .outerjoin(_CASES, _CASES.c.claim == claim.number)
            .where(self._where)
            .order_by(claim.number)
            .execution_options(yield_per=_ROWS_AT_ONCE)
        )
        spelt = {"fraud": layout.positive, "honest": layout.negative}
        with self._connection.execute(query) as result:
            for rows in result.partitions():
                numbers, texts, outcomes, days, checked, cases, *plan = zip(*rows, strict=True)
                target = [spelt.get(outcome) for outcome in outcomes]
                dates = [day if word else None for word, day in zip(target, days, strict=True)]
                # An open case is a check whose outcome is still to come.
                investigated = [
                    "Yes" if done or status == "open" else "No"
                    for done, status in zip(checked, cases, strict=True)
                ]
                columns = [*_columns(texts, self._fields), target, dates, investigated]
                yield _block(names, [*columns, *plan * self._planned], np.array(numbers))


def stored_claims(connection: sa.Connection, name: str) -> StoredClaims:
    """All the claims of the store that messages call `name`."""
    layout = StoreLayout.of_store(connection)
    stored = sa.exists().where(_VERSIONS.c.claim == CLAIMS.c.number)
    if layout is None or not connection.scalar(sa.select(stored)):
        raise InputError(
            f"The store {name} has no claims yet.", "add some with claimsift desk load."
        )
    return StoredClaims(connection, layout)
