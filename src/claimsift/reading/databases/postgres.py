"""Read a PostgreSQL query through COPY, which makes no Python object for each cell."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.postgres import types
from pyarrow import csv

from claimsift.reading.cells.distinct import dictionary_encode
from claimsift.reading.cells.layout import Block

# A block of rows ends when it reaches either of these sizes.
_BLOCK_BYTES = 4_000_000
_BLOCK_ROWS = 20_000
# A final semicolon and any comments after it, which a subquery may not have.
_TRAILING_SEMICOLON = re.compile(r""";\s*(?:--[^\n'"]*\s*)*+\Z""")
# Session settings that fix how PostgreSQL writes dates, floats and bytes as text.
_SETTINGS = ("DateStyle = ISO", "extra_float_digits = 3", "bytea_output = hex")

# SQL expressions that make a type's text the same as that of the value in a data frame.
_CASTS = {
    "bool": "{}::text",
    "float4": "nullif({}, 'NaN')",
    "float8": "nullif({}, 'NaN')",
    "interval": "extract(epoch FROM {})::float8 / 86400",
    "money": "{}::numeric",
}
_DATES = ("date", "timestamp", "timestamptz")
# The types of numbers, dates and booleans, to which no decimal mark or date format applies.
_NATIVE = {*_CASTS, *_DATES, "int2", "int4", "int8", "numeric", "time"}
# Patterns and their replacements. The last adds minutes to an offset such as +01.
_DATE_SPELLINGS = {
    "^infinity$": "9999-12-31",
    "^-infinity$": "0001-01-01",
    " 00:00:00$": "",
    r"(:.*[+-]\d\d)$": r"\1:00",
}


class CopiedRows:
    """The result of a query on a psycopg connection. `header` has its column names."""

    def __init__(self, connection: Any, query: str) -> None:
        self._connection: psycopg.Connection = connection
        self._query = _TRAILING_SEMICOLON.sub("", query)
        with self._loss_reported():
            for setting in _SETTINGS:
                self._connection.execute(f"SET LOCAL {setting}")
            # A named cursor is only declared, so this gets the columns without running the query.
            # The server accepts nothing but a single statement that reads.
            with self._connection.cursor("claims") as cursor:
                columns = cursor.execute(self._query).description or []
        self.header = [column.name for column in columns]
        known = (types.get(column.type_code) for column in columns)
        # psycopg looks up an array's code as the type of its elements. Comparing the oids leaves an
        # array without a type name, so that it stays text.
        self._type_names = [
            column_type.name if column_type and column_type.oid == column.type_code else ""
            for column_type, column in zip(known, columns, strict=True)
        ]

    @contextmanager
    def _loss_reported(self) -> Iterator[None]:
        """Raise `ConnectionError` for a lost connection (SQLSTATE 08) or a shutdown (57P)."""
        try:
            yield
        except psycopg.OperationalError as error:
            if self._connection.broken or (error.sqlstate or "08").startswith(("08", "57P")):
                raise ConnectionError(str(error)) from None
            raise

    def blocks(self, names: Sequence[str]) -> Generator[Block]:
        """Run the query and yield its rows in blocks, with the columns called `names`."""
        aliases = [f"c{position}" for position in range(len(names))]
        templates = (_CASTS.get(type_name, "{}") for type_name in self._type_names)
        casts = map(str.format, templates, aliases)
        select = f"SELECT {', '.join(casts)} FROM ({self._query}\n) AS rows ({', '.join(aliases)})"
        statement = f"COPY ({select}) TO STDOUT (FORMAT csv, ENCODING 'UTF8')"
        first_row, count, text = 1, 0, bytearray()
        with self._loss_reported(), self._connection.cursor().copy(statement) as copy:
            while row := copy.read():
                text += row
                count += 1
                if count == _BLOCK_ROWS or len(text) > _BLOCK_BYTES:
                    yield self._block(names, text, np.arange(first_row, first_row + count))
                    first_row, count, text = first_row + count, 0, bytearray()
        if count:
            yield self._block(names, text, np.arange(first_row, first_row + count))

    def _block(self, names: Sequence[str], text: bytearray, rows: np.ndarray) -> Block:
        """Parse the CSV that COPY sent for the rows with these numbers."""
        cells = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        types_by_name = dict(zip(names, self._type_names, strict=True))
        columns = [
            _respell_dates(cells[name]) if type_name in _DATES else cells[name]
            for name, type_name in types_by_name.items()
        ]
        native = {name: frozenset[str]() for name in names if types_by_name[name] in _NATIVE}
        return Block(pa.table(columns, list(names)), rows, native=native)


def _respell_dates(texts: pa.ChunkedArray) -> pa.Array:
    """Respell dates as a data frame's are.

    Infinite ones become placeholders, which read as blank.
    """
    distinct, codes = dictionary_encode(texts)
    for pattern, spelling in _DATE_SPELLINGS.items():
        distinct = pc.replace_substring_regex(distinct, pattern, spelling)
    return distinct.take(codes)
