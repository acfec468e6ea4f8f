"""CSV that a spreadsheet opens rightly and runs nothing from."""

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
_NUMBER_OR_LONE_SIGN = (
    r"^ *[+-](?:\p{Sc}?[.,]?\d(?:[.,'’\p{Zs}]?\d)*[.,]?(?:[eE][+-]?\d+)?\p{Zs}?[%\p{Sc}]?)? *$"
)
_MAY_START_A_FORMULA = np.isin(np.arange(256), list("'=+-@ \t\r\n\f＝".encode()))


def write_csv(batches: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    """Write the batches as UTF-8, with any text that looks like a formula made harmless."""
    with path.open("wb") as file:
        file.writelines(csv_chunks(batches, schema))


def csv_chunks(batches: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    """What `write_csv` writes, a batch at a time."""
    names = _defused(pa.array(schema.names)).to_pylist()
    header = pa.schema(zip(names, schema.types, strict=True))
    written = io.BytesIO()
    # Without the mark, Excel takes UTF-8 for the local code page.
    written.write(codecs.BOM_UTF8)
    with CSVWriter(written, header) as writer:
        for table in batches:
            for batch in table.to_batches(_ROWS_AT_ONCE):
                cells = [_defused(column) for column in batch.columns]
                writer.write(pa.record_batch(cells, schema=header))
                yield written.getvalue()
                written.seek(0)
                written.truncate()
    yield written.getvalue()


def _defused(cells: pa.Array) -> pa.Array:
    """The cells, with an apostrophe before any text that would run as a formula."""
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    first_bytes, content = _bytes_of(cells)
    if any(mark in content for mark in BREAKS.encode()):
        cells = pc.replace_substring_regex(cells, f"([{BREAKS}])({INNER_FORMULA})", r"\1'\2")
    if not _MAY_START_A_FORMULA[first_bytes].any():
        return cells
    formula = pc.and_not(
        pc.match_substring_regex(cells, f"^{FORMULA}"),
        pc.match_substring_regex(cells, _NUMBER_OR_LONE_SIGN),
    )
    return pc.if_else(formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def _bytes_of(cells: pa.Array) -> tuple[np.ndarray, bytes]:
    """Each cell's first byte, and all the bytes. A look at these spares most columns a pattern."""
    _, offsets, content = cells.buffers()
    if len(cells) == 0 or content is None:
        return np.empty(0, np.uint8), b""
    width = "int32" if cells.type == pa.string() else "int64"
    edges = np.frombuffer(offsets, width, cells.offset + len(cells) + 1)[cells.offset :]
    starts, values = edges[:-1][edges[:-1] < edges[1:]], np.frombuffer(content, np.uint8)
    return values[starts], values[edges[0] : edges[-1]].tobytes()
