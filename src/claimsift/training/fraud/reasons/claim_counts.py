"""Counts training claims and their frauds without weights, for reasons and the report to quote."""

import numpy as np

from claimsift.dataset.outcomes.weighting import Outcomes
from claimsift.reading.parsing.checkers import Checker
from claimsift.scoring.model_file.reason_basis import KnownAs


def count_marks(outcomes: Outcomes) -> np.ndarray:
    """Mark the rows that add to each field of `ClaimCounts`, as a matrix of rows × fields.

    A fraud that came to light without a check is not among the checked claims.
    """
    known = outcomes.counted & outcomes.decided & ~outcomes.unchecked
    return np.column_stack([known & (outcomes.outcome == 1), known, outcomes.counted])


def counts_by_bin(marks: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    """Add up the `count_marks` of the rows in each of `size` bins, as a matrix of bins × fields."""
    return np.column_stack([np.bincount(bins[marked], minlength=size) for marked in marks.T])


def known_as(outcomes: Outcomes) -> KnownAs:
    """Return the word for the claims that have an outcome.

    A worklist's referrals and audit are "checked" claims even if all other rows were deleted.
    """
    was_chosen = np.isin(outcomes.checker, (Checker.COLUMNS, Checker.AUDIT))
    if np.any((outcomes.unchecked | was_chosen) & outcomes.counted):
        return "checked"
    return "training" if outcomes.decided[outcomes.counted].all() else "settled"
