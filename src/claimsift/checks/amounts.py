"""Amounts that no claim has: a placeholder such as 9999999, or a slip of the keyboard."""

import re
from dataclasses import replace

import numpy as np

from claimsift.columns.column import Column
from claimsift.findings import Finding

# Real amounts thin out by degrees. Odd ones lie beyond a gap of this factor, and are few.
_GAP, _GAP_TO_NINES, _MOST_ODD = 15, 1.5, 0.1
_FEWEST_TO_JUDGE, _ROWS_NAMED = 30, 5


def _least_odd_size(sizes: np.ndarray) -> float:
    top = np.unique(sizes[sizes >= np.quantile(sizes, 1 - _MOST_ODD, method="lower")])
    steps = top[1:] / top[:-1]
    odd = steps >= _GAP
    if steps.size and re.fullmatch(r"9{5,}\.(99|00)", f"{top[-1]:.2f}"):
        odd[-1] |= steps[-1] >= _GAP_TO_NINES
    return float(top[1:][odd].min(initial=np.inf))


def without_odd_amounts(column: Column, rows: np.ndarray) -> tuple[Column, list[Finding]]:
    """The amounts with the odd ones blank. `rows` are the claims' row numbers in the file."""
    sizes = np.abs(np.nan_to_num(column.values))
    if np.count_nonzero(sizes) < _FEWEST_TO_JUDGE:
        return column, []
    odd = sizes >= _least_odd_size(sizes[sizes > 0])
    if not (count := int(odd.sum())):
        return column, []
    first = zip(column.values[odd][:_ROWS_NAMED], rows[odd], strict=False)
    named = ", ".join(f"{value:,.0f} in row {row}" for value, row in first)
    more = f" and {count - _ROWS_NAMED:,} more" * (count > _ROWS_NAMED)
    message = (
        f'Column "{column.name}" has {named}{more}, while no other amount is above '
        f"{sizes[~odd].max():,.0f}. Such amounts are read as blank."
    )
    hint = "Correct them. If they are real, the forecast leaves out what such a claim may save."
    evidence: dict[str, float | str] = {"cells": count, "row": int(rows[odd][0])}
    finding = Finding("odd-amounts", "warning", column.name, message, hint, evidence)
    return replace(column, values=np.where(odd, np.nan, column.values)), [finding]
