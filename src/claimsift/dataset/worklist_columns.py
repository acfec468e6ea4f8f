"""Columns that people added to a worklist, such as the investigator. No new claim has them."""

import numpy as np

from claimsift.dataset.checks.column_facts import KEEP_IF_EARLY
from claimsift.findings import Finding
from claimsift.reading.columns.column import Columns

_NEARLY_ALL = 0.98
_MIN_OTHERS = 20


def _only_for(filled: np.ndarray, chosen: np.ndarray) -> bool:
    others = filled[~chosen]
    rare = others.sum() <= (1 - _NEARLY_ALL) * min(filled.sum(), len(others))
    return bool(len(others) >= _MIN_OTHERS and filled[chosen].mean() >= 0.5 and rare)


def added_by_checkers(
    columns: Columns, after_results: list[str], listed: np.ndarray, checked: np.ndarray
) -> dict[str, Finding]:
    """The columns that only `checked` claims have, or only those that were `listed` on a worklist.

    `after_results` are the columns to the right of those that `score` wrote, which come last.
    """
    found = {}
    for name, column in columns.items():
        filled = ~column.missing
        if checked.any() and _only_for(filled, checked):
            why = "is filled in only for claims that were checked"
        elif name in after_results and filled.any() and not filled[~listed].any():
            why = "was added to a worklist after its claims were scored"
        else:
            continue
        found[name] = Finding(
            "only-in-worklists", "warning", name, f'"{name}" {why}.', KEEP_IF_EARLY
        )
    return found
