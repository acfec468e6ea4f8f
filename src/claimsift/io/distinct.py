"""A column as its distinct cells, so that each spelling is parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.io.arrays import strings, take, to_numpy
from claimsift.io.table import Table

# Up to this many cells, Python is quicker than setting up Arrow's kernels.
FEW = 500

MISSING = frozenset(
    {"", "?", "??", "-", "--", "---", "–", "—", ".", "na", "n/a", "n.a.", "n.a", "<na>", "nan"}
    | {"nat", "null", "(null)", "\\n", "(blank)", "missing", "k.a.", "n/d", "n.d."}
)
# Missing among amounts and dates, but a category among a few counts: none, 1, 2.
NO_VALUE = frozenset({"none", "nil", "unknown", "not known", "not available", "not applicable"})
ERROR_VALUES = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#¡valor!", "#¡div/0!", "#n/d"}
    | {"#valore!", "#valor!", "#waarde!", "#n/b", "#error!", "#field!", "#getting_data"}
)


@dataclass(frozen=True)
class Cell:
    row: int
    text: str

    def __str__(self) -> str:
        text = self.text.strip()
        return f'"{text[:60]}{"…" * (len(text) > 60)}" in row {self.row}'


@dataclass(frozen=True)
class Distinct:
    """`codes` gives each row's place in `texts`, which are in order of first appearance.

    `texts` is a list where they are few, and an Arrow array where they are many. A column
    that starts without any repeat is not searched for them, so such an array may hold some.
    """

    texts: list[str] | pa.Array
    codes: np.ndarray
    rows: np.ndarray
    written: frozenset[str] | None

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
        return take(self.texts, np.asarray(places, np.int64)).to_pylist()

    def cell(self, place: int) -> Cell:
        """The first cell with the text at `place`."""
        return Cell(int(self.rows[(self.codes == place).argmax()]), self.at([place])[0])


def distinct_cells(table: Table, name: str) -> Distinct:
    column = table.cells.column(name)
    if len(column) <= FEW:
        places: dict[str, int] = {}
        found = [places.setdefault(text, len(places)) for text in column.to_pylist()]
        return Distinct(list(places), np.array(found, np.int32), table.rows, table.native.get(name))
    if column.get_total_buffer_size() > 2**30:
        column = column.cast(pa.large_string())
    start = column.slice(0, 20 * FEW)
    if len(pc.unique(start)) == len(start) < len(column):
        every = np.arange(len(column), dtype=np.int32)
        return Distinct(column.combine_chunks(), every, table.rows, table.native.get(name))
    texts, codes = encode(column)
    few = len(texts) <= FEW
    return Distinct(texts.to_pylist() if few else texts, codes, table.rows, table.native.get(name))


def encode(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = pc.dictionary_encode(texts)
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    if not chunks:
        return strings([]), np.empty(0, np.int32)
    distinct = chunks[-1].dictionary
    indices = [to_numpy(chunk.indices) for chunk in chunks]
    small = np.uint8 if len(distinct) <= 256 else np.int32
    return distinct, np.concatenate(indices, dtype=small, casting="unsafe")


@dataclass(frozen=True)
class Readings:
    """What each distinct cell means under each convention: NaN where it cannot be read so.

    `values` has a row for each of `conventions`. `tags` lists the places of cells that have
    something to note: "blank", "no-value", "error", "word" (not of this kind at all), or a
    parser's own tag.
    """

    cells: Distinct
    conventions: tuple[str, ...]
    values: np.ndarray
    tags: dict[str, list[int]]

    def tagged(self, *tags: str) -> np.ndarray:
        mask = np.zeros(len(self.cells), bool)
        for tag in tags:
            if tag in self.tags:
                mask[self.tags[tag]] = True
        return mask


def missing_tag(key: str) -> str | None:
    """Why a `caseless` cell of a number or date column has no value, if it has none."""
    if key in MISSING:
        return "blank"
    if key in NO_VALUE:
        return "no-value"
    return "error" if key in ERROR_VALUES else None
