"""Tables that hold parts of one source, put one below the other."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.table import Table

_LIKE_THOUSANDS = re.compile(r"-?[0-9]{1,3}\.[0-9]{3}")


def with_columns(table: Table, names: Sequence[str]) -> Table:
    """The table with just these columns, in this order. Those that it lacks are blank."""
    if table.names == list(names):
        return table
    present, blank = set(table.names), pa.repeat("", len(table))
    columns = [table.cells[name] if name in present else blank for name in names]
    return replace(table, cells=pa.table(columns, list(names)))


def concatenate_tables(parts: Sequence[Table]) -> Table:
    """The rows of all the parts, under all their columns."""
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    parts = [with_columns(part, names) for part in parts]
    native = parts[0].native
    if any(part.native != native for part in parts):
        mixed = {name for part in parts for name in part.native} & set(names)
        native = {name: _written(parts, name) for name in mixed}
        for name, written in native.items():
            parts = [_told_apart(part, name, written) for part in parts]
    return replace(
        parts[0],
        cells=pa.concat_tables([part.cells for part in parts]),
        rows=np.concatenate([part.rows for part in parts]),
        native=native,
        several={name: why for part in reversed(parts) for name, why in part.several.items()},
    )


def _written(parts: Sequence[Table], name: str) -> frozenset[str]:
    """The cells that were text, in a column that holds real numbers or dates in some part."""
    cells: set[str] = set()
    for part in parts:
        written = part.native.get(name)
        cells.update(pc.unique(part.cells[name]).to_pylist() if written is None else written)
    return frozenset(cells - {""})


def _told_apart(part: Table, name: str, written: frozenset[str]) -> Table:
    """A real 1.234 becomes 1.2340, where another part has the text 1.234, which may be 1,234."""
    if name not in part.native or not written:
        return part
    column = part.cells[name]
    shared = written.intersection(pc.unique(column).to_pylist()) - part.native[name]
    if not (alike := string_array(filter(_LIKE_THOUSANDS.fullmatch, shared))):
        return part
    longer = pc.if_else(
        pc.is_in(column, alike), pc.binary_join_element_wise(column, "0", ""), column
    )
    return replace(part, cells=part.cells.set_column(part.names.index(name), name, longer))
