"""Bound the frauds or the saving of a group of claims, given the outcomes that are final.

A `MonitoredBatch` holds claims that came in after training. Its `recorded` outcomes are the final
ones: 1 for fraud, 0 for honest and NaN for unknown. A row's `row_weight` is the number of claims
that it stands for.
"""

from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.ranges import Estimate
from claimsift.monitoring.batch import MonitoredBatch


@dataclass(frozen=True)
class Possible:
    """The least and the most that a figure can be, however the unknown outcomes turn out."""

    least: float
    most: float

    @property
    def is_settled(self) -> bool:
        """Whether no unknown outcome can change the figure."""
        return self.least == self.most

    def minus(self, other: "Possible") -> "Possible":
        """Return what is possible for this figure less that of other claims."""
        return Possible(self.least - other.most, self.most - other.least)

    def nearest(self, figure: float) -> float:
        """Return the possible figure that is nearest to this one."""
        return min(max(figure, self.least), self.most)

    def cut(self, estimate: Estimate) -> Estimate:
        """Return the estimate with its value and both ends within what is possible."""
        return estimate.clipped(self.least, self.most)


def possible_total(
    outcome: np.ndarray,
    unknown: np.ndarray | float,
    stake: np.ndarray | float = 1.0,
    total_cost: float = 0.0,
) -> Possible:
    """Return the bounds on the sum of `stake` over the frauds, less `total_cost`.

    `outcome` is 1, 0 or NaN for each row. `unknown` is the number of claims without an outcome that
    each row stands for, or their total if `stake` is a single number. At the least none of them is
    a fraud, and at the most all are. With the defaults, the bounds are on the number of frauds.
    """
    least = float(np.sum(stake * (outcome == 1)) - total_cost)
    return Possible(least, least + float(np.sum(stake * unknown)))


def possible_among(
    batch: MonitoredBatch, rows: np.ndarray, stake: np.ndarray | float = 1.0, cost: float = 0.0
) -> Possible:
    """Return the bounds on the frauds among the claims that `rows` marks, or on their saving.

    For a saving, each of those claims gains its `stake` if it is a fraud, and always has a `cost`.
    """
    outcome, claims = batch.recorded[rows], batch.row_weight[rows]
    is_known = ~np.isnan(outcome)
    unknown = (claims - is_known).clip(0).round(6)
    return possible_total(outcome, unknown, stake, cost * claims.sum())
