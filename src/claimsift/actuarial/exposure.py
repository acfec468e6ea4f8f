"""Policies that each cost their value or nothing, and what is known exactly about their sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.actuarial.severity import Severity

# A loss leaves its bounds with a chance below e^-25 on either side.
_TAIL_EXPONENT = 25.0


@dataclass(frozen=True)
class Exposure:
    """Independent policies, in order of value, that each pay at most one claim in a year.

    `real` is the chance of a real claim, and `staged` that of a staged one. A policy is paid with
    chance `real + staged × success`, where `success` is the chance that a staged claim is paid.

    With a `severity`, each payment is a draw from it, limited to `cap`; `values` then holds
    the mean of a draw, and `payment_variance` its variance.
    """

    values: np.ndarray
    real: np.ndarray
    staged: np.ndarray
    severity: Severity | None = None
    payment_variance: float = 0.0
    cap: float = math.inf

    def chance(self, success: float) -> np.ndarray:
        """Return each policy's chance of a payment."""
        return np.minimum(self.real + self.staged * success, 1.0)

    def take(self, kept: np.ndarray) -> "Exposure":
        """Return the policies that the mask `kept` marks."""
        if kept.all():
            return self
        return replace(
            self, values=self.values[kept], real=self.real[kept], staged=self.staged[kept]
        )

    def capped(self, cap: float) -> "Exposure":
        """Return the exposure with every payment limited to `cap`."""
        if self.severity is None:
            return replace(self, values=np.minimum(self.values, cap))
        mean, variance = self.severity.limited(cap)
        values = np.full_like(self.values, mean)
        return replace(self, values=values, payment_variance=variance, cap=cap)

    def largest(self) -> float:
        """Return the largest payment. With a severity, return one exceeded once in 10^10 years."""
        if self.severity is None:
            return float(self.values[-1])
        return float(self.severity.exceeded(1e-10 / len(self.values)))

    def bounds(self, success: float) -> tuple[float, float]:
        """Return a low and a high bound that the total loss almost never passes.

        They come from Bernstein's inequality, with the largest policies taken at their worst. Any
        number of largest policies gives valid bounds, so several are tried and the tightest kept.
        """
        chance = self.chance(success)
        means = chance * self.values
        mean = means.sum()
        variances = means * (self.values - means) + chance * self.payment_variance
        if self.severity is not None:
            # A payment can lie at most its mean below that mean, and at most the cap above it.
            fall, rise = _bernstein_deviation(variances.sum(), np.array([self.values[0], self.cap]))
            return max(mean - fall, 0.0), mean + rise
        count = len(means)
        # Set aside the 0, 1, 3, 7, … largest policies. `ends` counts those that remain each time,
        # and the running totals below are over those.
        taken = np.minimum(2 ** np.arange(count.bit_length() + 1) - 1, count - 1)
        ends = np.unique(count - taken)
        starts = np.append(0, ends[:-1])
        variance, expected, insured = (
            np.add.reduceat(terms, starts).cumsum() for terms in (variances, means, self.values)
        )
        deviation = _bernstein_deviation(variance, self.values[ends - 1])
        high = (expected + deviation + insured[-1] - insured).min()
        return max((expected - deviation).max(), 0.0), min(high, insured[-1])


def _bernstein_deviation(variance: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """Return how far a sum can stray from its mean, given its variance and its largest term."""
    jump = _TAIL_EXPONENT * largest / 3
    return jump + np.sqrt(jump**2 + 2 * _TAIL_EXPONENT * variance)


@dataclass(frozen=True)
class SuccessProbability:
    """The chance that a staged claim is paid: 1 less the detection rate.

    With a standard `deviation`, each year draws one chance for all policies from a beta
    distribution.
    """

    mean: float
    deviation: float = 0.0

    @property
    def shapes(self) -> tuple[float, float]:
        """The two shape parameters of the beta distribution."""
        weight = self.mean * (1 - self.mean) / self.deviation**2 - 1
        return self.mean * weight, (1 - self.mean) * weight

    def moved_to(self, mean: float) -> "SuccessProbability":
        """Return the beta distribution with another mean and the same sum of shapes."""
        if not self.deviation:
            return SuccessProbability(mean)
        return SuccessProbability(mean, math.sqrt(mean * (1 - mean) / (sum(self.shapes) + 1)))


def exact_moments(
    exposures: Sequence[Exposure], success: SuccessProbability
) -> tuple[float, float]:
    """Return the mean and variance of the total loss, in closed form."""
    mean = variance = slope = 0.0
    for exposure in exposures:
        chance = exposure.chance(success.mean)
        means = chance * exposure.values
        mean += means.sum()
        variance += means @ (exposure.values - means) + chance.sum() * exposure.payment_variance
        if success.deviation:
            # A shared chance of success adds a covariance for each pair of different policies: the
            # square of the summed slopes, added below, less their own squares.
            slopes = exposure.staged * exposure.values
            slope += slopes.sum()
            variance -= slopes @ slopes * success.deviation**2
    return float(mean), max(float(variance + (slope * success.deviation) ** 2), 0.0)
