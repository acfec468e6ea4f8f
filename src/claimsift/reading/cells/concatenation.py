"""Concatenate tables that hold parts of one source.

A "native" column held typed numbers or dates in its source. `Table.native` maps each such column to
those of its cells that were text. `Table.several` maps each joined column in which a claim has
several values to an example for messages, and the earliest part's example is kept.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.table import Table

# A number such as 1.234, whose point could be a thousands separator.
_LIKE_THOUSANDS = re.compile(r"-?[0-9]{1,3}\.[0-9]{3}")


def with_columns(table: Table, names: Sequence[str]) -> Table:
    """Return the table with just these columns, in this order. Those that it lacks are blank."""
    if table.names == list(names):
        return table
    present, blank = set(table.names), pa.repeat("", len(table))
    columns = [table.cells[name] if name in present else blank for name in names]
    return replace(table, cells=pa.table(columns, list(names)))


def concatenate_tables(parts: Sequence[Table]) -> Table:
    """Return the rows of all the parts, under the union of their columns."""
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    parts = [with_columns(part, names) for part in parts]
    native = parts[0].native
    if any(part.native != native for part in parts):
        mixed = {name for part in parts for name in part.native} & set(names)
        native = {name: _text_cells(parts, name) for name in mixed}
        for name, text_cells in native.items():
            parts = [_disambiguate_numbers(part, name, text_cells) for part in parts]
    return replace(
        parts[0],
        cells=pa.concat_tables([part.cells for part in parts]),
        rows=np.concatenate([part.rows for part in parts]),
        native=native,
        several={name: note for part in reversed(parts) for name, note in part.several.items()},
    )


def _text_cells(parts: Sequence[Table], name: str) -> frozenset[str]:
    """Return the cells that were text, in a column that is native in at least one part."""
    cells: set[str] = set()
    for part in parts:
        written = part.native.get(name)
        cells.update(pc.unique(part.cells[name]).to_pylist() if written is None else written)
    return frozenset(cells - {""})


def _disambiguate_numbers(part: Table, name: str, text_cells: frozenset[str]) -> Table:
    """Respell typed numbers that look the same as an ambiguous text cell of another part.

    The number 1.234 becomes 1.2340 if `text_cells` has the text 1.234, which may mean 1,234.
    """
    if name not in part.native or not text_cells:
        return part
    column = part.cells[name]
    shared = text_cells.intersection(pc.unique(column).to_pylist()) - part.native[name]
    if not (ambiguous := string_array(filter(_LIKE_THOUSANDS.fullmatch, shared))):
        return part
    padded = pc.if_else(
        pc.is_in(column, ambiguous), pc.binary_join_element_wise(column, "0", ""), column
    )
    return replace(part, cells=part.cells.set_column(part.names.index(name), name, padded))
