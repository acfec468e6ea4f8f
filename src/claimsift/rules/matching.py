"""Whether a claim's value is on a watch list."""

import numpy as np

from claimsift.io.distinct import MISSING, distinct_cells
from claimsift.io.names import category_key
from claimsift.io.table import Table
from claimsift.rules.declarations import WatchList


class ListMatcher:
    """A watch list, ready for look-ups. Blanks match nothing."""

    def __init__(self, watched: WatchList) -> None:
        self._column = watched.condition.column
        self._keys = frozenset(map(category_key, watched.values)) - MISSING

    def matches(self, table: Table) -> np.ndarray:
        cells = distinct_cells(table, table.require(self._column))
        found = [category_key(text) in self._keys for text in cells.at(range(len(cells)))]
        return np.array(found, bool).take(cells.codes)
