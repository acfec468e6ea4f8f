"""The possible values of the cells in a column of numbers, dates or times.

A convention is one way to read ambiguous cells: a decimal mark, or an order of day, month and year.
Cells are parsed under every convention, and one is chosen later for the whole column.
"""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.reading.cells.distinct import ERROR_VALUES, MISSING, DistinctCells

# Words that mean missing among amounts and dates, but are a category among counts such as none, 1,
# 2.
NO_VALUE = frozenset({"none", "nil", "unknown", "not known", "not available", "not applicable"})
# The tags of cells that have no value: empty, a word of NO_VALUE, a spreadsheet's error, or a date
# such as 9999-12-31.
MISSING_TAGS = ("blank", "no-value", "error", "placeholder")


@dataclass(frozen=True)
class ParsedValues:
    """The value of each distinct cell under each convention, or NaN where it has none.

    `values` has a row for each of `conventions` and a column for each distinct cell. `tags` maps a
    trait to the positions of the cells that have it: "blank", "no-value", "error", "placeholder",
    "word" (not of this kind at all), or a parser's own tag. Dates have their local times of day in
    `hours`.
    """

    cells: DistinctCells
    conventions: tuple[str, ...]
    values: np.ndarray
    tags: dict[str, list[int]]
    hours: np.ndarray | None = None

    @property
    def are_plain(self) -> bool:
        """Whether every cell has one value under all conventions, and nothing to note."""
        return not self.tags and bool((self.values == self.values[0]).all())

    def under(self, convention: str) -> np.ndarray:
        """Return each distinct cell's value under one convention."""
        return self.values[self.conventions.index(convention)]

    def tagged(self, *tags: str) -> np.ndarray:
        """Mark the distinct cells that have any of these tags."""
        mask = np.zeros(len(self.cells), bool)
        for tag in tags:
            if tag in self.tags:
                mask[self.tags[tag]] = True
        return mask

    def blanked(self, mask: np.ndarray, tag: str) -> "ParsedValues":
        """Return a copy in which the marked cells are NaN and have `tag`, one of MISSING_TAGS."""
        if not mask.any():
            return self
        tags = {**self.tags, tag: np.flatnonzero(mask | self.tagged(tag)).tolist()}
        hours = None if self.hours is None else np.where(mask, np.nan, self.hours)
        return replace(self, values=np.where(mask, np.nan, self.values), tags=tags, hours=hours)


def missing_tag(key: str) -> str | None:
    """Return the tag of a cell that has no value, or else None. `key` is its `caseless` text."""
    if key in MISSING:
        return "blank"
    if key in NO_VALUE:
        return "no-value"
    return "error" if key in ERROR_VALUES else None
