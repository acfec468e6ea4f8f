"""Who in a portfolio is tempted at each detection rate, and what their fraud costs."""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.actuarial.utility import TIE, Policyholders, thresholds


def target_threshold(ordered: np.ndarray, tolerated: float) -> float:
    """The highest chance of success that tempts no more than the tolerated share."""
    allowed = math.floor(tolerated * len(ordered) + 1e-9)
    return float(ordered[allowed]) if allowed < len(ordered) else 1.0


@dataclass(frozen=True)
class Temptation:
    """Sorted success thresholds. `stakes[k]` is what the first k stage in a year, on average."""

    thresholds: np.ndarray
    stakes: np.ndarray

    def _count(self, detection: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.searchsorted(self.thresholds, 1 - detection - TIE))

    def share(self, detection: np.ndarray | float) -> np.ndarray:
        return self._count(detection) / len(self.thresholds)

    def fraud_loss(self, detection: np.ndarray | float) -> np.ndarray:
        return (1 - detection) * self.stakes[self._count(detection)]


def temptation_of(holders: Policyholders) -> Temptation:
    """Sort `holders`, which has a column a policy and a row for each equally likely aversion."""
    found = thresholds(holders)
    order = np.argsort(found, axis=None)
    stakes = (1 - holders.claim_probability) * holders.loss / len(found)
    return Temptation(found.ravel()[order], np.append(0, stakes.ravel()[order].cumsum()))
