"""Convert typed columns to a pandas frame."""

import numpy as np
import pandas as pd

from claimsift.reading.cells.table import Table
from claimsift.reading.columns.column import Column, Columns


def _series(table: Table, column: Column) -> pd.Series:
    """Convert one column to the matching pandas type. Text is kept as written in `table`.

    A date's values are days since 1970, and a time's are hours since midnight.
    """
    if column.kind == "text":
        return pd.Series(table.cells[column.name], dtype="str").mask(column.missing)
    if column.coded:
        # The values are indexes into `levels`. A blank is -1, which picks the None.
        return pd.Series(np.array([*column.levels, None], object)[column.values], dtype="str")
    if column.kind == "date":
        return pd.Series((column.values * 86_400).round().astype("datetime64[s]"))
    if column.kind == "time":
        return pd.Series((column.values * 3_600).round().astype("datetime64[s]")).dt.time
    whole = (column.values % 1 == 0).all() and (np.abs(column.values) < 2**53).all()
    return pd.Series(column.values.astype(np.int64) if whole else column.values)


def typed_frame(table: Table, columns: Columns) -> pd.DataFrame:
    """Return a frame of the `columns` that were read from `table`."""
    return pd.DataFrame({name: _series(table, column) for name, column in columns.items()})
