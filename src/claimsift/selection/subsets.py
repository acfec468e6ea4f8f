"""How a subset of columns did, and whether it did better than another by more than noise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from claimsift.models.family import Candidate

_FALSE_POSITIVES = 3
# Near-identical fits differ steadily, but by nothing that matters. So this share of the figure's
# standard error always counts as noise.
_NOISE_FLOOR = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Subset:
    """Columns, in rising order, and the candidate to fit on them."""

    columns: tuple[int, ...]
    candidate: Candidate

    def __len__(self) -> int:
        return len(self.columns)

    def flipped(self, columns: Iterable[int]) -> "Subset":
        """With each of `columns` dropped if it is in, and added if it is not."""
        return Subset(tuple(sorted(set(self.columns) ^ set(map(int, columns)))), self.candidate)


@dataclass(frozen=True, eq=False)
class SubsetScore:
    """A subset's criterion on claims with this many `frauds`, signed so that more is better."""

    subset: Subset
    merit: float
    influence: np.ndarray
    frauds: int

    @property
    def sort_key(self) -> tuple[float, int]:
        """The order of merit. Of two subsets with the same merit, the smaller is the better."""
        return round(self.merit, 9), -len(self.subset)

    def z_score(self, other: "SubsetScore") -> float:
        """The gain over `other` in standard errors, paired claim by claim."""
        gain = self.merit - other.merit
        if abs(gain) < _ROUNDING:
            return 0.0
        variance = max(self.influence @ self.influence, other.influence @ other.influence)
        paired = np.sum((self.influence - other.influence) ** 2)
        return gain / max(math.sqrt(paired + _NOISE_FLOOR**2 * variance), _ROUNDING)

    def penalised_z(self, other: "SubsetScore", threshold: float) -> float:
        """The z-score, less `threshold`·√k for k extra columns."""
        extra = len(self.subset) - len(other.subset)
        return self.z_score(other) - math.copysign(threshold * math.sqrt(abs(extra)), extra)


def pooled(scores: Sequence[SubsetScore]) -> SubsetScore:
    """One subset's mean score over splits, each weighted by the frauds that it judged."""
    frauds = [score.frauds for score in scores]
    merit = np.average([score.merit for score in scores], weights=frauds)
    influence = np.average([score.influence for score in scores], axis=0, weights=frauds)
    return SubsetScore(scores[0].subset, float(merit), influence, sum(frauds))


def best_of(scores: Iterable[SubsetScore]) -> SubsetScore:
    return max(scores, key=lambda score: score.sort_key)


def z_threshold(columns: int) -> float:
    """The z-score that a column must reach. It rises with the number of columns tried.

    Chance alone would carry three useless columns over it. Fewer do pass, because a useless
    column also makes the fit overfit.
    """
    return max(NormalDist().inv_cdf(columns / (columns + _FALSE_POSITIVES)), 1.0)
