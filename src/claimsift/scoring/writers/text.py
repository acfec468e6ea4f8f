"""Write CSV that a spreadsheet decodes correctly, and in which no cell runs as a formula."""

import codecs
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter

from claimsift.reading.files.quoting import BREAKS, FORMULA, INNER_FORMULA

_ROWS_AT_ONCE = 10_000
# Cells such as "-", "-1,200.50" or "+5%", which begin like a formula but are harmless.
_NUMBER_OR_LONE_SIGN = (
    r"^ *[+-](?:\p{Sc}?[.,]?\d(?:[.,'’\p{Zs}]?\d)*[.,]?(?:[eE][+-]?\d+)?\p{Zs}?[%\p{Sc}]?)? *$"
)
# A table, indexed by byte, of the first bytes of cells that may need escaping.
_MAY_START_A_FORMULA = np.isin(np.arange(256), list("'=+-@ \t\r\n\f＝".encode()))


def write_csv(batches: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    """Write the batches as UTF-8, with any text that looks like a formula made harmless."""
    with path.open("wb") as file:
        file.writelines(csv_chunks(batches, schema))


def csv_chunks(batches: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    """Yield the bytes of the CSV file that `write_csv` writes, some thousands of rows at a time."""
    names = _escape_formulas(pa.array(schema.names)).to_pylist()
    header = pa.schema(zip(names, schema.types, strict=True))
    buffer = io.BytesIO()
    # Without the mark, Excel takes UTF-8 for the local code page.
    buffer.write(codecs.BOM_UTF8)
    with CSVWriter(buffer, header) as writer:
        for table in batches:
            for batch in table.to_batches(_ROWS_AT_ONCE):
                cells = [_escape_formulas(column) for column in batch.columns]
                writer.write(pa.record_batch(cells, schema=header))
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
    yield buffer.getvalue()


def _escape_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    first_bytes, content = _raw_bytes(cells)
    # A spreadsheet that splits at semicolons, tabs or line ends may start a new cell inside a text,
    # so a formula after any of these `BREAKS` is escaped too.
    if any(mark in content for mark in BREAKS.encode()):
        cells = pc.replace_substring_regex(cells, f"([{BREAKS}])({INNER_FORMULA})", r"\1'\2")
    if not _MAY_START_A_FORMULA[first_bytes].any():
        return cells
    formula = pc.and_not(
        pc.match_substring_regex(cells, f"^{FORMULA}"),
        pc.match_substring_regex(cells, _NUMBER_OR_LONE_SIGN),
    )
    return pc.if_else(formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def _raw_bytes(cells: pa.Array) -> tuple[np.ndarray, bytes]:
    """Return the first byte of each filled cell, and the bytes of all cells together.

    Checking these is fast, and spares most columns a regular expression.
    """
    _, offsets, content = cells.buffers()
    if len(cells) == 0 or content is None:
        return np.empty(0, np.uint8), b""
    width = "int32" if cells.type == pa.string() else "int64"
    edges = np.frombuffer(offsets, width, cells.offset + len(cells) + 1)[cells.offset :]
    starts, values = edges[:-1][edges[:-1] < edges[1:]], np.frombuffer(content, np.uint8)
    return values[starts], values[edges[0] : edges[-1]].tobytes()
