"""Counts estimated from checked claims, and rates between them, with their ranges."""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.ranges import Estimate, wilson_range


@dataclass(frozen=True)
class Count:
    """An estimated count, as uncertain as `cases` that each stand for `case_weight` claims."""

    value: float
    case_weight: float = 1.0

    @property
    def cases(self) -> float:
        return self.value / self.case_weight


def _case_weight(weight: np.ndarray) -> float:
    return float(weight @ weight / weight.sum()) if weight.any() else 1.0


def counted(row_weight: np.ndarray) -> Count:
    return Count(float(row_weight.sum()), _case_weight(row_weight))


def by_outcome(
    outcome: np.ndarray, weight: np.ndarray, row_weight: np.ndarray
) -> tuple[Count, Count] | None:
    """Frauds and honest claims among these; None where there are some and none was checked."""
    size, weight = counted(row_weight), np.where(np.isnan(outcome), 0, weight)
    if not weight.any():
        return None if size.value else (size, size)
    scale, typical = size.value / weight.sum() or 1.0, _case_weight(weight)

    def count(weights: np.ndarray) -> Count:
        # One pseudo-case is added, so that an audit that finds none still has a range.
        case_weight = scale * (weights @ weights + typical**2) / (weights.sum() + typical)
        # Where the claims themselves are all counted, the commoner outcome is nearly known.
        others = 1 - (weights.sum() + typical) / (weight.sum() + 2 * typical)
        floor = min(size.case_weight, case_weight)
        return Count(float(scale * weights.sum()), float(floor + (case_weight - floor) * others))

    return count(weight[outcome == 1]), count(weight[outcome == 0])


@dataclass(frozen=True)
class Rate:
    """The share that `part` has of `part` and `rest` together."""

    part: Count
    rest: Count

    @property
    def cases(self) -> float:
        return self.part.cases + self.rest.cases

    @property
    def value(self) -> float:
        return self.part.value / (self.part.value + self.rest.value)

    @property
    def estimate(self) -> Estimate:
        """Wilson's range for the cases, carried over to the claims that they stand for."""
        seen = wilson_range(self.part.cases / self.cases, self.cases)
        odds = self.part.case_weight / self.rest.case_weight
        low, high = (odds * end / (odds * end + 1 - end) for end in (seen.low, seen.high))
        return Estimate(self.value, min(low, self.value), max(high, self.value))

    def errors_above(self, other: "Rate") -> float:
        """The gap in log-odds, in standard errors, with half a case added to each count."""
        counts = self.part, self.rest, other.part, other.rest
        a, b, c, d = (math.log(count.value + count.case_weight / 2) for count in counts)
        return (a - b - c + d) / math.sqrt(sum(1 / (count.cases + 0.5) for count in counts))
