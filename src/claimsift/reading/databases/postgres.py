"""A PostgreSQL query read through COPY, which makes no Python object for each cell."""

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

from claimsift.reading.cells.layout import Block

_BLOCK_BYTES = 4_000_000
_BLOCK_ROWS = 20_000
_END = re.compile(r""";\s*(?:--[^\n'"]*\s*)*+\Z""")
_SETTINGS = ("DateStyle = ISO", "extra_float_digits = 3", "bytea_output = hex")

# What makes a type's text the same as that of a frame's value.
_CASTS = {
    "bool": "{}::text",
    "float4": "nullif({}, 'NaN')",
    "float8": "nullif({}, 'NaN')",
    "interval": "extract(epoch FROM {})::float8 / 86400",
    "money": "{}::numeric",
}
_DATES = ("date", "timestamp", "timestamptz")
_NATIVE = {*_CASTS, *_DATES, "int2", "int4", "int8", "numeric", "time"}
_DATE_SPELLINGS = {
    "^infinity$": "9999-12-31",
    "^-infinity$": "0001-01-01",
    " 00:00:00$": "",
    r"(:.*[+-]\d\d)$": r"\1:00",
}


class CopiedRows:
    """The `header` of a query, and its `blocks`."""

    def __init__(self, connection: Any, query: str) -> None:
        self._connection: psycopg.Connection = connection
        self._query = _END.sub("", query)
        with self._loss_reported():
            for each in _SETTINGS:
                self._connection.execute(f"SET LOCAL {each}")
            # This runs nothing, and the server accepts only one statement that reads.
            with self._connection.cursor("claims") as cursor:
                columns = cursor.execute(self._query).description or []
        self.header = [column.name for column in columns]
        known = (types.get(column.type_code) for column in columns)
        # An array's code finds the type of its elements.
        self._kinds = [
            kind.name if kind and kind.oid == column.type_code else ""
            for kind, column in zip(known, columns, strict=True)
        ]

    @contextmanager
    def _loss_reported(self) -> Iterator[None]:
        try:
            yield
        except psycopg.OperationalError as error:
            if self._connection.broken or (error.sqlstate or "08").startswith(("08", "57P")):
                raise ConnectionError(str(error)) from None
            raise

    def blocks(self, names: Sequence[str]) -> Generator[Block]:
        aliases = [f"c{place}" for place in range(len(names))]
        casts = (_CASTS.get(k, "{}").format(a) for k, a in zip(self._kinds, aliases, strict=True))
        select = f"SELECT {', '.join(casts)} FROM ({self._query}\n) AS rows ({', '.join(aliases)})"
        statement = f"COPY ({select}) TO STDOUT (FORMAT csv, ENCODING 'UTF8')"
        first, count, text = 1, 0, bytearray()
        with self._loss_reported(), self._connection.cursor().copy(statement) as copy:
            while row := copy.read():
                text += row
                count += 1
                if count == _BLOCK_ROWS or len(text) > _BLOCK_BYTES:
                    yield self._block(names, text, np.arange(first, first + count))
                    first, count, text = first + count, 0, bytearray()
        if count:
            yield self._block(names, text, np.arange(first, first + count))

    def _block(self, names: Sequence[str], text: bytearray, rows: np.ndarray) -> Block:
        cells = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        kinds = dict(zip(names, self._kinds, strict=True))
        columns = [_dates(cells[n]) if kinds[n] in _DATES else cells[n] for n in names]
        native = {name: frozenset[str]() for name in names if kinds[name] in _NATIVE}
        return Block(pa.table(columns, list(names)), rows, native=native)


def _dates(texts: pa.ChunkedArray) -> pa.Array:
    """Dates as a frame's are written. The infinite ones become placeholders, which are blank."""
    encoded = pc.dictionary_encode(texts.combine_chunks())
    distinct = encoded.dictionary
    for pattern, spelling in _DATE_SPELLINGS.items():
        distinct = pc.replace_substring_regex(distinct, pattern, spelling)
    return distinct.take(encoded.indices)
