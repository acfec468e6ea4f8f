"""Where the table lies in a sheet of rows: its header, and its columns' names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells import limits
from claimsift.reading.cells.names import caseless, loose_name, tidy_spelling
from claimsift.reading.cells.table import Native

HEADER_WITHIN = 100
HEAD_ROWS = 150
DAMAGED_HINT = "it may be damaged or cut short: export it again."

Rows = Sequence[Sequence[str]]

_FIGURE = re.compile(r"[\W_]*\d[\d\W_]*(?:[eT][\d\W]+Z?)?")


@dataclass(frozen=True)
class Block:
    """Rows below the header. `ragged` gives the number of fields of each that had to be padded.

    `native` is as in `Table`, for a source whose blocks differ in it.
    """

    cells: pa.Table
    rows: np.ndarray
    ragged: Mapping[int, int] = field(default_factory=dict)
    native: Native | None = None


def join_blocks(blocks: Sequence[Block]) -> Block:
    return Block(
        pa.concat_tables([block.cells for block in blocks]),
        np.concatenate([block.rows for block in blocks]),
        {row: fields for block in blocks for row, fields in block.ragged.items()},
    )


@dataclass(frozen=True)
class Sheet:
    """An open source. `header` has a name for each column of the blocks, blank where it has none.

    `head` holds the first rows of a file that people lay out, and is None for a frame or
    Parquet, where every row is a claim. `implied` is as in `Table`.
    """

    header: Sequence[str]
    blocks: Iterator[Block]
    head: Rows | None = None
    notices: tuple[Finding, ...] = ()
    native: Native = field(default_factory=dict)
    in_memory: bool = False
    implied: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Header:
    """The index of the header row, how many expected names it has, and how many names in all."""

    index: int
    matches: int
    names: int


def filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in map(tidy_spelling, row) if cell]


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date, and so unlike a name."""
    return _FIGURE.fullmatch(cell.strip()) is not None


def find_header(head: Rows, expect: Sequence[str]) -> Header | None:
    """The row with most of the expected names, or else the first that is full of names."""
    wanted = {loose_name(name) for name in expect}
    rows = []
    for index, row in enumerate(head[:HEADER_WITHIN]):
        if cells := set(filled(row)):
            matches = len(wanted.intersection(map(loose_name, cells))) if wanted else 0
            rows.append(Header(index, matches, sum(not is_figure(cell) for cell in cells)))
    if not rows:
        return None
    plain = _first_full(rows)
    most = max(row.matches for row in rows)
    best = _first_full([row for row in rows if row.matches == most])
    # One match may be a title, or a value such as "fraud" in a column of another name.
    if most == 1 and best.index != plain.index:
        repeats = sum(row.matches for row in rows if row.index > plain.index) > 1
        if 2 * best.names < plain.names or (repeats and best.index > plain.index):
            return plain
    return best


def _first_full(rows: Sequence[Header]) -> Header:
    most = max(row.names for row in rows)
    return next(row for row in rows if row.names >= 0.7 * most)


def title_notices(head: Rows, header: Header) -> tuple[Finding, ...]:
    above = [cells for cells in map(filled, head[: header.index]) if cells]
    if not above or (len(above) == 1 and above[0][0].lower().startswith("sep=")):
        return ()
    message = (
        f"The header is row {header.index + 1}. What stands above it "
        f'("{above[0][0][:40]}") was not read as claims.'
    )
    return (Finding("title-rows", "info", None, message, evidence={"rows": len(above)}),)


def column_names(source: str, header: Sequence[str]) -> list[str]:
    """Names without outer spaces. A column without one is called after its place."""
    limits.check(source, len(header), limits.COLUMNS, "columns")
    names = [tidy_spelling(cell) for cell in header]
    places: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        limits.check(source, len(name), limits.CELL_CHARACTERS, "characters in a column's name")
        first = places.setdefault(caseless(name), place)
        if name and first != place:
            raise InputError(
                f'{source}: columns {first} and {place} are both named "{name}".',
                "rename or remove one of them.",
                name,
            )
    for place, name in enumerate(names, 1):
        if not name:
            name = f"column {place}"
            while name in places:
                name += "'"
            names[place - 1] = name
    return names


def no_claims(source: str) -> InputError:
    return InputError(
        f"{source} holds no claims.", "it needs a row of column names, and a row for each claim."
    )
