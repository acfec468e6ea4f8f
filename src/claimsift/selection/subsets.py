"""Compare the scores of subsets of columns, for searches that select columns."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from claimsift.evaluation.difference import Difference
from claimsift.models.family import Candidate

_FALSE_POSITIVES = 3  # The useless columns that chance alone may carry over the threshold.
# A gain's standard error is at least this share of the figure's own. Otherwise two nearly identical
# fits could differ significantly by an amount too small to matter.
_NOISE_FLOOR = 0.1
_ROUNDING = 1e-9  # Gaps and standard errors below this are rounding error.


@dataclass(frozen=True)
class Subset:
    """Column positions, in rising order, and the candidate model to fit on them."""

    columns: tuple[int, ...]
    candidate: Candidate

    def __len__(self) -> int:
        return len(self.columns)

    def toggled(self, columns: Iterable[int]) -> "Subset":
        """Return the subset with each of `columns` dropped if it is in, and added if it is not."""
        return Subset(tuple(sorted(set(self.columns) ^ set(map(int, columns)))), self.candidate)


@dataclass(frozen=True, eq=False)
class SubsetScore:
    """How a subset did on held-out claims, among which were this many `frauds`.

    `merit` is the search's criterion, signed so that more is better. `influence` holds the terms of
    its sampling error, one for each bucket of claims. Their squares sum to its variance, and all
    subsets use the same buckets, so two scores can be compared as a pair.
    """

    subset: Subset
    merit: float
    influence: np.ndarray
    frauds: int

    @property
    def sort_key(self) -> tuple[float, int]:
        """The order of merit. Of two subsets with the same merit, the smaller is the better."""
        return round(self.merit, 9), -len(self.subset)

    def z_score(self, other: "SubsetScore") -> float:
        """Return the gain over `other` in standard errors, paired claim by claim."""
        gain = self.merit - other.merit
        if abs(gain) < _ROUNDING:
            return 0.0
        variance = max(self.influence @ self.influence, other.influence @ other.influence)
        noise_floor = max(_NOISE_FLOOR**2 * variance, _ROUNDING**2)
        paired = self.influence - other.influence
        return Difference.from_influence(gain, paired, noise_floor).z_score

    def penalised_z(self, other: "SubsetScore", threshold: float) -> float:
        """Return the z-score, less `threshold`·√k for k extra columns, or plus that for k fewer."""
        extra = len(self.subset) - len(other.subset)
        return self.z_score(other) - math.copysign(threshold * math.sqrt(abs(extra)), extra)


def pool_splits(scores: Sequence[SubsetScore]) -> SubsetScore:
    """Return one subset's mean score over splits, each weighted by its held-out frauds."""
    frauds = [score.frauds for score in scores]
    merit = np.average([score.merit for score in scores], weights=frauds)
    influence = np.average([score.influence for score in scores], axis=0, weights=frauds)
    return SubsetScore(scores[0].subset, float(merit), influence, sum(frauds))


def best_of(scores: Iterable[SubsetScore]) -> SubsetScore:
    """Return the score with the highest merit, and among equals the fewest columns."""
    return max(scores, key=lambda score: score.sort_key)


def z_threshold(columns: int) -> float:
    """Return the z-score that a column must reach. It rises with the number of columns tried.

    Chance alone would carry three useless columns over it. Fewer do pass, because a useless column
    also makes the fit overfit.
    """
    return max(NormalDist().inv_cdf(columns / (columns + _FALSE_POSITIVES)), 1.0)
