"""CSV and TSV, plain or gzipped, in blocks of whole rows."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from claimsift.claims import layout, limits
from claimsift.claims.arrays import strings, take
from claimsift.claims.layout import Block, Header, Rows, Sheet
from claimsift.claims.quoting import check_swallowed, unguard, whole_rows
from claimsift.claims.table import ReadOptions
from claimsift.errors import InputError

BLOCK_CHARACTERS = 4_000_000
_BLOCK_CELLS = 5_000_000
_SEPARATORS = ",;\t|"
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def open_delimited(path: Path, options: ReadOptions, expect: Sequence[str]) -> Sheet:
    source = str(path)
    texts = _texts(path, options.encoding)
    start = next(texts, "")
    if "\0" in start[:4]:
        raise _not_text(source, options.encoding)
    sep, head, header = _split_head(source, start, options.sep, expect)
    names = list(head[header.index])
    limits.check(source, len(names), limits.COLUMNS, "columns")
    body = head[header.index + 1 :]
    width = _width(names, body)
    names = [*names, *[""] * width][:width]
    blocks = _blocks(source, chain([start], texts), sep, width, header.index + 1)
    if width > len(head[header.index]):
        blocks = _within(source, blocks, len(head[header.index]))
    return Sheet(names, blocks, body, layout.title_notices(head, header))


def _texts(path: Path, encoding: str | None) -> Iterator[str]:
    source, unpacked = str(path), 0
    try:
        with path.open("rb") as file:
            binary = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            marked = binary.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            codec = encoding or ("utf-16" if marked else "utf-8")
            with io.TextIOWrapper(binary, codec, newline="") as stream:
                # The first read is long enough for the head, whatever the size of a block.
                text = stream.read(limits.ROW_BYTES).removeprefix("\ufeff")
                while text:
                    unpacked += len(text)
                    limits.check_packing(source, unpacked, file.tell())
                    yield text
                    text = stream.read(BLOCK_CHARACTERS)
    except LookupError as error:
        hint = "give --encoding a name such as utf-8, cp1252 or utf-16."
        raise InputError(f'"{encoding}" is not a text encoding.', hint) from error
    except UnicodeError as error:
        raise _not_text(source, encoding) from error
    except (OSError, EOFError, zlib.error) as error:
        hint = "it may be damaged or cut short: export it again."
        raise InputError(f"{source} could not be read: {error}.", hint) from error


def _not_text(source: str, encoding: str | None) -> InputError:
    return InputError(
        f"{source} is not {encoding or 'UTF-8'} text, a workbook or Parquet.",
        "name its encoding, such as --encoding cp1252 for a file from Windows or Excel.",
    )


def _split_head(
    source: str, start: str, given: str | None, expect: Sequence[str]
) -> tuple[str, Rows, Header]:
    """The separator under which the first rows look most like a table of the expected columns."""
    declared = re.match(r'"?sep=([ -/:-@|~^\t])"?[,;\t]*[\r\n]', start, re.IGNORECASE)
    present = [sep for sep in _SEPARATORS if sep in start] or [","]
    candidates = [_separator(given)] if given is not None else declared[1] if declared else present
    splits, lowest = [], layout.HEADER_WITHIN
    for sep in candidates:
        head = _records(start, sep, layout.HEAD_ROWS)
        limits.check(source, max(map(len, head), default=0), limits.COLUMNS, "columns")
        if header := layout.find_header(head, expect):
            width = len(head[header.index])
            body = [row for row in head[header.index + 1 :] if row]
            even = (1 + sum(len(row) in (width, width + 1) for row in body)) / (1 + len(body))
            # Commas abound in names and amounts, but another sign is never in every row by chance.
            sure = sep != "," and even >= 0.9 and header.index <= lowest
            lowest = header.index if sep == "," else lowest
            score = header.matches, width > 1, sure, header.names * (0.25 + even), -header.index
            splits.append((score, sep, head, header))
    if splits:
        return max(splits, key=lambda split: split[0])[1:]
    if len(start.strip()) > limits.CELL_CHARACTERS:
        raise limits.long_cell(source, None, 1)
    raise layout.no_claims(source)


def _separator(given: str) -> str:
    sep = _NAMED.get(given.lower(), given)
    if len(sep) != 1 or not sep.isascii() or sep.isalnum() or sep in '"\r\n\0':
        raise InputError(
            f'--sep "{given}" is not a separator.', 'give one sign, such as ";" or "|", or "tab".'
        )
    return sep


def _records(text: str, sep: str, count: int) -> list[list[str]]:
    """The first rows, whatever their widths. `_blocks` reports one that cannot be split."""
    rows: list[list[str]] = []
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=sep, skipinitialspace=sep != " "), count))
    return rows


def _width(names: Sequence[str], body: Rows) -> int:
    """The fields in a row: the header's, unless only it or only the claims end in a separator."""
    widths = Counter(len(row) for row in body if len(layout.filled(row)) > 1)
    usual = max(widths, key=lambda width: (widths[width], width == len(names)), default=len(names))
    return len(names) if layout.filled(names[usual:]) else usual


