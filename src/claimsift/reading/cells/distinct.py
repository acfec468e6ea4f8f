"""A column as its distinct cells, so that each spelling is parsed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import in_few_chunks, overwrite, string_array
from claimsift.reading.cells.table import Table
from claimsift.wording import row_name

# Up to this many cells, Python is quicker than setting up Arrow's kernels.
FEW_CELLS = 500

MISSING = frozenset(
    {"", "?", "??", "-", "--", "---", "–", "—", ".", "na", "n/a", "n.a.", "n.a", "<na>", "nan"}
    | {"nat", "null", "(null)", "\\n", "(blank)", "missing", "k.a.", "n/d", "n.d."}
)
ERROR_VALUES = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#¡valor!", "#¡div/0!", "#n/d"}
    | {"#valore!", "#valor!", "#waarde!", "#n/b", "#error!", "#field!", "#getting_data"}
)


def is_blank_identifier(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Marks the ids or keys that are a blank's word or a spreadsheet's error."""
    return np.asarray(pc.is_in(pc.utf8_lower(texts), string_array(MISSING | ERROR_VALUES)))


@dataclass(frozen=True)
class QuotedCell:
    """A cell as a message quotes it."""

    row: int
    text: str
    numbered: bool

    def __str__(self) -> str:
        text = self.text.strip()
        quoted = f'"{text[:60]}{"…" * (len(text) > 60)}"'
        return f"{quoted} in row {row_name(self.row)}" if self.numbered else quoted


@dataclass(frozen=True)
class DistinctCells:
    """A column's distinct `texts` in order of first appearance, and each row's index among them.

    `texts` is a list where they are few, and an Arrow array where they are many. A long column
    whose first rows all differ is not searched for repeats, so such an array may hold some.
    """

    texts: list[str] | pa.Array
    codes: np.ndarray
    rows: np.ndarray
    written: frozenset[str] | None
    numbered: bool = True

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self))

    def is_native(self, text: str) -> bool:
        return self.written is not None and text not in self.written

    def at(self, places: Sequence[int] | np.ndarray) -> list[str]:
        if isinstance(self.texts, list):
            return [self.texts[place] for place in places]
        return self.texts.take(np.asarray(places, np.int64)).to_pylist()

    def respelt(self, texts: Mapping[int, str]) -> "DistinctCells":
        """The same rows, with new texts at some places. Texts may then repeat."""
        if isinstance(self.texts, list):
            return replace(self, texts=[texts.get(at, text) for at, text in enumerate(self.texts)])
        if not texts:
            return self
        changed = np.isin(np.arange(len(self)), list(texts))
        new = [texts[place] for place in sorted(texts)]
        return replace(self, texts=overwrite(self.texts, changed, new))

    def cell(self, place: int) -> QuotedCell:
        """The first cell with the text at `place`."""
        row = int(self.rows[(self.codes == place).argmax()])
        return QuotedCell(row, self.at([place])[0], self.numbered)


def distinct_cells(table: Table, name: str) -> DistinctCells:
    texts, codes = _distinct_texts(table.cells.column(name))
    return DistinctCells(texts, codes, table.rows, table.native.get(name), table.numbered)


def _distinct_texts(column: pa.ChunkedArray) -> tuple[list[str] | pa.Array, np.ndarray]:
    if len(column) <= FEW_CELLS:
        places: dict[str, int] = {}
        found = [places.setdefault(text, len(places)) for text in column.to_pylist()]
        return list(places), np.array(found, np.int32)
    if column.get_total_buffer_size() > 2**30:
        column = column.cast(pa.large_string())
    start = column.slice(0, 20 * FEW_CELLS)
    if len(pc.unique(start)) == len(start) < len(column):
        return column.combine_chunks(), np.arange(len(column), dtype=np.int32)
    texts, codes = dictionary_encode(column)
    return texts.to_pylist() if len(texts) <= FEW_CELLS else texts, codes


def dictionary_encode(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = pc.dictionary_encode(in_few_chunks(texts))
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    if not chunks:
        return string_array([]), np.empty(0, np.int32)
    distinct = chunks[-1].dictionary
    indices = [np.asarray(chunk.indices) for chunk in chunks]
    small = np.uint8 if len(distinct) <= 256 else np.int32
    return distinct, np.concatenate(indices, dtype=small, casting="unsafe")
