"""Whether a share has really moved: beyond sampling error, and by enough to matter."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2, hypergeom

# A share must move by this much, or by the smaller gap while also changing by the factor.
_GAP, _SMALL_GAP, _FACTOR = 0.07, 0.02, 2.5
_MIN_EXPECTED, _MIN_IN_TRAINING = 10, 30
_SCATTERED = 0.1


@dataclass(frozen=True)
class Shares:
    """Shares of a sample whose effective size is `claims`."""

    values: np.ndarray
    claims: float


def is_material(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    low, high = np.minimum(before, now), np.maximum(before, now)
    multiplied = (high >= _FACTOR * low) | (1 - low >= _FACTOR * (1 - high))
    return (high - low >= _GAP) | ((high - low >= _SMALL_GAP) & multiplied)


def p_values(before: Shares, now: Shares, allowed: np.ndarray | float = 0.0) -> np.ndarray:
    """For each share, the two-sided p-value of its move beyond `allowed`.

    Fisher's exact test, which holds for a batch of 30 and for a share of 0.
    """
    gap = now.values - before.values
    # A fall in a share is a rise in the rest.
    was, seen = (np.where(gap < 0, 1 - sample.values, sample.values) for sample in (before, now))
    earlier, later = max(round(before.claims), 1), max(round(now.claims), 1)
    cases = np.round(seen * later)
    total = cases + np.round(np.minimum(was + allowed, 1) * earlier)
    chance = np.ones(len(gap))
    far = np.abs(gap) > allowed
    chance[far] = 2 * hypergeom.sf(cases[far] - 1, earlier + later, total[far], later)
    return chance.clip(max=1)


def moved(
    before: Shares, now: Shares, allowed: np.ndarray | float, false_warnings: float
) -> np.ndarray:
    """Which shares moved. Chance alone marks any in at most `false_warnings` of batches."""
    found = is_material(before.values, now.values)
    chances = p_values(
        Shares(before.values[found], before.claims),
        Shares(now.values[found], now.claims),
        np.broadcast_to(allowed, len(found))[found],
    )
    found[found] = chances < false_warnings / len(found)
    return found


def scattered(before: Shares, now: Shares, allowed: np.ndarray, false_warnings: float) -> bool:
    """Whether many categories each moved a little, and together by much: Pearson's test."""
    common = (before.values * now.claims >= _MIN_EXPECTED) & (
        before.values * before.claims >= _MIN_IN_TRAINING
    )
    if common.sum() < 3:
        return False
    gaps = (np.abs(now.values - before.values) - allowed).clip(0)[common]
    pooled = np.average([before.values, now.values], 0, [before.claims, now.claims])[common]
    sampling_variance = pooled * (1 / before.claims + 1 / now.claims)
    excess = np.sqrt((gaps**2 - sampling_variance).clip(0)).sum() / 2
    chance = chi2.sf((gaps**2 / sampling_variance).sum(), common.sum())
    return bool(excess >= _SCATTERED and chance < false_warnings)
