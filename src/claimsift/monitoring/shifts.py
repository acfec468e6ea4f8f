"""Test whether shares of claims have moved since training: beyond chance, and enough to matter.

`allowed` is how far a share may move anyway, going by how it moved within the training data.
`false_warnings` is the chance, with no real move, that a test reports one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2, hypergeom

# A move matters if it is 7 percentage points, or if it is 2 points and also a factor of 2.5.
_LARGE_GAP = 0.07
_SMALL_GAP = 0.02
_FACTOR = 2.5
# Pearson's test takes only categories with this many claims expected now, and seen in training.
_MIN_EXPECTED = 10
_MIN_IN_TRAINING = 30
# Many small moves matter if their total variation distance, net of sampling error, is this large.
_MIN_TOTAL_SHIFT = 0.1


@dataclass(frozen=True)
class Shares:
    """Shares of a sample whose effective size is `claims`."""

    values: np.ndarray
    claims: float


def _is_material(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Mark the shares that moved by enough to matter."""
    low, high = np.minimum(before, now), np.maximum(before, now)
    multiplied = (high >= _FACTOR * low) | (1 - low >= _FACTOR * (1 - high))
    return (high - low >= _LARGE_GAP) | ((high - low >= _SMALL_GAP) & multiplied)


def p_values(before: Shares, now: Shares, allowed: np.ndarray | float = 0.0) -> np.ndarray:
    """Return, for each share, the two-sided p-value of its move beyond `allowed`.

    This is Fisher's exact test, which holds for a batch of 30 and for a share of 0.
    """
    gap = now.values - before.values
    # A fall in a share is a rise in the rest.
    share_before, share_now = (
        np.where(gap < 0, 1 - sample.values, sample.values) for sample in (before, now)
    )
    size_before, size_now = max(round(before.claims), 1), max(round(now.claims), 1)
    cases = np.round(share_now * size_now)
    total = cases + np.round(np.minimum(share_before + allowed, 1) * size_before)
    p_value = np.ones(len(gap))
    beyond_allowed = np.abs(gap) > allowed
    p_value[beyond_allowed] = 2 * hypergeom.sf(
        cases[beyond_allowed] - 1, size_before + size_now, total[beyond_allowed], size_now
    )
    return p_value.clip(max=1)


def moved(
    before: Shares, now: Shares, allowed: np.ndarray | float, false_warnings: float
) -> np.ndarray:
    """Mark the shares that moved materially and significantly, with Bonferroni's correction."""
    marked = _is_material(before.values, now.values)
    chances = p_values(
        Shares(before.values[marked], before.claims),
        Shares(now.values[marked], now.claims),
        np.broadcast_to(allowed, len(marked))[marked],
    )
    marked[marked] = chances < false_warnings / len(marked)
    return marked


def scattered(before: Shares, now: Shares, allowed: np.ndarray, false_warnings: float) -> bool:
    """Return whether many categories each moved a little, and together by much: Pearson's test."""
    common = (before.values * now.claims >= _MIN_EXPECTED) & (
        before.values * before.claims >= _MIN_IN_TRAINING
    )
    if common.sum() < 3:
        return False
    gaps = (np.abs(now.values - before.values) - allowed).clip(0)[common]
    sizes = before.claims, now.claims
    pooled = np.average([before.values, now.values], axis=0, weights=sizes)[common]
    sampling_variance = pooled * (1 / before.claims + 1 / now.claims)
    total_shift = np.sqrt((gaps**2 - sampling_variance).clip(0)).sum() / 2
    p_value = chi2.sf((gaps**2 / sampling_variance).sum(), common.sum())
    return bool(total_shift >= _MIN_TOTAL_SHIFT and p_value < false_warnings)
