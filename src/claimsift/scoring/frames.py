"""Claims and worklists as pandas frames, for callers in Python."""

import numpy as np
import pandas as pd
import pyarrow as pa

from claimsift.claims.columns import Column, Columns
from claimsift.claims.reader import Source
from claimsift.claims.table import ReadOptions, Table
from claimsift.findings import warn_of
from claimsift.scoring.model import FraudModel
from claimsift.scoring.worklist import Request, score_claims


def _series(table: Table, column: Column) -> pd.Series:
    if column.kind == "text":
        return pd.Series(table.cells[column.name], dtype="str").mask(column.missing)
    if column.kind == "category":
        return pd.Series(np.array([*column.levels, None], object)[column.values], dtype="str")
    if column.kind == "date":
        return pd.Series((column.values * 86_400).round().astype("datetime64[s]"))
    whole = (column.values % 1 == 0).all() and (np.abs(column.values) < 2**53).all()
    return pd.Series(column.values.astype(np.int64) if whole else column.values)


def typed_frame(table: Table, columns: Columns) -> pd.DataFrame:
    return pd.DataFrame({name: _series(table, column) for name, column in columns.items()})


def worklist_frame(
    model: FraudModel, claims: Source, options: ReadOptions, request: Request
) -> pd.DataFrame:
    """A pandas frame keeps its index and its own values; a file's cells come back as text."""
    worklist = score_claims(model, claims, options, request)
    warn_of(worklist.notices)
    frame: pd.DataFrame = pa.concat_tables(worklist.batches()).to_pandas()
    if isinstance(claims, pd.DataFrame) and len(claims) == len(frame):
        frame.index = claims.index
        given = frame.columns[: list(frame.columns).index("fraud_score")]
        for name in given.intersection(claims.columns):
            frame[name] = claims[name].array
    return frame
