"""Reading and writing many rows, at the driver's own speed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import sqlalchemy as sa

from claimsift.desk.storage.tables import metadata

_KEYS_AT_ONCE = 10_000
_ROWS_AT_ONCE = 50_000


def _converted(row: Sequence[Any], converters: list[tuple[int, Any]]) -> list[Any]:
    values = list(row)
    for position, convert in converters:
        values[position] = convert(values[position])
    return values


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    **constants: object,
) -> None:
    """Insert rows of the columns `names`, each with the same `constants`."""
    dialect, columns = connection.dialect, [table.c[name] for name in (*names, *constants)]
    # Drivers take all else as it is.
    bind = [
        column.type.dialect_impl(dialect).bind_processor(dialect)
        if isinstance(column.type, sa.Date | sa.DateTime | sa.TypeDecorator)
        else None
        for column in columns
    ]
    if converters := [(at, lru_cache(f)) for at, f in enumerate(bind[: len(names)]) if f]:
        rows = (_converted(row, converters) for row in rows)
    if constants:
        given = zip(bind[len(names) :], constants.values(), strict=True)
        same = [convert(value) if convert else value for convert, value in given]
        rows = ((*row, *same) for row in rows)
    target = f"{table.name} (" + ", ".join(f'"{column.name}"' for column in columns) + ")"
    if dialect.name == "sqlite":
        statement, rows = f"INSERT INTO {target} VALUES ({', '.join('?' * len(bind))})", iter(rows)
        driver: Any = connection.connection.driver_connection
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            driver.executemany(statement, some)
    else:
        driver = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def as_tuples(rows: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """Yield a matrix's rows as tuples, without making Python objects of all of them at once."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        yield from zip(*rows[start : start + _ROWS_AT_ONCE].T.tolist(), strict=True)


def among(
    connection: sa.Connection, column: sa.ColumnElement[Any], keys: Sequence[Any]
) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that together pick the rows whose `column` is one of the keys."""
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        some = list(keys[start : start + _KEYS_AT_ONCE])
        # The keys go as one text, since a driver is slow to bind thousands of values.
        if connection.dialect.name == "sqlite":
            listed = sa.func.json_each(json.dumps(some)).table_valued("value")
            yield column.in_(sa.select(listed.c.value))
        elif isinstance(column.type, sa.Integer):
            array = sa.literal("{" + ",".join(map(str, some)) + "}")
            # Outside a subquery, the text would be parsed again for each row.
            parsed = sa.select(sa.cast(array, sa.ARRAY(sa.BigInteger))).scalar_subquery()
            yield column == sa.any_(sa.cast(parsed, sa.ARRAY(sa.BigInteger)))
        else:
            yield column == sa.any_(sa.literal(some, sa.ARRAY(sa.Text)))


def rows_among(
    connection: sa.Connection, query: Any, column: sa.ColumnElement[Any], keys: Sequence[Any]
) -> list[Any]:
    """The query's rows whose `column` is one of the keys."""
    parts = (connection.execute(query.where(some)) for some in among(connection, column, keys))
    return [row for part in parts for row in part.all()]


def change_among(
    connection: sa.Connection, change: Any, column: sa.ColumnElement[Any], keys: Sequence[Any]
) -> None:
    """Run an UPDATE or DELETE on the rows whose `column` is one of the keys."""
    for some in among(connection, column, keys):
        connection.execute(change.where(some))


def analyse(connection: sa.Connection) -> None:
    """Until it has counted many new rows, PostgreSQL plans its queries for the old ones."""
    if connection.dialect.name == "postgresql":
        present = filter(sa.inspect(connection).has_table, metadata.tables)
        connection.exec_driver_sql("ANALYZE " + ", ".join(present))


def update_each(
    connection: sa.Connection, key: sa.Column[Any], changes: dict[Any, dict[str, Any]]
) -> None:
    """Give the row with each key its own values, all for the same columns."""
    if changes:
        rows = [{"wanted": wanted, **values} for wanted, values in changes.items()]
        connection.execute(key.table.update().where(key == sa.bindparam("wanted")), rows)
