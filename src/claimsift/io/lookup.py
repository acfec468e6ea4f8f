"""A joined table with one row for each key."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.errors import InputError
from claimsift.io import limits
from claimsift.io.keys import row_keys
from claimsift.io.table import Table

SEPARATOR = "; "


@dataclass(frozen=True)
class Lookup:
    """`places` gives each key's row in `columns`, and `rows` how many rows of the table it had.

    `several` marks, for a column, the keys with more than one value.
    """

    places: dict[str, int]
    rows: np.ndarray
    columns: dict[str, pa.Array]
    several: dict[str, np.ndarray]


def lookup_of(
    table: Table, key: Sequence[str], exact: Sequence[bool], missing: Sequence[str]
) -> Lookup:
    key = table.require_all(key)
    keys, codes = row_keys([table.cells[name] for name in key], exact, missing)
    places = {key: place for place, key in enumerate(keys.to_pylist()) if key is not None}
    rows = np.bincount(codes, minlength=len(keys))
    keyed = np.asarray(keys.is_valid())
    _, firsts = np.unique(codes, return_index=True)
    repeated = ((rows > 1) & keyed)[codes]
    columns, several = {}, {}
    for name in [name for name in table.names if name not in key]:
        cells = table.cells[name].cast(pa.large_string()).combine_chunks()
        columns[name] = cells.take(firsts)
        if repeated.any():
            counts, values = _gathered(cells.filter(repeated), codes[repeated], len(keys))
            columns[name] = pc.if_else(rows > 1, values, columns[name])
            if (counts > 1).any():
                several[name] = counts > 1
                _check_length(table, key, name, values, firsts)
    return Lookup(places, rows, columns, several)


def _gathered(cells: pa.Array, codes: np.ndarray, keys: int) -> tuple[np.ndarray, pa.Array]:
    """For each key, how many different values it has, and those values in one cell."""
    pairs = pa.table({"key": codes, "value": pc.utf8_trim_whitespace(cells)})
    pairs = pairs.filter(pc.not_equal(pairs["value"], "")).group_by(["key", "value"]).aggregate([])
    pairs = pairs.sort_by([("key", "ascending"), ("value", "ascending")])
    counts = np.bincount(np.asarray(pairs["key"]), minlength=keys)
    offsets = np.append(0, counts.cumsum())
    lists = pa.LargeListArray.from_arrays(offsets, pairs["value"].combine_chunks())
    return counts, pc.binary_join(lists, pa.scalar(SEPARATOR, pa.large_string()))


def _check_length(
    table: Table, key: Sequence[str], name: str, values: pa.Array, firsts: np.ndarray
) -> None:
    lengths = np.asarray(pc.utf8_length(values))
    if lengths.max() > limits.CELL_CHARACTERS:
        raise InputError(
            f"{table.source}: the rows for {key_text(table, key, firsts[lengths.argmax()])} have "
            f'more than {limits.CELL_CHARACTERS:,} characters in "{name}", which is the limit.',
            "check that the key names one claim, policy or person.",
            name,
        )


def key_text(table: Table, key: Sequence[str], place: int) -> str:
    """One row's key, as a message quotes it."""
    return " and ".join(f'{name} "{table.cells[name][int(place)].as_py()[:60]}"' for name in key)
