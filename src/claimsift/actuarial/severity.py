"""A distribution fitted to insured values, to stand in for the listed ones."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

FAMILIES = ("lognormal", "gamma")


@dataclass(frozen=True)
class Severity:
    """The distribution of a claim's amount Y: lognormal or gamma, with this mean and deviation."""

    family: str
    mean: float
    standard_deviation: float

    @property
    def shape(self) -> float:
        """The lognormal's sigma, or the gamma's shape."""
        relative_variance = (self.standard_deviation / self.mean) ** 2
        if self.family == "gamma":
            return 1 / relative_variance
        return math.sqrt(math.log1p(relative_variance))

    @property
    def scale(self) -> float:
        """The lognormal's median, or the gamma's scale."""
        if self.family == "gamma":
            return self.mean / self.shape
        return self.mean * math.exp(-(self.shape**2) / 2)

    def below(self, amounts: np.ndarray | float, power: int = 0) -> np.ndarray:
        """Return the share of E[Y^power] that comes from Y ≤ amount. Power 0 gives the chance."""
        relative = np.asarray(amounts) / self.scale
        if self.family == "gamma":
            return special.gammainc(self.shape + power, relative)
        with np.errstate(divide="ignore"):
            return special.ndtr(np.log(relative) / self.shape - power * self.shape)

    def exceeded(self, chance: np.ndarray | float) -> np.ndarray:
        """Return the amount that is exceeded with this chance."""
        if self.family == "gamma":
            return self.scale * special.gammainccinv(self.shape, chance)
        return self.scale * np.exp(-self.shape * special.ndtri(chance))

    def limited(self, cap: float) -> tuple[float, float]:
        """Return the mean and variance of min(Y, cap)."""
        beyond = 1 - self.below(cap)
        first = self.mean * self.below(cap, 1) + cap * beyond
        second = (self.mean**2 + self.standard_deviation**2) * self.below(cap, 2) + cap**2 * beyond
        return float(first), max(float(second - first**2), 0.0)

    def masses(self, step: float, cap: float) -> np.ndarray:
        """Return the probabilities of min(Y, cap) on the grid 0, step, 2·step, and so on.

        Each amount is shared between its two neighbouring points, which keeps the mean.
        """
        edges = np.minimum(np.arange(math.ceil(cap / step) + 1) * step, cap)
        below = self.below(edges)
        within = np.diff(below)
        # The part of each interval's probability that goes to its upper grid point.
        upper = (self.mean * np.diff(self.below(edges, 1)) - edges[:-1] * within) / step
        within[-1] += 1 - below[-1]
        upper[-1] += (1 - below[-1]) * (cap - edges[-2]) / step
        return np.append(within - upper, 0) + np.append(0, upper)

    def totals(self, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return, for each count, the sum of that many random amounts."""
        if self.family == "gamma":
            return random.gamma(self.shape * counts, self.scale)
        sums = [random.lognormal(0, self.shape, int(count)).sum() for count in counts]
        return self.scale * np.array(sums)


def fit_severity(family: str, values: np.ndarray) -> Severity | None:
    """Fit a distribution by its mean and variance. Return None if the values are all alike."""
    if not len(values) or values.std() <= 1e-6 * values.mean():
        return None
    return Severity(family, float(values.mean()), float(values.std()))


def largest_misfit(severity: Severity, values: np.ndarray) -> float:
    """Return the Kolmogorov–Smirnov distance between the distribution and the sorted values."""
    excess = severity.below(values) - np.arange(len(values)) / len(values)
    return float(max(excess.max(), 1 / len(values) - excess.min()))
