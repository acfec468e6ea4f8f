"""Rectangles of cells in a sheet."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple


class Area(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right`, counted from 0, with both ends."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    @property
    def cells(self) -> int:
        return max(self.bottom - self.top + 1, 0) * len(self.columns)

    def within(self, table: "Area") -> "Area":
        """The part inside `table`, with columns counted from the table's first."""
        return Area(
            max(self.top, table.top),
            max(self.left, table.left) - table.left,
            min(self.bottom, table.bottom),
            min(self.right, table.right) - table.left,
        )


def by_row(areas: Iterable[Area], first: int = 0) -> Iterator[list[Area]]:
    """The areas that cross each row from `first` on, without end."""
    waiting = sorted(areas, reverse=True)
    crossing: list[Area] = []
    for row in count(first):
        while waiting and waiting[-1].top <= row:
            crossing.append(waiting.pop())
        crossing = [area for area in crossing if area.bottom >= row]
        yield crossing.copy()
