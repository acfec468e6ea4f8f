"""Giving a worklist back the insurer's own columns whose names a result took."""

from dataclasses import replace

import pyarrow.compute as pc

from claimsift.reading.cells.table import Table
from claimsift.scoring.pipeline.result_columns import RESULT_COLUMNS, SCORE, displaced_name


def with_own_columns(table: Table) -> Table:
    """The table without the results that have a common name, and with its own such columns."""
    cells = table.cells
    for column in RESULT_COLUMNS:
        if not (column.common_name and (name := column.find_in(table))):
            continue
        cells = cells.drop_columns([name])
        if aside := table.find(displaced_name(column.name)):
            # Claims from before any worklist, stacked with one, have their value under the name.
            unscored = pc.equal(table.cells[table.require(SCORE)], "")
            values = pc.if_else(unscored, table.cells[name], table.cells[aside])
            cells = cells.set_column(
                cells.column_names.index(aside), aside[: len(column.name)], values
            )
    return table if cells is table.cells else replace(table, cells=cells)
