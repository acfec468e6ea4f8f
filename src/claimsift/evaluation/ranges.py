"""Figures with a 90% range."""

import math
from dataclasses import dataclass

Z90 = 1.6448536269514722


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def holds(self, figure: float) -> bool:
        return self.low <= figure <= self.high


def normal_range(value: float, variance: float, z: float = Z90) -> Estimate:
    reach = z * math.sqrt(variance)
    return Estimate(value, value - reach, value + reach)


def wilson_range(share: float, count: float, z: float = Z90) -> Estimate:
    """Wilson's range for a share seen in `count` trials. It stays within 0 and 1."""
    if count <= 0:
        return Estimate(share, 0.0, 1.0)
    shrinkage = z * z / count
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    reach = math.sqrt(max(shrinkage * share * (1 - share), 0) + shrinkage * shrinkage / 4) / (
        1 + shrinkage
    )
    return Estimate(share, max(min(centre - reach, share), 0), min(max(centre + reach, share), 1))
