"""Measure how well a score ranks frauds above honest claims.

`weight` is the number of claims that each row stands for. Tied claims count at their expected
value, never by row order. A measure that needs both classes is NaN where one is absent.

To refer a claim is to send it for investigation.
"""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class GainsCurve:
    """Running totals of frauds and honest claims, from 0, as the cutoff falls past each score.

    Both arrays start at 0, and have one more entry for each distinct score, the highest first.
    Their last entries are the totals.
    """

    frauds: np.ndarray
    honest: np.ndarray

    @property
    def claims(self) -> np.ndarray:
        """The running total of all claims."""
        return self.frauds + self.honest

    @property
    def has_both_classes(self) -> bool:
        return bool(self.frauds[-1] > 0 and self.honest[-1] > 0)

    @property
    def auc(self) -> float:
        """The chance that a fraud scores above an honest claim; a tie counts half."""
        if not self.has_both_classes:
            return math.nan
        return float(np.trapezoid(self.frauds, self.honest) / (self.frauds[-1] * self.honest[-1]))

    @property
    def average_precision(self) -> float:
        """The sum, over cutoffs, of the step in recall times the precision."""
        if not self.has_both_classes:
            return math.nan
        precision = self.frauds[1:] / self.claims[1:]
        return float(np.diff(self.frauds) @ precision / self.frauds[-1])

    def caught(self, referred: float | np.ndarray) -> np.ndarray:
        """Return the number of frauds among the `referred` highest-scoring claims."""
        return np.interp(referred, self.claims, self.frauds)

    def recall(self, share: float | np.ndarray) -> np.ndarray:
        """Return the share of frauds caught by referring the highest-scoring `share` of claims."""
        return self.caught(share * self.claims[-1]) / self.frauds[-1]

    def roc(self, false_alarm_rates: np.ndarray) -> np.ndarray:
        """Return the share of frauds caught at each false-alarm rate."""
        caught = np.interp(false_alarm_rates * self.honest[-1], self.honest, self.frauds)
        return caught / self.frauds[-1]


def gains_curve(
    score: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None
) -> GainsCurve:
    """Build the gains curve of a score. Rows of weight 0 are ignored."""
    weight = np.ones(len(score)) if weight is None else weight
    counted = weight > 0
    score, fraud, weight = score[counted], fraud[counted], weight[counted]
    _, group = np.unique(-score, return_inverse=True)
    frauds, honest = (np.bincount(group, weight * part) for part in (fraud, 1.0 - fraud))
    return GainsCurve(np.r_[0.0, frauds.cumsum()], np.r_[0.0, honest.cumsum()])


def auc(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None) -> float:
    """Return the area under the ROC curve."""
    return gains_curve(score, fraud, weight).auc


def percentile_rank(score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the share of the weight that lies below each claim's score. Ties count half."""
    _, group = np.unique(score, return_inverse=True)
    mass = np.bincount(group, weight)
    return (mass.cumsum() - mass / 2)[group] / mass.sum()


def share_later(time: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the share of the weight that came after each claim. A blank time is the oldest."""
    return 1 - percentile_rank(np.nan_to_num(time, nan=-np.inf), weight)


def chance_in_top_share(score: np.ndarray, weight: np.ndarray, share: float) -> np.ndarray:
    """Return each claim's chance of being in the highest-scoring `share` of the weight.

    It is 1 or 0, except for claims that tie at the cutoff.
    """
    _, group = np.unique(-score, return_inverse=True)
    mass = np.bincount(group, weight)
    room = share * mass.sum() - (mass.cumsum() - mass)
    return np.clip(room / mass, 0, 1)[group]


def effective_count(weight: np.ndarray) -> float:
    """Return Kish's effective sample size: how many equal weights would be as informative."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def typical_weight(weight: np.ndarray) -> float:
    """Return the total weight divided by the effective sample size, or 1 if there is no weight."""
    return float(weight @ weight / weight.sum()) if weight.any() else 1.0
