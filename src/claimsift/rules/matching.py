"""Whether a claim's value is on a watch list. Values match as links do, however they were typed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.columns.column import Column, ColumnType
from claimsift.columns.missing_words import blank_words
from claimsift.features.link_values import SEPARATOR, link_keys, phone_digits_of
from claimsift.features.links.linking import Linking
from claimsift.io.arrays import matching, strings
from claimsift.io.distinct import FEW, distinct_cells
from claimsift.io.table import Table, find_name
from claimsift.rules.declarations import WatchList


class ListMatcher:
    """A watch list, ready for look-ups in the claims' column of the type `kind`.

    The model's link or the list says if they are phones, so a claim matches alike in any batch.
    `unusable` has the list's placeholders and ruined numbers, which match nothing.
    """

    def __init__(self, watched: WatchList, kind: ColumnType, linking: Linking | None) -> None:
        self._kind = kind
        codes = np.arange(len(watched.values), dtype=np.int32)
        links = linking.links if linking else ()
        self._phone_digits = next(
            (link.phone_digits for link in links if find_name(kind.name, link.columns)), None
        ) or phone_digits_of(Column(ColumnType(kind.name, "text"), codes, watched.values))
        values = pc.list_flatten(pc.split_pattern(strings(watched.values), SEPARATOR))
        values = values.filter(matching(values, r"\S"))
        keys = self._keys_of(values)
        self._keys = pc.unique(keys.filter(pc.not_equal(keys, "")))
        # Arrow hashes the list anew for each look-up, which one claim should not wait for.
        self._key_set = frozenset(self._keys.to_pylist())
        unusable = values.filter(pc.equal(keys, "")).to_pylist()
        self.unusable = [text for text in unusable if text != watched.header]

    def _keys_of(self, texts: pa.Array) -> pa.Array:
        return link_keys(texts, self._phone_digits, exact=self._kind.kind == "code")

    def matches(self, table: Table) -> np.ndarray:
        """True for each claim with a listed value. A cell may hold several, parted by ";"."""
        cells = distinct_cells(table, table.require(self._kind.name))
        cells = blank_words(cells, self._kind.missing)
        texts = strings(cells.texts) if isinstance(cells.texts, list) else cells.texts
        parts = pc.split_pattern(texts.cast(pa.string()), SEPARATOR)
        keys = self._keys_of(pc.list_flatten(parts))
        if len(keys) <= FEW:
            listed = np.array([key in self._key_set for key in keys.to_pylist()], bool)
        else:
            listed = np.asarray(pc.is_in(keys, self._keys))
        found = np.zeros(len(texts), bool)
        found[np.asarray(pc.list_parent_indices(parts))[listed]] = True
        return found.take(cells.codes)