def _within(source: str, blocks: Iterator[Block], width: int) -> Iterator[Block]:
    """Refuse values to the right of the header: they have been shifted there."""
    for block in blocks:
        for column in block.cells.columns[width:]:
            for row, cell in zip(block.rows.tolist(), column.to_pylist(), strict=True):
                if cell.strip():
                    raise ragged_row(source, row, block.cells.num_columns, width)
        yield block


def ragged_row(source: str, row: int, fields: int, width: int) -> InputError:
    return InputError(
        f"{source}: row {row} has {fields} field{'s' * (fields != 1)}, where {width} are expected.",
        "put quotes around a value that holds the separator, and give a blank cell its separator "
        "too. If the separator was mistaken, name it with --sep.",
        row=row,
    )


def _cut(texts: Iterable[bytes], width: int) -> Iterator[bytes]:
    """Halve a text of very many empty lines, each of which Arrow makes a row of full width."""
    for text in texts:
        codes = np.frombuffer(text, np.uint8)
        lines = max(np.count_nonzero(codes == end) for end in b"\r\n")
        if lines * width <= _BLOCK_CELLS or text.isspace():
            yield text
        else:
            yield from _cut([text[: len(text) // 2], text[len(text) // 2 :]], width)


def _blocks(source: str, texts: Iterator[str], sep: str, width: int, skip: int) -> Iterator[Block]:
    rest, row = b"", 1
    for text in chain(_cut(map(str.encode, texts), width), [None]):
        if text is None and not rest:
            return
        data, rest = whole_rows(rest + (b"\n" if text is None else text), sep)
        if data.isspace():
            row += data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
        elif data:
            block, count = _parse(source, data, sep, width, row, skip)
            row += count
            yield block
        if rest and (text is None or len(rest) > limits.ROW_BYTES):
            if b'"' not in rest:
                raise limits.long_cell(source, None, row)
            raise InputError(
                f"{source}: row {row} opens a quote that is not closed at the end of its cell.",
                'close or remove the quote. Inside quotes, a quote is written twice ("").',
                row=row,
            )


def _parse(
    source: str, data: bytes, sep: str, width: int, first: int, skip: int
) -> tuple[Block, int]:
    """The rows of `data` below row `skip`, and how many rows it has in all."""
    uneven: dict[int, tuple[int, str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first + row.number - 1] = row.actual_columns, row.text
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
    count = len(cells) + len(uneven)
    rows = np.delete(np.arange(first, first + count), [row - first for row in uneven])
    # A short row may yet prove to be a total or a footnote, so it is padded and marked.
    short: dict[int, list[str]] = {}
    for row, (fields, text) in uneven.items():
        if row > skip and text.strip(f' \t"\x1a\0{sep}'):
            if fields > width or len(short) > layout.HEAD_ROWS or not _records(text, sep, 1):
                row = min(short, default=row) if fields < width else row
                raise ragged_row(source, row, uneven[row][0], width)
            short[row] = _records(text, sep, 1)[0] + [""] * width
    if short:
        padded = [strings([row[place] for row in short.values()]) for place in range(width)]
        cells = pa.concat_tables([cells, pa.Table.from_arrays(padded, names)])
        rows = np.append(rows, list(short))
        cells, rows = take(cells, np.argsort(rows)), np.sort(rows)
    above = int(np.searchsorted(rows, skip, side="right"))
    cells, rows = cells.slice(above), rows[above:]
    if b'"' in data and max(data.count(b"\n"), data.count(b"\r")) > count:
        check_swallowed(source, cells, rows, sep)
    if b"'" in data:
        cells = pa.Table.from_arrays([unguard(column) for column in cells.columns], names)
    return Block(cells, rows, {row: uneven[row][0] for row in short}), count
