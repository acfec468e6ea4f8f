"""A subset search that fits no model: Hall's correlation-based feature selection (CFS).

The `Judge` holds the claims. The search chooses among its `free` columns, and its `kept` columns
always stay. A column's codes are integers that stand for its categories, or for the deciles of a
number.
"""

from collections.abc import Callable, Collection
from functools import cache
from itertools import combinations

import numpy as np

from claimsift.selection.judge import Judge
from claimsift.selection.methods.filters import effective_claims, value_codes
from claimsift.selection.strategies import MethodResult

# The outcome is treated as one more column, at this position.
_FRAUD = -1


def cramers_v(first: np.ndarray, second: np.ndarray, shares: np.ndarray, claims: float) -> float:
    """Return Cramér's V, from 0 to 1, of two columns of codes, less what chance would give.

    `shares` are the claims' weights, which sum to 1, and `claims` is their effective number.
    """
    margins = np.bincount(first, shares), np.bincount(second, shares)
    _, pair = np.unique(first * len(margins[1]) + second, return_inverse=True)
    joint = np.bincount(pair, shares)[pair]
    phi_squared = shares @ (joint / (margins[0][first] * margins[1][second])) - 1
    degrees = [int(np.count_nonzero(margin)) - 1 for margin in margins]
    corrected = max(phi_squared - degrees[0] * degrees[1] / claims, 0)
    return float(np.sqrt(corrected / max(min(degrees), 1)))


def merit(columns: Collection[int], association: Callable[[int, int], float]) -> float:
    """Return how strongly the sum of k columns would correlate with fraud.

    That is Σ r(column, fraud) / √(k + 2·Σ r(column, other column)), where r is `association`.
    """
    relevance = sum(association(_FRAUD, column) for column in columns)
    redundancy = sum(association(*pair) for pair in combinations(sorted(columns), 2))
    return relevance / float(np.sqrt(len(columns) + 2 * redundancy))


def correlation_search(judge: Judge, top: int | None) -> MethodResult:
    """From the kept columns, add or drop the column that raises the merit most, up to a peak.

    `top` is only for rankings, and is ignored.
    """
    claims, kept = judge.claims, frozenset(judge.kept)
    codes = {column: value_codes(claims, column) for column in (*judge.free, *kept)}
    codes[_FRAUD] = claims.fraud.astype(np.intp)
    shares, count = claims.weight / claims.weight.sum(), effective_claims(claims)

    @cache
    def association(first: int, second: int) -> float:
        return cramers_v(codes[first], codes[second], shares, count)

    current = kept
    best_merit = merit(kept, association) if kept else -1.0
    while True:
        # The last column is never dropped.
        neighbours = [current ^ {column} for column in judge.free if current != {column}]
        merits = [merit(columns, association) for columns in neighbours]
        if not merits or max(merits) <= best_merit + 1e-12:
            break
        current, best_merit = neighbours[int(np.argmax(merits))], max(merits)
    return MethodResult(judge.subset(current))
