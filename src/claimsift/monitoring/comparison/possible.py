"""Work out what a group of claims can still come to, given the outcomes that are final.

`shared` is the batch with the outcomes by which two models are judged, and its `recorded` outcomes
are the final ones. A row's `row_weight` is the number of claims that it stands for.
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


def possible_among(
    shared: MonitoredBatch, rows: np.ndarray, stake: np.ndarray | float = 1.0, cost: float = 0.0
) -> Possible:
    """Return the bounds on the frauds among the claims that `rows` marks, or on their saving.

    For a saving, each of those claims gains its `stake` if it is a fraud, and always has a `cost`.
    """
    outcome, claims = shared.recorded[rows], shared.row_weight[rows]
    unknown = (claims - ~np.isnan(outcome)).clip(0).round(6)
    least = float(np.sum(stake * (outcome == 1)) - cost * claims.sum())
    return Possible(least, least + float(np.sum(stake * unknown)))
