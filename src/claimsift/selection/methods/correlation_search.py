"""A subset search that fits no model: Hall's correlation-based feature selection (CFS)."""

from collections.abc import Callable, Collection
from functools import cache
from itertools import combinations

import numpy as np

from claimsift.selection.judge import Judge
from claimsift.selection.methods.filters import cells, effective_claims
from claimsift.selection.strategies import MethodResult

_FRAUD = -1


def cramers_v(first: np.ndarray, second: np.ndarray, shares: np.ndarray, claims: float) -> float:
    """The association of two columns of codes, from 0 to 1, less what chance would give."""
    margins = np.bincount(first, shares), np.bincount(second, shares)
    _, pair = np.unique(first * len(margins[1]) + second, return_inverse=True)
    joint = np.bincount(pair, shares)[pair]
    phi_squared = shares @ (joint / (margins[0][first] * margins[1][second])) - 1
    free = [int(np.count_nonzero(margin)) - 1 for margin in margins]
    return float(np.sqrt(max(phi_squared - free[0] * free[1] / claims, 0) / max(min(free), 1)))


def merit(columns: Collection[int], association: Callable[[int, int], float]) -> float:
    """Σ r(column, fraud) / √(k + 2·Σ r(column, column)): how the columns' sum would correlate."""
    relevance = sum(association(_FRAUD, column) for column in columns)
    redundancy = sum(association(*pair) for pair in combinations(sorted(columns), 2))
    return relevance / float(np.sqrt(len(columns) + 2 * redundancy))


def correlation_search(judge: Judge, top: int | None) -> MethodResult:
    """From the kept columns, add or drop the column that raises the merit most, up to a peak."""
    claims, kept = judge.claims, frozenset(judge.kept)
    codes = {column: cells(claims, column) for column in (*judge.free, *kept)}
    codes[_FRAUD] = claims.fraud.astype(np.intp)
    shares, count = claims.weight / claims.weight.sum(), effective_claims(claims)

    @cache
    def association(first: int, second: int) -> float:
        return cramers_v(codes[first], codes[second], shares, count)

    current, reached = kept, merit(kept, association) if kept else -1.0
    while near := [columns for column in judge.free if (columns := current ^ {column})]:
        merits = [merit(columns, association) for columns in near]
        if max(merits) <= reached + 1e-12:
            break
        current, reached = near[int(np.argmax(merits))], max(merits)
    return MethodResult(judge.subset(current))
