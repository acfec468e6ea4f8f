"""Dates that are entered only once a claim has been dealt with."""

import numpy as np

from claimsift.checks.column_facts import KEEP_IF_EARLY, ColumnFacts
from claimsift.columns.words import mentions
from claimsift.findings import Finding

AFTERWARDS = r"clos.*|settle.*|paid|payment|decision|decided|export.*|updated?|modified"


def dated_afterwards(facts: ColumnFacts) -> Finding | None:
    """How long a claim took says whether it was investigated, and a new claim has no such date."""
    if facts.column.kind != "date" or facts.time is None:
        return None
    delay = facts.column.values - facts.time
    delay = delay[~np.isnan(delay)]
    if not mentions(facts.name, AFTERWARDS) or not delay.size or (delay > 0).mean() < 0.8:
        return None
    message = (
        f'"{facts.name}" is dated afterwards: it follows the claim\'s time in '
        f"{(delay > 0).mean():.0%} of claims, and its name speaks of handling the claim."
    )
    return Finding("dated-afterwards", "warning", facts.name, message, KEEP_IF_EARLY)
