"""Open JSON Lines, in which each claim is an object on a line of its own."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from claimsift.errors import InputError
from claimsift.reading.cells import layout, limits
from claimsift.reading.cells.layout import Block, Sheet
from claimsift.reading.cells.python_values import value_block
from claimsift.reading.cells.table import NamedFile
from claimsift.reading.files.text_files import read_texts

# The most cells in one block of rows.
_BLOCK_CELLS = 1_000_000

# A list of (line number, claim) pairs.
Lines = list[tuple[int, dict[str, object]]]


def open_json_lines(file: NamedFile, encoding: str | None) -> Sheet:
    """Open a JSON Lines file.

    It is read twice, because its last line may have a key that no other has.
    """
    keys: dict[str, object] = {}
    for lines in _parsed_chunks(file, encoding):
        for _, claim in lines:
            keys |= claim
        limits.check(file.name, len(keys), limits.COLUMNS, "columns")
    header = [key.encode(errors="replace").decode() for key in keys]
    names = layout.column_names(file.name, header)
    return Sheet(header, _blocks(file, encoding, list(keys), names))


def _blocks(
    file: NamedFile, encoding: str | None, keys: Sequence[str], names: Sequence[str]
) -> Iterator[Block]:
    """Yield blocks with a column for each of the JSON `keys`, under the matching `names`."""
    step = _BLOCK_CELLS // max(len(keys), 1)
    for lines in _parsed_chunks(file, encoding):
        for start in range(0, len(lines), step):
            numbers, claims = zip(*lines[start : start + step], strict=True)
            columns = [[claim.get(key) for claim in claims] for key in keys]
            yield value_block(file.name, names, columns, np.array(numbers))


def _parsed_chunks(file: NamedFile, encoding: str | None) -> Iterator[Lines]:
    """Yield the claims in each chunk of the file's text, with their line numbers."""
    rest, first = "", 1
    for text in read_texts(file, encoding):
        *lines, rest = (rest + text).split("\n")
        limits.check(file.name, len(rest), limits.ROW_BYTES, "characters in a line")
        yield [
            _parse_line(file, row, line) for row, line in enumerate(lines, first) if line.strip()
        ]
        first += len(lines)
    if rest.strip():
        yield [_parse_line(file, first, rest)]


def _parse_line(file: NamedFile, number: int, line: str) -> tuple[int, dict[str, object]]:
    """Parse one line, and return its number and its object."""
    try:
        claim = json.loads(line)
    except (ValueError, RecursionError) as error:
        fault = f"is not valid JSON ({getattr(error, 'msg', 'too long or too deep')})"
    else:
        if isinstance(claim, dict):
            return number, claim
        fault = "is no JSON object"
    hint = 'write each claim whole on one line, such as {"amount": 250, "make": "Saab"}.'
    raise InputError(f"{file}: line {number} {fault}.", hint, row=number)
