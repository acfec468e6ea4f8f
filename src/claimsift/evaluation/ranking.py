"""How well a score ranks frauds above honest claims.

Tied claims count at their expected value, never by row order. A measure that needs both classes
is NaN where one is absent.
"""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class GainsCurve:
    """Running totals of frauds and honest claims as the cutoff falls through each score."""

    frauds: np.ndarray
    honest: np.ndarray

    @property
    def claims(self) -> np.ndarray:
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
        """Σ (step in recall) × precision."""
        if not self.has_both_classes:
            return math.nan
        precision = self.frauds[1:] / self.claims[1:]
        return float(np.diff(self.frauds) @ precision / self.frauds[-1])

    def caught(self, referred: float | np.ndarray) -> np.ndarray:
        """Frauds among the best `referred` claims: the cumulative gains."""
        return np.interp(referred, self.claims, self.frauds)

    def recall(self, share: float | np.ndarray) -> np.ndarray:
        """The share of frauds caught by referring the best `share` of claims."""
        return self.caught(share * self.claims[-1]) / self.frauds[-1]

    def roc(self, false_alarm_rates: np.ndarray) -> np.ndarray:
        """The share of frauds caught at each false-alarm rate."""
        caught = np.interp(false_alarm_rates * self.honest[-1], self.honest, self.frauds)
        return caught / self.frauds[-1]


def gains_curve(
    score: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None
) -> GainsCurve:
    weight = np.ones(len(score)) if weight is None else weight
    counted = weight > 0
    score, fraud, weight = score[counted], fraud[counted], weight[counted]
    _, group = np.unique(-score, return_inverse=True)
    frauds, honest = (np.bincount(group, weight * part) for part in (fraud, 1.0 - fraud))
    return GainsCurve(np.r_[0.0, frauds.cumsum()], np.r_[0.0, honest.cumsum()])


def auc(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None) -> float:
    return gains_curve(score, fraud, weight).auc


def percentile_rank(score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The share of the weight that lies below each claim's score; ties count half."""
    _, group = np.unique(score, return_inverse=True)
    mass = np.bincount(group, weight)
    return (mass.cumsum() - mass / 2)[group] / mass.sum()


def share_later(time: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each claim's age, as the share of the weight that came after it. A blank time is oldest."""
    return 1 - percentile_rank(np.nan_to_num(time, nan=-np.inf), weight)


def chance_in_top_share(score: np.ndarray, weight: np.ndarray, share: float) -> np.ndarray:
    """Each claim's chance of being in the best `share`: 1, 0, or between for a tie at the edge."""
    _, group = np.unique(-score, return_inverse=True)
    mass = np.bincount(group, weight)
    room = share * mass.sum() - (mass.cumsum() - mass)
    return np.clip(room / mass, 0, 1)[group]


def effective_count(weight: np.ndarray) -> float:
    """Kish's count of equally weighted claims that would be as informative."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0
