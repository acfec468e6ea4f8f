"""Policies that each cost their value or nothing, and what is known exactly about their sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.actuarial.severity import Severity

# A loss leaves its bounds with a chance below e^-25 on either side.
_RARITY = 25.0


@dataclass(frozen=True)
class Exposure:
    """Policies in order of value. One is paid with chance `real + staged × success`.

    With a `severity`, each payment is a draw from it, limited to `cap`; `values` then holds
    the mean of a draw, and `spread` its variance.
    """

    values: np.ndarray
    real: np.ndarray
    staged: np.ndarray
    severity: Severity | None = None
    spread: float = 0.0
    cap: float = math.inf

    def chance(self, success: float) -> np.ndarray:
        return np.minimum(self.real + self.staged * success, 1.0)

    def take(self, kept: np.ndarray) -> "Exposure":
        if kept.all():
            return self
        return replace(
            self, values=self.values[kept], real=self.real[kept], staged=self.staged[kept]
        )

    def capped(self, cap: float) -> "Exposure":
        if self.severity is None:
            return replace(self, values=np.minimum(self.values, cap))
        mean, spread = self.severity.limited(cap)
        return replace(self, values=np.full_like(self.values, mean), spread=spread, cap=cap)

    def largest(self) -> float:
        """The largest payment, or one that is passed once in 10^10 years."""
        if self.severity is None:
            return float(self.values[-1])
        return float(self.severity.exceeded(1e-10 / len(self.values)))

    def bounds(self, success: float) -> tuple[float, float]:
        """Where the sum lies: Bernstein's inequality, with the largest policies at their worst.

        Each number of largest policies gives valid bounds, and the tightest are kept.
        """
        chance = self.chance(success)
        means = chance * self.values
        mean = means.sum()
        variances = means * (self.values - means) + chance * self.spread
        if self.severity is not None:
            fall, rise = _bernstein(variances.sum(), np.array([self.values[0], self.cap]))
            return max(mean - fall, 0.0), mean + rise
        count = len(means)
        taken = np.minimum(2 ** np.arange(count.bit_length() + 1) - 1, count - 1)
        ends = np.unique(count - taken)
        starts = np.append(0, ends[:-1])
        variance, expected, insured = (
            np.add.reduceat(terms, starts).cumsum() for terms in (variances, means, self.values)
        )
        reach = _bernstein(variance, self.values[ends - 1])
        high = (expected + reach + insured[-1] - insured).min()
        return max((expected - reach).max(), 0.0), min(high, insured[-1])


def _bernstein(variance: np.ndarray, largest: np.ndarray) -> np.ndarray:
    jump = _RARITY * largest / 3
    return jump + np.sqrt(jump**2 + 2 * _RARITY * variance)


@dataclass(frozen=True)
class Success:
    """The chance that a staged claim is paid. If it deviates, a year draws it once, as a beta."""

    mean: float
    deviation: float = 0.0

    @property
    def shapes(self) -> tuple[float, float]:
        weight = self.mean * (1 - self.mean) / self.deviation**2 - 1
        return self.mean * weight, (1 - self.mean) * weight

    def moved_to(self, mean: float) -> "Success":
        """The beta distribution with another mean and the same sum of shapes."""
        if not self.deviation:
            return Success(mean)
        return Success(mean, math.sqrt(mean * (1 - mean) / (sum(self.shapes) + 1)))


def exact_moments(exposures: Sequence[Exposure], success: Success) -> tuple[float, float]:
    """The mean and variance of the sum, in closed form."""
    mean = variance = slope = 0.0
    for exposure in exposures:
        chance = exposure.chance(success.mean)
        means = chance * exposure.values
        mean += means.sum()
        variance += means @ (exposure.values - means) + chance.sum() * exposure.spread
        if success.deviation:
            slopes = exposure.staged * exposure.values
            slope += slopes.sum()
            variance -= slopes @ slopes * success.deviation**2
    return float(mean), max(float(variance + (slope * success.deviation) ** 2), 0.0)
