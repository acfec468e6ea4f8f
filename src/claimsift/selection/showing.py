"""How a subset of columns did, and whether it did better than another by more than noise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from claimsift.models.family import Candidate
from claimsift.selection.criteria import Criterion, Scored

# Pulls are summed in this many lots of claims, so a showing is small however many it judged.
_LOTS = 1021
_LUCKY = 3
# Near-identical fits differ steadily, but by nothing that matters. So this share of the figure's
# own standard error always counts as noise.
_TRIFLE = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Subset:
    """`columns` are in rising order."""

    columns: tuple[int, ...]
    candidate: Candidate

    def __len__(self) -> int:
        return len(self.columns)

    def flipped(self, columns: Iterable[int]) -> "Subset":
        """With each of `columns` dropped if it is in, and added if it is not."""
        return Subset(tuple(sorted(set(self.columns) ^ set(map(int, columns)))), self.candidate)


@dataclass(frozen=True)
class Verdict:
    """A criterion on one split, signed so that more is better."""

    merit: float
    pulls: np.ndarray
    frauds: int


def verdict(criterion: Criterion, claims: Scored, rows: np.ndarray) -> Verdict:
    """A claim's lot follows from its row, so one judged in several splits counts as one claim."""
    value, pulls = criterion.measure(claims)
    lots = np.bincount(rows % _LOTS, pulls, _LOTS)
    return Verdict(criterion.sign * value, criterion.sign * lots, int(claims.fraud.sum()))


@dataclass(frozen=True, eq=False)
class Showing:
    """A subset over all splits."""

    subset: Subset
    merit: float
    pulls: np.ndarray

    @property
    def standing(self) -> tuple[float, int]:
        """For sorting: of two subsets with the same merit, the smaller is the better."""
        return round(self.merit, 9), -len(self.subset)

    def lead(self, other: "Showing") -> float:
        """The gain over `other` in standard errors, paired claim by claim."""
        gain = self.merit - other.merit
        if abs(gain) < _ROUNDING:
            return 0.0
        own = max(self.pulls @ self.pulls, other.pulls @ other.pulls)
        paired = np.sum((self.pulls - other.pulls) ** 2)
        return gain / max(math.sqrt(paired + _TRIFLE**2 * own), _ROUNDING)

    def advantage(self, other: "Showing", bar: float) -> float:
        """The lead, less what the extra columns must earn: `bar` for one, `bar`·√k for k."""
        extra = len(self.subset) - len(other.subset)
        return self.lead(other) - math.copysign(bar * math.sqrt(abs(extra)), extra)


def pooled(subset: Subset, verdicts: Sequence[Verdict]) -> Showing:
    """Each split counts by the frauds that it judged."""
    frauds = [own.frauds for own in verdicts]
    merit = np.average([own.merit for own in verdicts], weights=frauds)
    pulls = np.average([own.pulls for own in verdicts], axis=0, weights=frauds)
    return Showing(subset, float(merit), pulls)


def best_of(showings: Iterable[Showing]) -> Showing:
    return max(showings, key=lambda showing: showing.standing)


def noise_bar(columns: int) -> float:
    """The lead that a column must show. It rises with the columns tried: the winner's curse.

    Luck alone would carry three useless columns over it. Fewer do pass, as each also costs the fit
    some overfitting.
    """
    return max(NormalDist().inv_cdf(columns / (columns + _LUCKY)), 1.0)
