"""The worklist's column `rules`, told from an insurer's own column of that name."""

from dataclasses import replace

import pyarrow.compute as pc

from claimsift.io.table import Table
from claimsift.scoring.result_columns import RULES, columns_after_results, is_worklist

_SET_ASIDE = f"{RULES} (input)"


def _written_by_score(table: Table) -> str | None:
    """`score` writes it among its results, and the insurer's own columns before those."""
    name, score = table.find(RULES), table.find("fraud_score")
    if not (name and score and is_worklist(table)):
        return None
    if table.find(_SET_ASIDE):
        return name
    place = table.names.index(name)
    if place < table.names.index(score):
        return None
    added = name in columns_after_results(table) and table.names[place - 1] != table.find("refer")
    return None if added else name


def without_fired_rules(table: Table) -> Table:
    """A worklist without the names of the rules that fired, and with its own `rules` back."""
    if (name := _written_by_score(table)) is None:
        return table
    cells = table.cells.drop_columns([name])
    if own := table.find(_SET_ASIDE):
        # Claims from before any worklist, stacked with one, have their own value under `rules`.
        unscored = pc.equal(table.cells[table.require("fraud_score")], "")
        values = pc.if_else(unscored, table.cells[name], table.cells[own])
        cells = cells.set_column(cells.column_names.index(own), own[: len(RULES)], values)
    return replace(table, cells=cells)
