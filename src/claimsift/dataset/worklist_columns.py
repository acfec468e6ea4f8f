"""Find columns that people added to a worklist, such as the investigator, which new claims lack.

A worklist is a file of claims as `score` writes it, with their ranks and referrals. To check a
claim is to investigate it. A finding is a warning or a note for the user.
"""

import numpy as np

from claimsift.dataset.checks.column_facts import KEEP_IF_EARLY
from claimsift.findings import Finding
from claimsift.reading.columns.column import Columns

# A column belongs to the chosen claims if it is blank for 98% of the others, of which there must be
# at least 20.
_NEARLY_ALL = 0.98
_MIN_OTHERS = 20


def _filled_only_for(filled: np.ndarray, chosen: np.ndarray) -> bool:
    """Return whether at least half of the `chosen` rows are filled in, and almost no others."""
    others = filled[~chosen]
    rare = others.sum() <= (1 - _NEARLY_ALL) * min(filled.sum(), len(others))
    return bool(len(others) >= _MIN_OTHERS and filled[chosen].mean() >= 0.5 and rare)


def find_investigation_columns(
    columns: Columns, after_results: list[str], listed: np.ndarray, checked: np.ndarray
) -> dict[str, Finding]:
    """Return a finding for each column that only `checked` claims, or only `listed` ones, have.

    `listed` marks the claims that were on a worklist. `after_results` names the columns to the
    right of those that `score` wrote.
    """
    found = {}
    for name, column in columns.items():
        filled = ~column.missing
        if checked.any() and _filled_only_for(filled, checked):
            why = "is filled in only for claims that were checked"
        elif name in after_results and filled.any() and not filled[~listed].any():
            why = "was added to a worklist after its claims were scored"
        else:
            continue
        found[name] = Finding(
            "only-in-worklists", "warning", name, f'"{name}" {why}.', KEEP_IF_EARLY
        )
    return found
