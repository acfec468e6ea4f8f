"""What a column's cells show about how they are written. Batches can be added up."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from claimsift.reading.cells.distinct import DistinctCells, QuotedCell
from claimsift.reading.parsing.readings import MISSING_TAGS, ParsedValues

_Key = TypeVar("_Key")
_MAX_NAMED = 5


@dataclass(frozen=True)
class CellCount:
    """How many cells of a column have some trait, the first of them, and the first few rows."""

    count: int
    first: QuotedCell
    rows: tuple[int, ...]

    def __add__(self, later: "CellCount") -> "CellCount":
        rows = (*self.rows, *later.rows)[:_MAX_NAMED]
        return CellCount(self.count + later.count, self.first, rows)


def count_cells(cells: DistinctCells, mask: np.ndarray) -> CellCount:
    """The cells whose distinct texts `mask` marks. There is at least one."""
    rows = cells.rows[mask[cells.codes]]
    return CellCount(len(rows), cells.cell(int(mask.argmax())), tuple(rows[:_MAX_NAMED].tolist()))


@dataclass(frozen=True)
class FormatEvidence:
    """What a column's cells show about its decimal mark or its order of dates.

    `unread` has the first few texts that no convention reads. `misfits` has the cells that each
    convention cannot read, and `ambiguous` those that a pair reads differently.
    `spans` has the least and greatest date under each convention, where years have two digits.
    """

    conventions: tuple[str, ...]
    unread: tuple[QuotedCell, ...]
    misfits: dict[str, CellCount]
    ambiguous: dict[tuple[str, str], CellCount]
    tags: dict[str, CellCount]
    spans: dict[str, tuple[float, float]]

    def ambiguous_cell(self, among: list[str]) -> QuotedCell | None:
        """A cell whose value depends on which of these conventions holds."""
        pairs = (pair for pair in combinations(among, 2) if pair in self.ambiguous)
        return next((self.ambiguous[pair].first for pair in pairs), None)

    def __add__(self, later: "FormatEvidence") -> "FormatEvidence":
        spans = {**later.spans, **self.spans}
        for key, (low, high) in later.spans.items():
            spans[key] = min(low, spans[key][0]), max(high, spans[key][1])
        return FormatEvidence(
            self.conventions,
            _first_few((*self.unread, *later.unread)),
            add_counts(self.misfits, later.misfits),
            add_counts(self.ambiguous, later.ambiguous),
            add_counts(self.tags, later.tags),
            spans,
        )


def _first_few(cells: Iterable[QuotedCell]) -> tuple[QuotedCell, ...]:
    firsts: dict[str, QuotedCell] = {}
    for cell in cells:
        firsts.setdefault(cell.text, cell)
    return tuple(firsts.values())[:_MAX_NAMED]


def add_counts(
    earlier: dict[_Key, CellCount], later: dict[_Key, CellCount]
) -> dict[_Key, CellCount]:
    both = {key: cells + later[key] for key, cells in earlier.items() if key in later}
    return {**later, **earlier, **both}


def count_tags(readings: ParsedValues) -> dict[str, CellCount]:
    noted = (tag for tag, places in readings.tags.items() if places and tag != "blank")
    return {tag: count_cells(readings.cells, readings.tagged(tag)) for tag in noted}


def gather_evidence(readings: ParsedValues) -> FormatEvidence:
    """Collect the cells of a column that rule out a convention, or that depend on one."""
    cells, conventions, values = readings.cells, readings.conventions, readings.values
    if readings.are_plain:
        return FormatEvidence(conventions, (), {}, {}, {}, {})

    def some(masks: dict[_Key, np.ndarray]) -> dict[_Key, CellCount]:
        return {key: count_cells(cells, mask) for key, mask in masks.items() if mask.any()}

    read = ~np.isnan(values)
    failed = ~read & ~readings.tagged(*MISSING_TAGS)
    unread = failed.all(axis=0)
    ambiguous = {
        (conventions[a], conventions[b]): read[a] & read[b] & (values[a] != values[b])
        for a, b in combinations(range(len(conventions)), 2)
    }
    short = readings.tagged("short-year")
    return FormatEvidence(
        conventions,
        _first_few(map(cells.cell, np.flatnonzero(unread)[:_MAX_NAMED].tolist())),
        some(dict(zip(conventions, failed, strict=True))),
        some(ambiguous),
        count_tags(readings),
        {
            convention: (float(days[known].min()), float(days[known].max()))
            for convention, days, known in zip(conventions, values, read & short, strict=True)
            if known.any()
        },
    )
