"""Finding the column that a config or plan names."""

import numpy as np
import pyarrow as pa

from claimsift.columns.column import Column, Columns, Kind
from claimsift.errors import InputError
from claimsift.io.table import Table


def named_column(columns: Columns, name: str, asker: str, *kinds: Kind) -> Column:
    """The column of that name, spelt in any way that a table accepts, and of one of `kinds`."""
    if name not in columns:
        header = pa.table({own: pa.nulls(0) for own in columns})
        name = Table(asker, header, np.empty(0, dtype=int)).require(name)
    column = columns[name]
    if kinds and column.kind not in kinds:
        raise InputError(
            f'{asker}: column "{name}" is read as {column.kind}, and must be {" or ".join(kinds)}.',
            "name another column, or force this column's kind in the config or plan.",
            name,
        )
    return column
