"""Count training claims and their frauds without weights, for reasons and the report to quote.

To check a claim is to investigate it. A claim may have several rows, of which only one is
`counted`. It is `decided` once its outcome is final.
"""

import numpy as np

from claimsift.dataset.outcomes.weighting import Outcomes
from claimsift.reading.parsing.checkers import Checker
from claimsift.scoring.model_file.reason_basis import KnownAs


def count_marks(outcomes: Outcomes) -> np.ndarray:
    """Return a boolean matrix of rows × 3, whose column sums are the fields of `ClaimCounts`.

    The columns mark the frauds, the claims with an outcome, and all claims. A fraud that came to
    light without a check is only in the last.
    """
    known = outcomes.counted & outcomes.decided & ~outcomes.unchecked
    return np.column_stack([known & (outcomes.outcome == 1), known, outcomes.counted])


def counts_by_bin(marks: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    """Add up the `count_marks` of the rows in each of `size` bins, as a matrix of bins × fields."""
    return np.column_stack([np.bincount(bins[marked], minlength=size) for marked in marks.T])


def known_as(outcomes: Outcomes) -> KnownAs:
    """Return the word by which reasons call the claims that have an outcome.

    It is "checked" if only some claims were investigated, "settled" if the others are still open,
    and "training" if all have an outcome. Claims that a model or a rule (`Checker.COLUMNS`) or a
    random audit chose are "checked" even if all other rows were deleted from the file.
    """
    was_chosen = np.isin(outcomes.checker, (Checker.COLUMNS, Checker.AUDIT))
    if np.any((outcomes.unchecked | was_chosen) & outcomes.counted):
        return "checked"
    return "training" if outcomes.decided[outcomes.counted].all() else "settled"
