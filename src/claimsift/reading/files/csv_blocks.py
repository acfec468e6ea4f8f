"""Delimited text as blocks of cells, in which no row is lost or shifted."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from claimsift.errors import InputError
from claimsift.reading.cells import layout, limits
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.layout import Block
from claimsift.reading.files.quoting import check_swallowed, open_quote, unguard, whole_rows
from claimsift.wording import setting

BLOCK_BYTES = 8_000_000
_PIECE_CELLS = 2_000_000
# Arrow parses faster when its text fits the processor's cache.
_PIECE_BYTES = 1_200_000
_THREADS = 2
# Enough to keep the threads busy while the caller checks a block.
_PIECES_AHEAD = 6


def split_rows(text: str, sep: str, count: int) -> list[list[str]]:
    """The first rows, whatever their widths. `read_blocks` reports one that cannot be split."""
    rows: list[list[str]] = []
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=sep, skipinitialspace=sep != " "), count))
    return rows


def read_blocks(
    source: str, texts: Iterator[str], sep: str, width: int, skip: int
) -> Iterator[Block]:
    """The rows below row `skip`, each of `width` cells."""
    waiting: list[Block] = []
    size = 0
    for piece in chain(_pieces(source, texts, sep, width, skip), [None]):
        if piece is not None:
            waiting.append(piece)
            size += piece.cells.get_total_buffer_size()
        if waiting and (piece is None or size >= BLOCK_BYTES):
            block = layout.join_blocks(waiting)
            yield replace(block, cells=block.cells.combine_chunks())
            waiting, size = [], 0


def ragged_row(source: str, row: int, fields: int, width: int) -> InputError:
    return InputError(
        f"{source}: row {row} has {fields} field{'s' * (fields != 1)}, where {width} are expected.",
        "put quotes around a value that holds the separator, and give a blank cell its separator "
        "too. If the separator was mistaken, name it with " + setting("sep") + ".",
        row=row,
    )


def _cut(texts: Iterable[bytes], width: int) -> Iterator[bytes]:
    """Halve texts until they are small. Lines count too: Arrow makes an empty one a full row."""
    for text in texts:
        codes = np.frombuffer(text, np.uint8)
        lines = (np.count_nonzero(codes == end) for end in b"\r\n")
        short = len(text) <= max(_PIECE_BYTES, 1000 * width)
        if (short and max(lines) * width <= _PIECE_CELLS) or text.isspace():
            yield text
        else:
            yield from _cut([text[: len(text) // 2], text[len(text) // 2 :]], width)


@dataclass(frozen=True)
class _Split:
    """A piece of text that has been parsed into cells.

    `uneven` has the field count and text of each row of another width, by its number from 0.
    `stuck` is any text after the rows that can never become a whole row.
    """

    data: bytes
    cells: pa.Table | None
    uneven: dict[int, tuple[int, str]]
    stuck: bytes


def _split(data: bytes, stuck: bytes, sep: str, width: int) -> _Split:
    uneven: dict[int, tuple[int, str]] = {}
    if not data or data.isspace():
        return _Split(data, None, uneven, stuck)

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.actual_columns, row.text
        return "skip"

    names = [str(place) for place in range(width)]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=sep,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return _Split(data, cells, uneven, stuck)


def _splits(texts: Iterator[str], sep: str, width: int) -> Iterator[_Split]:
    """Yield parsed pieces in order, while other threads parse the next few."""
    rest = b""
    ahead: deque[Future[_Split]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for text in chain(_cut(map(str.encode, texts), width), [None]):
            if text is None and not rest:
                break
            data, rest = whole_rows(rest + (b"\n" if text is None else text), sep)
            stuck = rest if text is None or len(rest) > limits.ROW_BYTES else b""
            ahead.append(threads.submit(_split, data, stuck, sep, width))
            if stuck:
                break
            if len(ahead) > _PIECES_AHEAD:
                yield ahead.popleft().result()
    yield from (waiting.result() for waiting in ahead)


def _pieces(source: str, texts: Iterator[str], sep: str, width: int, skip: int) -> Iterator[Block]:
    row = 1
    for split in _splits(texts, sep, width):
        if split.cells is None:
            row += split.data.count(b"\n") + split.data.count(b"\r") - split.data.count(b"\r\n")
        else:
            block, count = _numbered(source, split, split.cells, sep, row, skip)
            row += count
            yield block
        if b'"' not in split.stuck:
            limits.check(source, len(split.stuck), limits.ROW_BYTES, f"bytes in row {row}")
        if split.stuck:
            raise open_quote(source, row, "is not closed at the end of its cell")


def _numbered(
    source: str, split: _Split, cells: pa.Table, sep: str, first: int, skip: int
) -> tuple[Block, int]:
    """The rows below row `skip`, and how many rows there are in all."""
    data, names, width = split.data, cells.column_names, cells.num_columns
    uneven = {first + place: row for place, row in split.uneven.items()}
    count = len(cells) + len(uneven)
    rows = np.delete(np.arange(first, first + count), list(split.uneven))
    # A short row may yet prove to be a total or a footnote, so it is padded and marked.
    short: dict[int, list[str]] = {}
    for row, (fields, text) in uneven.items():
        if row > skip and text.strip(f' \t"\x1a\0{sep}'):
            if fields > width or len(short) > layout.HEAD_ROWS or not split_rows(text, sep, 1):
                row = min(short, default=row) if fields < width else row
                raise ragged_row(source, row, uneven[row][0], width)
            short[row] = split_rows(text, sep, 1)[0] + [""] * width
    if short:
        padded = [string_array([row[place] for row in short.values()]) for place in range(width)]
        cells = pa.concat_tables([cells, pa.Table.from_arrays(padded, names)])
        rows = np.append(rows, list(short))
        cells, rows = cells.take(np.argsort(rows)), np.sort(rows)
    above = int(np.searchsorted(rows, skip, side="right"))
    cells, rows = cells.slice(above), rows[above:]
    if b'"' in data and max(data.count(b"\n"), data.count(b"\r")) > count:
        check_swallowed(source, cells, rows, sep)
    if b"'" in data:
        cells = pa.Table.from_arrays([unguard(column) for column in cells.columns], names)
    return Block(cells, rows, {row: uneven[row][0] for row in short}), count
