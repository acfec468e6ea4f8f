"""A sheet's rows as SpreadsheetML, made a column at a time.

XlsxWriter writes all else. It takes one cell at a time, which would be most of a worklist's time.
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
_SPECIMENS = re.compile(r'<row r="2".*</row>')


def _joined(*parts: Any) -> pa.Array:
    """The parts side by side. A null in any gives a null."""
    return pc.binary_join_element_wise(*parts, "")


def _coded(text: str | None) -> str | None:
    return text and re.sub(f"{_UNWRITABLE}|_(?={_CODE})", lambda m: f"_x{ord(m[0]):04X}_", text)


def _escaped(texts: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring_regex(texts, f"{_UNWRITABLE}|_{_CODE}")).as_py():
        texts = pa.array(map(_coded, texts.to_pylist()), pa.string())
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        texts = pc.replace_substring(texts, sign, entity)
    return texts


def _contents(values: pa.ChunkedArray) -> pa.Array:
    """Each cell from the end of its style on, or null for a blank."""
    cells = values.combine_chunks()
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, '" t="b"><v>1</v></c>', '" t="b"><v>0</v></c>')
    texts = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        return _joined('"><v>', texts, "</v></c>")
    start = '" t="inlineStr"><is><t xml:space="preserve">'
    return _joined(start, _escaped(texts), "</t></is></c>")


def _rows(
    columns: Sequence[SheetColumn], specimens: list[tuple[str, str]], tinted: pa.Array, first: int
) -> bytes:
    rows = slice(first, first + len(tinted))
    number = pa.array(np.arange(rows.start, rows.stop) + 2).cast(pa.string())
    blank, cells = pc.if_else(tinted, '"/>', pa.scalar(None, pa.string())), []
    for at, column in enumerate(columns):
        (letters, plain), (_, tint) = specimens[at], specimens[len(columns) + at]
        stored = [_contents(each[rows]) for each in (column.words, column.values) if each]
        style = pc.if_else(tinted, tint, plain)
        cell = _joined(f'<c r="{letters}', number, '" s="', style, pc.coalesce(*stored, blank))
        cells.append(cell.fill_null(""))
    return "".join(_joined('<row r="', number, '">', *cells, "</row>").to_pylist()).encode()


def filled_sheet(
    outline: bytes, columns: Sequence[SheetColumn], tinted: pa.ChunkedArray
) -> Iterator[bytes]:
    """The sheet with the columns' values in place of the two specimen rows below its header.

    The first specimen has each column's plain style, and the second that of a `tinted` row.
    """
    text = outline.decode()
    found = _SPECIMENS.search(text)
    assert found
    specimens = re.findall(r'<c r="([A-Z]+)[23]" s="(\d+)"', found[0])
    extent = f'<dimension ref="A1:{specimens[-1][0]}{len(tinted) + 1}"'
    yield re.sub(r'<dimension ref="[^"]*"', extent, text[: found.start()]).encode()
    starts = range(0, len(tinted), _ROWS_AT_ONCE)
    with stage("Writing the workbook", len(starts)) as advance:
        for start in starts:
            yield _rows(columns, specimens, tinted[start:][:_ROWS_AT_ONCE].combine_chunks(), start)
            advance()
    yield text[found.end() :].encode()
