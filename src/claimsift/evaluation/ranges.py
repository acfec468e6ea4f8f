"""Confidence intervals, which the project calls ranges. They are at 90% unless stated otherwise.

A `z` argument is the half-width of the range in standard errors.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

# The half-width of a 90% normal range, in standard errors.
Z90 = 1.6448536269514722


@dataclass(frozen=True)
class Estimate:
    """A figure with the two ends of its range.

    >>> Estimate(0.2, 0.1, 0.3).times(100)
    Estimate(value=20.0, low=10.0, high=30.0)
    """

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        """Return the estimate multiplied by a factor that is not negative."""
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def clipped(self, least: float, most: float) -> "Estimate":
        """Return the estimate with its value and both ends within these bounds."""
        ends = self.value, self.low, self.high
        return Estimate(*(min(max(end, least), most) for end in ends))

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)

    def holds(self, figure: float) -> bool:
        """Return whether `figure` lies within the range."""
        return self.low <= figure <= self.high


def exactly(value: float) -> Estimate:
    """Return a figure that is known without error."""
    return Estimate(value, value, value)


def z_for_level(level: float, degrees_of_freedom: float = math.inf) -> float:
    """Return the `z` of a two-sided range at a confidence `level`, such as 0.95.

    With finite degrees of freedom it comes from Student's t, and otherwise from the normal law.
    """
    # Scoring uses this module, and must start without SciPy.
    from scipy.special import ndtri, stdtrit

    quantile = (1 + level) / 2
    if math.isinf(degrees_of_freedom):
        return float(ndtri(quantile))
    return float(stdtrit(degrees_of_freedom, quantile))


def bonferroni_z(false_alarm_chance: float, tests: int) -> float:
    """Return the z-score that luck exceeds in any of `tests` one-sided tests with this chance."""
    return NormalDist().inv_cdf(1 - false_alarm_chance / max(tests, 1))


def normal_range(value: float, variance: float, z: float = Z90) -> Estimate:
    """Return the range of `z` standard errors on each side of `value`."""
    margin = z * math.sqrt(variance)
    return Estimate(value, value - margin, value + margin)


def wilson_range(share: float, count: float, z: float = Z90) -> Estimate:
    """Return Wilson's range for a share seen in `count` trials. It stays within 0 and 1."""
    if count <= 0:
        return Estimate(share, 0.0, 1.0)
    shrinkage = z * z / count
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    squared_margin = max(shrinkage * share * (1 - share), 0) + shrinkage * shrinkage / 4
    margin = math.sqrt(squared_margin) / (1 + shrinkage)
    low = max(min(centre - margin, share), 0)
    high = min(max(centre + margin, share), 1)
    return Estimate(share, low, high)


def jeffreys_range(share: float, count: float, level: float) -> Estimate:
    """Return Jeffreys' range for a share seen in `count` trials, at a confidence `level`.

    At a high level, and with few events, it misses far less often than Wilson's.
    """
    # Scoring uses this module, and must start without SciPy.
    from scipy.special import betaincinv

    tails = (1 - level) / 2, (1 + level) / 2
    low, high = betaincinv(share * count + 0.5, (1 - share) * count + 0.5, tails).tolist()
    return Estimate(share, min(low, share), max(high, share))


def reweighted_range(value: float, sampled: Estimate, odds: float) -> Estimate:
    """Convert the range of a share in a sample to a range for the population.

    The odds of each end of `sampled` are multiplied by the ratio `odds`. `value` is the
    population's share, and the range is extended to include it.
    """
    low, high = (odds * end / (odds * end + 1 - end) for end in (sampled.low, sampled.high))
    return Estimate(value, min(low, value), max(high, value))


def reweighted_wilson_range(value: float, share: float, count: float, odds: float) -> Estimate:
    """Return a range for a population's share, `value`, from a sample drawn at unequal rates.

    The sample shows `share` in `count` trials, and the population's odds are `odds` times the
    sample's. Wilson's range for the sample is moved along the odds scale by that factor.
    """
    return reweighted_range(value, wilson_range(share, count), odds)


def range_of_sum(first: Estimate, second: Estimate, extra_margin: float = 0.0) -> Estimate:
    """Return the sum of two independent figures, with its range by Newcombe's method.

    On each side, the two margins and any `extra_margin` add as the root of their squares.
    """
    value = first.value + second.value
    below = math.hypot(first.value - first.low, second.value - second.low, extra_margin)
    above = math.hypot(first.high - first.value, second.high - second.value, extra_margin)
    return Estimate(value, value - below, value + above)


def range_of_difference(first: Estimate, second: Estimate) -> Estimate:
    """Return `first` minus an independent `second`, with its range by Newcombe's method."""
    return range_of_sum(first, -second)
