"""The one test of whether A is better than B: an estimated difference and its variance.

Measure both on the same claims or folds, and build a `Difference` from the paired results, so that
the luck that they share cancels out. Each caller chooses how many standard errors convince it.
A single figure can be treated in the same way, as its difference from zero.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from claimsift.evaluation.ranges import Estimate, normal_range, z_for_level
from claimsift.evaluation.variance import jackknife_variance, mean_influence


@dataclass(frozen=True)
class Difference:
    """An estimate of A minus B, with its sampling variance.

    Finite `degrees_of_freedom` say that the variance rests on few values, and widen the range.

    >>> gain = Difference(value=0.75, variance=0.0625)
    >>> gain.z_score, gain.exceeds(2), round(gain.range().low, 2)
    (3.0, True, 0.34)
    """

    value: float
    variance: float
    degrees_of_freedom: float = math.inf

    @classmethod
    def from_influence(
        cls, value: float, influence: np.ndarray, extra_variance: float = 0.0
    ) -> "Difference":
        """Build it from each claim's influence on A minus its influence on B.

        A claim's influence is its weight times the figure's derivative by that weight.
        """
        return cls(value, float(influence @ influence) + extra_variance)

    @classmethod
    def from_claims(cls, gaps: np.ndarray, weight: np.ndarray) -> "Difference":
        """Build the weighted mean of `gaps`, which holds A minus B for each claim."""
        return cls.from_influence(float(weight / weight.sum() @ gaps), mean_influence(gaps, weight))

    @classmethod
    def from_folds(cls, gaps: np.ndarray, test_to_training: float) -> "Difference":
        """Build the mean of `gaps`, which holds A minus B for each of k folds.

        Folds share training claims, so the variance is s²·(1/k + test size / training size), after
        Nadeau and Bengio, and not s²/k.
        """
        variance = np.var(gaps, ddof=1) * (1 / len(gaps) + test_to_training)
        return cls(float(gaps.mean()), float(variance), len(gaps) - 1)

    @classmethod
    def from_jackknife(cls, value: float, left_out: np.ndarray) -> "Difference":
        """Build it from its values with each group of claims `left_out` in turn.

        With fewer than two groups, the variance and the ends of the range are NaN.
        """
        if len(left_out) < 2:
            return cls(value, math.nan)
        return cls(value, jackknife_variance(left_out), len(left_out) - 1)

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def z_score(self) -> float:
        """The difference in standard errors. The variance must be above zero."""
        return self.value / self.standard_error

    def exceeds(self, standard_errors: float) -> bool:
        """Return whether A is above B by more than this many standard errors."""
        return bool(self.value > standard_errors * self.standard_error)

    def range(self, level: float = 0.9) -> Estimate:
        """Return the difference with its two-sided range at a confidence `level`."""
        return normal_range(self.value, self.variance, z_for_level(level, self.degrees_of_freedom))

    def minus(self, other: "Difference") -> "Difference":
        """Return the gap between this difference and an independent one, for large samples."""
        return Difference(self.value - other.value, self.variance + other.variance)

    def __neg__(self) -> "Difference":
        return replace(self, value=-self.value)
