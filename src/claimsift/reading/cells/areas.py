"""Rectangles of cells in a sheet."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple


class Area(NamedTuple):
    """A rectangle of cells. All four bounds count from 0 and are inclusive."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def columns(self) -> range:
        """The indices of the area's columns."""
        return range(self.left, self.right + 1)

    @property
    def cells(self) -> int:
        """The number of cells, which is 0 if the bounds cross."""
        return max(self.bottom - self.top + 1, 0) * len(self.columns)

    def within(self, table: "Area") -> "Area":
        """Return the part inside `table`, with columns counted from the table's first."""
        return Area(
            max(self.top, table.top),
            max(self.left, table.left) - table.left,
            min(self.bottom, table.bottom),
            min(self.right, table.right) - table.left,
        )


def by_row(areas: Iterable[Area], first: int = 0) -> Iterator[list[Area]]:
    """Yield, for each row from `first` on, the areas that cross it. The iterator never ends."""
    waiting = sorted(areas, reverse=True)
    crossing: list[Area] = []
    for row in count(first):
        while waiting and waiting[-1].top <= row:
            crossing.append(waiting.pop())
        crossing = [area for area in crossing if area.bottom >= row]
        yield crossing.copy()
