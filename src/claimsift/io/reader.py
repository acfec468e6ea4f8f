"""Read a file, a frame or JSON claims as a table of text."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias, Union

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.errors import InputError
from claimsift.io import layout, limits
from claimsift.io.arrays import matching, strings
from claimsift.io.csv_blocks import ragged_row
from claimsift.io.delimited import open_delimited
from claimsift.io.frames import FRAME, open_frame, open_parquet
from claimsift.io.layout import Sheet
from claimsift.io.margins import Skipped, claims_only, margin_notices
from claimsift.io.names import tidy
from claimsift.io.native import cell_text, written_cells
from claimsift.io.table import NamedFile, ReadOptions, Table, require_names

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """A polars DataFrame, a pyarrow Table, or any other frame that exports an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Source: TypeAlias = Union[str, os.PathLike, NamedFile, "pd.DataFrame", ArrowStream, Table]

DEFAULTS = ReadOptions()


def read_table(
    source: Source, options: ReadOptions = DEFAULTS, expect: Sequence[str] = ()
) -> Table:
    """Read every claim of `source`. The columns in `expect` help to find the header and sheet."""
    if isinstance(source, Table):
        return source
    scan = Scan(source, options, expect, streamed=False)
    parts, size = [], 0
    for part in scan:
        parts.append(part)
        size += part.cells.nbytes
        limits.check(scan.source, size, limits.TEXT_BYTES, "bytes of text")
    return scan.finish(join_tables(parts))


class Scan:
    """One pass over a source, yielding tables. Call `finish` on them once the pass has ended."""

    def __init__(
        self, source: Source, options: ReadOptions, expect: Sequence[str], streamed: bool
    ) -> None:
        self._streamed = streamed
        self._most_rows = limits.STREAMED_ROWS if streamed else limits.ROWS
        self._open = partial(_open, source, options, expect, self._most_rows)
        self.source, self._sheet = self._open()
        self.in_memory = self._sheet.in_memory
        self._names = layout.column_names(self.source, self._sheet.header)
        named = zip(self._names, self._sheet.header, strict=True)
        self._unused = {name for name, cell in named if not tidy(cell)}
        self._skipped: Skipped = {}

    def __iter__(self) -> Iterator[Table]:
        sheet, claims = self._sheet, 0
        blocks = self._counted(sheet.blocks)
        if sheet.head is not None:
            blocks = claims_only(blocks, sheet.header, sheet.head, self._skipped, self._reread)
        for block in blocks:
            if block.ragged:
                row = min(block.ragged)
                raise ragged_row(self.source, row, block.ragged[row], len(self._names))
            if len(block.rows) and self._names:
                cells = block.cells.rename_columns(self._names)
                part = Table(self.source, cells, block.rows, native=sheet.native)
                _check_lengths(part)
                self._unused -= {n for n in self._unused if matching(cells[n], r"\S").any()}
                claims += len(part)
                yield part
        if not claims:
            raise layout.no_claims(self.source)

    def _reread(self) -> Iterator[layout.Block]:
        return self._open()[1].blocks

    def _counted(self, blocks: Iterator[layout.Block]) -> Iterator[layout.Block]:
        rows = 0
        for block in blocks:
            rows += len(block.rows)
            limits.check(self.source, rows, self._most_rows, "rows")
            if not self._streamed:
                limits.check(self.source, rows * len(self._names), limits.CELLS, "cells")
            yield block

    def finish(self, table: Table) -> Table:
        """Add the notices of the pass, and drop columns with neither a name nor a value."""
        notices = self._sheet.notices + margin_notices(self._skipped)
        return replace(table, cells=table.cells.drop_columns(list(self._unused)), notices=notices)


def join_tables(parts: Sequence[Table]) -> Table:
    cells = pa.concat_tables([part.cells for part in parts])
    return replace(parts[0], cells=cells, rows=np.concatenate([part.rows for part in parts]))


def _open(
    source: Source, options: ReadOptions, expect: Sequence[str], most_rows: int
) -> tuple[str, Sheet]:
    if not isinstance(source, str | os.PathLike):
        return FRAME, open_frame(source)
    file = source if isinstance(source, NamedFile) else NamedFile(Path(source), str(Path(source)))
    start = _first_bytes(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from claimsift.io.workbook import open_workbook

        return file.name, open_workbook(file, start.startswith(b"PK"), options, expect)
    if start.startswith(b"PAR1\x15") or (start[:4] == b"PAR1" and file.name.endswith(".parquet")):
        return file.name, open_parquet(file, most_rows)
    return file.name, open_delimited(file, options, expect)


def _first_bytes(file: NamedFile) -> bytes:
    path = file.path
    try:
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or device"
            raise InputError(f"{file} is {kind}.", "give the name of a saved file of claims.")
        with path.open("rb") as stream:
            return stream.read(64)
    except OSError as error:
        message = f"{file} could not be opened: {error.strerror}."
        raise InputError(message, "check its name and folder.") from error


def _check_lengths(table: Table) -> None:
    for name, column in zip(table.names, table.cells.columns, strict=True):
        if np.asarray(pc.binary_length(column)).max() > limits.CELL_CHARACTERS:
            long = np.asarray(pc.utf8_length(column)) > limits.CELL_CHARACTERS
            if long.any():
                raise limits.long_cell(table.source, name, int(table.rows[long.argmax()]))


def claim_name(index: int) -> str:
    """What messages call one claim of a JSON request."""
    return f"Claim {index}"


def table_from_records(records: Sequence[Mapping[str, object]], names: Sequence[str]) -> Table:
    """The columns `names` of JSON claims. Each claim has every one, as null where it is blank."""
    columns: list[list[object]] = [[] for _ in names]
    spellings: dict[tuple[str, ...], list[str]] = {}
    for row, record in enumerate(records):
        source, keys = claim_name(row), tuple(record)
        if keys not in spellings:
            limits.check(source, len(keys), limits.COLUMNS, "columns")
            spellings[keys] = require_names(source, names, keys, row)
        for name, key, column in zip(names, spellings[keys], columns, strict=True):
            value = record[key]
            if isinstance(value, list | dict):
                message = f'{source}: column "{name}" holds a list or an object.'
                raise InputError(message, "give a number, text, true, false or null.", name, row)
            if isinstance(value, str) and len(value) > limits.CELL_CHARACTERS:
                raise limits.long_cell(source, name, row, numbered=False)
            column.append(value)
    count = len(records)
    texts = strings([cell_text(value) for column in columns for value in column])
    arrays = [texts.slice(place * count, count) for place in range(len(names))]
    written = zip(names, map(written_cells, columns), strict=True)
    native = {name: cells for name, cells in written if cells is not None}
    return Table("the request", pa.table(arrays, list(names)), np.arange(count), native=native)
