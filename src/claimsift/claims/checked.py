"""Outcomes exist only for claims that someone checked."""

import numpy as np

from claimsift.claims.table import ReadOptions, Table
from claimsift.findings import Finding


def checked_weights(
    table: Table, outcome: np.ndarray, options: ReadOptions
) -> tuple[np.ndarray, list[Finding]]:
    """How many claims each one with an outcome stands for, and what the user should know."""
    return np.ones(len(table)), []
