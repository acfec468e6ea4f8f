"""Find the header row of a sheet, and name its columns.

A `Sheet` is any opened source, whether a file, a frame or a query. It yields its rows in `Block`s.
The "head" of a sheet is its first `HEAD_ROWS` rows, as lists of text.
"""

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

# The header must be among this many first rows.
HEADER_WITHIN = 100
# How many first rows are examined to find the header, and to learn what a claim's row looks like.
HEAD_ROWS = 150
DAMAGED_HINT = "it may be damaged or cut short: export it again."

Rows = Sequence[Sequence[str]]

# Digits and punctuation, with an optional exponent or ISO time of day.
_FIGURE = re.compile(r"[\W_]*\d[\d\W_]*(?:[eT][\d\W]+Z?)?")


@dataclass(frozen=True)
class Block:
    """Consecutive rows below the header, as text.

    `rows` holds their row numbers. `ragged` maps the number of each row that was too short, and so
    was padded, to its number of fields. `native` maps each column of typed numbers or dates to
    those of its cells that were text. It is None where the sheet's `native` holds for every block.
    """

    cells: pa.Table
    rows: np.ndarray
    ragged: Mapping[int, int] = field(default_factory=dict)
    native: Native | None = None


def join_blocks(blocks: Sequence[Block]) -> Block:
    """Concatenate blocks that have the same columns."""
    return Block(
        pa.concat_tables([block.cells for block in blocks]),
        np.concatenate([block.rows for block in blocks]),
        {row: fields for block in blocks for row, fields in block.ragged.items()},
    )


@dataclass(frozen=True)
class Sheet:
    """An opened source, whose rows can be read once.

    Attributes:
        header: The name of each column of the blocks, or "" where it has none.
        blocks: The rows below the header.
        head: The first of those rows, for a hand-made file that may hold totals or notes. None for
            a frame or Parquet file, where every row is a claim.
        notices: Messages for the user.
        native: As in `Block`.
        in_memory: Whether the whole source had to be loaded.
        implied: Settings that the source itself supplies, such as which column is the id. Only
            claimsift's own database of claims has any.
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
    """A candidate for the header row.

    `index` counts from 0. `matches` counts the expected column names in the row, and `names` its
    distinct cells that are not numbers or dates.
    """

    index: int
    matches: int
    names: int


def filled(row: Sequence[str]) -> list[str]:
    """Return the cells of a row that are not blank, without stray spacing."""
    return [cell for cell in map(tidy_spelling, row) if cell]


def is_figure(cell: str) -> bool:
    """Return whether a cell looks like a number or a date, and so unlike a name."""
    return _FIGURE.fullmatch(cell.strip()) is not None


def find_header(head: Rows, expect: Sequence[str]) -> Header | None:
    """Return the likeliest header row, or None if every row is blank.

    That is the row with most of the column names in `expect`. Among equals, it is the first row
    with nearly as many names as the fullest.
    """
    wanted = {loose_name(name) for name in expect}
    candidates = []
    for index, row in enumerate(head[:HEADER_WITHIN]):
        if cells := set(filled(row)):
            matches = len(wanted.intersection(map(loose_name, cells))) if wanted else 0
            candidates.append(Header(index, matches, sum(not is_figure(cell) for cell in cells)))
    if not candidates:
        return None
    first_full = _first_full_row(candidates)
    most_matches = max(row.matches for row in candidates)
    best = _first_full_row([row for row in candidates if row.matches == most_matches])
    # One match may be a title, or a value such as "fraud" in a column of another name. So the first
    # full row wins if the matching row has under half as many names, or if the match lies below it
    # and recurs as a value would.
    if most_matches == 1 and best.index != first_full.index:
        repeats = sum(row.matches for row in candidates if row.index > first_full.index) > 1
        if 2 * best.names < first_full.names or (repeats and best.index > first_full.index):
            return first_full
    return best


def _first_full_row(rows: Sequence[Header]) -> Header:
    """Return the first row that has at least 70% as many names as the fullest."""
    most = max(row.names for row in rows)
    return next(row for row in rows if row.names >= 0.7 * most)


def title_notices(head: Rows, header: Header) -> tuple[Finding, ...]:
    """Return a notice if rows above the header were skipped. Excel's "sep=" line needs none."""
    above = [cells for cells in map(filled, head[: header.index]) if cells]
    if not above or (len(above) == 1 and above[0][0].lower().startswith("sep=")):
        return ()
    message = (
        f"The header is row {header.index + 1}. What stands above it "
        f'("{above[0][0][:40]}") was not read as claims.'
    )
    return (Finding("title-rows", "info", None, message, evidence={"rows": len(above)}),)


def column_names(source: str, header: Sequence[str]) -> list[str]:
    """Return tidy column names, and refuse duplicates.

    A nameless column is called after its position.
    """
    limits.check(source, len(header), limits.COLUMNS, "columns")
    names = [tidy_spelling(cell) for cell in header]
    positions: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        limits.check(source, len(name), limits.CELL_CHARACTERS, "characters in a column's name")
        first = positions.setdefault(caseless(name), position)
        if name and first != position:
            raise InputError(
                f'{source}: columns {first} and {position} are both named "{name}".',
                "rename or remove one of them.",
                name,
            )
    for position, name in enumerate(names, 1):
        if not name:
            name = f"column {position}"
            while name in positions:
                name += "'"
            names[position - 1] = name
    return names


def no_claims(source: str) -> InputError:
    """Return the error for a source that has no data rows."""
    return InputError(
        f"{source} holds no claims.", "it needs a row of column names, and a row for each claim."
    )
