"""Amounts that no claim has: a placeholder such as 9999999, or a slip of the keyboard."""

import re
from dataclasses import replace

import numpy as np

from claimsift.dataset.checks.column_facts import first_cells
from claimsift.findings import Finding
from claimsift.reading.columns.column import Column

# Real amounts thin out by degrees. Odd ones lie beyond a gap: a wide one if they are very few, a
# vast one if there are more, and any clear one if they are all nines.
_GAPS_BY_SHARE = ((15, 0.005), (1_000, 0.3))
_GAP_TO_NINES, _ALWAYS_FEW, _MIN_TO_JUDGE = 1.5, 3, 30


def _least_odd_size(sizes: np.ndarray) -> float:
    distinct, counts = np.unique(sizes, return_counts=True)
    steps, above = distinct[1:] / distinct[:-1], len(sizes) - counts.cumsum()[:-1]
    odd = np.zeros(len(steps), bool)
    for gap, share in _GAPS_BY_SHARE:
        odd |= (steps >= gap) & (above <= max(share * len(sizes), _ALWAYS_FEW))
    if steps.size and re.fullmatch(r"9{5,}\.(99|00)", f"{distinct[-1]:.2f}"):
        odd[-1] |= steps[-1] >= _GAP_TO_NINES
    return float(distinct[1:][odd].min(initial=np.inf))


def without_odd_amounts(column: Column, rows: np.ndarray) -> tuple[Column, list[Finding]]:
    """The amounts with the odd ones blank. `rows` are the claims' row numbers in the file."""
    sizes = np.abs(np.nan_to_num(column.values))
    if np.count_nonzero(sizes) < _MIN_TO_JUDGE:
        return column, []
    odd = sizes >= _least_odd_size(sizes[sizes > 0])
    if not (count := int(odd.sum())):
        return column, []
    named = first_cells(column.values[odd], rows[odd], "{:,.0f}".format)
    message = (
        f'Column "{column.name}" has {named}, while no other amount is above '
        f"{sizes[~odd].max():,.0f}. Such amounts are read as blank."
    )
    hint = "Correct them. If they are real, the forecast leaves out what such a claim may save."
    evidence: dict[str, float | str] = {"cells": count, "row": int(rows[odd][0])}
    finding = Finding("odd-amounts", "warning", column.name, message, hint, evidence)
    return replace(column, values=np.where(odd, np.nan, column.values)), [finding]
