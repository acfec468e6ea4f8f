"""Who in a portfolio is tempted at each detection rate, and what their fraud costs.

To be tempted is to gain by staging a claim. Its chance of success is 1 less the detection rate.
Rates within `TIE` of each other count as equal.
"""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.actuarial.utility import TIE, Policyholders, thresholds


def target_threshold(ordered: np.ndarray, tolerated: float) -> float:
    """Return the highest chance of success that tempts no more than the tolerated share.

    `ordered` holds the policyholders' success thresholds in rising order.
    """
    allowed = math.floor(tolerated * len(ordered) + 1e-9)
    return float(ordered[allowed]) if allowed < len(ordered) else 1.0


@dataclass(frozen=True)
class Temptation:
    """A portfolio's success thresholds, in rising order.

    A policyholder is tempted if a staged claim's chance of success is above their threshold.
    `staged_losses[k]` is the expected amount that the first k of them stage in a year.
    """

    thresholds: np.ndarray
    staged_losses: np.ndarray

    def _count_tempted(self, detection: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.searchsorted(self.thresholds, 1 - detection - TIE))

    def share(self, detection: np.ndarray | float) -> np.ndarray:
        """Return the share of policyholders who are tempted at each detection rate."""
        return self._count_tempted(detection) / len(self.thresholds)

    def fraud_loss(self, detection: np.ndarray | float) -> np.ndarray:
        """Return the expected yearly amount of staged claims that go undetected."""
        return (1 - detection) * self.staged_losses[self._count_tempted(detection)]


def temptation_of(holders: Policyholders) -> Temptation:
    """Sort the policyholders by success threshold, and add up what they would stage.

    `holders` has a column for each policy, and a row for each equally likely risk aversion.
    """
    unsorted = thresholds(holders)
    order = np.argsort(unsorted, axis=None)
    # Only a policyholder without a real claim stages one. Each row has an equal share of a policy.
    staged_losses = (1 - holders.claim_probability) * holders.loss / len(unsorted)
    return Temptation(unsorted.ravel()[order], np.append(0, staged_losses.ravel()[order].cumsum()))
