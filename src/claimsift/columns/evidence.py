"""What a column's cells show about how they are written. Batches can be added up."""

from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from claimsift.columns.readings import MISSING_TAGS, Readings
from claimsift.io.distinct import Cell

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class CellCount:
    """How many cells of a column have some trait, and the first of them."""

    count: int
    first: Cell


@dataclass(frozen=True)
class FormatEvidence:
    """What a column's cells show about its decimal mark or its order of dates.

    No convention reads `unread`. `misfits` has the cells that each convention cannot read, and
    `ambiguous` those that a pair reads differently.
    `spans` has the least and greatest date under each convention, where years have two digits.
    """

    conventions: tuple[str, ...]
    unread: Cell | None
    misfits: dict[str, CellCount]
    ambiguous: dict[tuple[str, str], CellCount]
    tags: dict[str, CellCount]
    spans: dict[str, tuple[float, float]]

    def ambiguous_cell(self, among: list[str]) -> Cell | None:
        """A cell whose value depends on which of these conventions holds."""
        pairs = (pair for pair in combinations(among, 2) if pair in self.ambiguous)
        return next((self.ambiguous[pair].first for pair in pairs), None)

    def __add__(self, later: "FormatEvidence") -> "FormatEvidence":
        spans = {**later.spans, **self.spans}
        for key, (low, high) in later.spans.items():
            spans[key] = min(low, spans[key][0]), max(high, spans[key][1])
        return FormatEvidence(
            self.conventions,
            self.unread or later.unread,
            add_counts(self.misfits, later.misfits),
            add_counts(self.ambiguous, later.ambiguous),
            add_counts(self.tags, later.tags),
            spans,
        )


def add_counts(
    earlier: dict[_Key, CellCount], later: dict[_Key, CellCount]
) -> dict[_Key, CellCount]:
    both = {
        key: CellCount(cells.count + later[key].count, cells.first)
        for key, cells in earlier.items()
        if key in later
    }
    return {**later, **earlier, **both}


def gather_evidence(readings: Readings) -> FormatEvidence:
    """Collect the cells of a column that rule out a convention, or that depend on one."""
    cells, conventions, values = readings.cells, readings.conventions, readings.values
    if not readings.tags and (values == values[0]).all():
        return FormatEvidence(conventions, None, {}, {}, {}, {})

    def some(masks: dict[_Key, np.ndarray]) -> dict[_Key, CellCount]:
        return {
            key: CellCount(int(cells.counts[mask].sum()), cells.cell(int(mask.argmax())))
            for key, mask in masks.items()
            if mask.any()
        }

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
        cells.cell(int(unread.argmax())) if unread.any() else None,
        some(dict(zip(conventions, failed, strict=True))),
        some(ambiguous),
        some({tag: readings.tagged(tag) for tag in readings.tags if tag != "blank"}),
        {
            convention: (float(days[known].min()), float(days[known].max()))
            for convention, days, known in zip(conventions, values, read & short, strict=True)
            if known.any()
        },
    )
