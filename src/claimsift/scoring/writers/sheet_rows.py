"""Fast writing of a sheet's rows as SpreadsheetML, the XML inside a workbook.

XlsxWriter writes everything else. It takes one cell at a time, which would be most of the time
spent on a worklist, so the rows are built here a column at a time.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.progress import stage
from claimsift.scoring.writers.cells import SheetColumn

_ROWS_AT_ONCE = 2000
# What XML cannot hold is written as _xHHHH_, and so is the start of text that looks like that.
_UNWRITABLE = "[\\x00-\\x08\\x0b-\\x1f\ufffe\uffff]"
_CODE = "x[0-9a-fA-F]{4}"
# Matches the two blank rows below the header, whose cells show the styles to use.
_SAMPLE_ROWS = re.compile(r'<row r="2".*</row>')


def _concatenate(*parts: Any) -> pa.Array:
    """Join strings and arrays of strings element by element. A null in any gives a null."""
    return pc.binary_join_element_wise(*parts, "")


def _encode_unwritable(text: str | None) -> str | None:
    """Replace the characters that XML cannot hold by their _xHHHH_ codes."""
    return text and re.sub(
        f"{_UNWRITABLE}|_(?={_CODE})", lambda match: f"_x{ord(match[0]):04X}_", text
    )


def _escape_xml(texts: pa.Array) -> pa.Array:
    """Escape texts for use as the content of an XML element."""
    if pc.any(pc.match_substring_regex(texts, f"{_UNWRITABLE}|_{_CODE}")).as_py():
        texts = pa.array(map(_encode_unwritable, texts.to_pylist()), pa.string())
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        texts = pc.replace_substring(texts, sign, entity)
    return texts


def _cell_endings(values: pa.ChunkedArray) -> pa.Array:
    """Return each cell's XML from the end of its style attribute on, or null for a blank."""
    cells = values.combine_chunks()
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, '" t="b"><v>1</v></c>', '" t="b"><v>0</v></c>')
    texts = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        return _concatenate('"><v>', texts, "</v></c>")
    start = '" t="inlineStr"><is><t xml:space="preserve">'
    return _concatenate(start, _escape_xml(texts), "</t></is></c>")


def _rows_xml(
    columns: Sequence[SheetColumn], samples: list[tuple[str, str]], tinted: pa.Array, first: int
) -> bytes:
    """Return the XML of `len(tinted)` rows of the columns, starting at index `first`.

    `samples` has each column's letters and style number: first for a plain row, then for a tinted
    row.
    """
    rows = slice(first, first + len(tinted))
    # A sheet counts its rows from 1, and the first is the header.
    number = pa.array(np.arange(rows.start, rows.stop) + 2).cast(pa.string())
    blank, cells = pc.if_else(tinted, '"/>', pa.scalar(None, pa.string())), []
    for position, column in enumerate(columns):
        (letters, plain), (_, tint) = samples[position], samples[len(columns) + position]
        stored = [_cell_endings(values[rows]) for values in (column.words, column.values) if values]
        style = pc.if_else(tinted, tint, plain)
        cell = _concatenate(f'<c r="{letters}', number, '" s="', style, pc.coalesce(*stored, blank))
        cells.append(cell.fill_null(""))
    return "".join(_concatenate('<row r="', number, '">', *cells, "</row>").to_pylist()).encode()


def filled_sheet(
    outline: bytes, columns: Sequence[SheetColumn], tinted: pa.ChunkedArray
) -> Iterator[bytes]:
    """Yield a sheet's XML, with the columns' values in place of the sample rows in `outline`.

    The first sample row has each column's plain style, and the second that of a `tinted` row.

    A column has its `values`, and may have `words` for the cells that stay text among numbers.
    """
    text = outline.decode()
    found = _SAMPLE_ROWS.search(text)
    assert found
    samples = re.findall(r'<c r="([A-Z]+)[23]" s="(\d+)"', found[0])
    # The last sample cell has the letters of the last column.
    extent = f'<dimension ref="A1:{samples[-1][0]}{len(tinted) + 1}"'
    yield re.sub(r'<dimension ref="[^"]*"', extent, text[: found.start()]).encode()
    starts = range(0, len(tinted), _ROWS_AT_ONCE)
    with stage("Writing the workbook", len(starts)) as advance:
        for start in starts:
            yield _rows_xml(
                columns, samples, tinted[start:][:_ROWS_AT_ONCE].combine_chunks(), start
            )
            advance()
    yield text[found.end() :].encode()
