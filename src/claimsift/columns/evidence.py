"""What a column's cells show about how they are written. Evidence adds up over batches."""

from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from claimsift.io.distinct import Cell, Readings

NO_READING = ("blank", "no-value", "error")

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Cells:
    """Some cells of a column: how many, and the first."""

    count: int
    first: Cell


@dataclass(frozen=True)
class Evidence:
    """The cells that no convention reads, that one does not, and that two read differently.

    `spans` has the least and greatest date under each convention, where years have two digits.
    """

    conventions: tuple[str, ...]
    unread: Cell | None
    misfits: dict[str, Cells]
    doubts: dict[tuple[str, str], Cells]
    tags: dict[str, Cells]
    spans: dict[str, tuple[float, float]]

    def doubt(self, among: list[str]) -> Cell | None:
        """A cell whose value depends on which of these conventions holds."""
        pairs = (pair for pair in combinations(among, 2) if pair in self.doubts)
        return next((self.doubts[pair].first for pair in pairs), None)

    def __add__(self, later: "Evidence") -> "Evidence":
        spans = {**later.spans, **self.spans}
        for key, (low, high) in later.spans.items():
            spans[key] = min(low, spans[key][0]), max(high, spans[key][1])
        return Evidence(
            self.conventions,
            self.unread or later.unread,
            add_cells(self.misfits, later.misfits),
            add_cells(self.doubts, later.doubts),
            add_cells(self.tags, later.tags),
            spans,
        )


def add_cells(earlier: dict[_Key, Cells], later: dict[_Key, Cells]) -> dict[_Key, Cells]:
    both = {
        key: Cells(cells.count + later[key].count, cells.first)
        for key, cells in earlier.items()
        if key in later
    }
    return {**later, **earlier, **both}


def weigh(readings: Readings) -> Evidence:
    cells, conventions, values = readings.cells, readings.conventions, readings.values
    if not readings.tags and (values == values[0]).all():
        return Evidence(conventions, None, {}, {}, {}, {})

    def some(masks: dict[_Key, np.ndarray]) -> dict[_Key, Cells]:
        return {
            key: Cells(int(cells.counts[mask].sum()), cells.cell(int(mask.argmax())))
            for key, mask in masks.items()
            if mask.any()
        }

    read = ~np.isnan(values)
    failed = ~read & ~readings.tagged(*NO_READING)
    unread = failed.all(axis=0)
    doubts = {
        (conventions[a], conventions[b]): read[a] & read[b] & (values[a] != values[b])
        for a, b in combinations(range(len(conventions)), 2)
    }
    short = readings.tagged("short-year")
    return Evidence(
        conventions,
        cells.cell(int(unread.argmax())) if unread.any() else None,
        some(dict(zip(conventions, failed, strict=True))),
        some(doubts),
        some({tag: readings.tagged(tag) for tag in readings.tags if tag != "blank"}),
        {
            convention: (float(days[known].min()), float(days[known].max()))
            for convention, days, known in zip(conventions, values, read & short, strict=True)
            if known.any()
        },
    )
