"""Calculate the error rates of decisions to refer a claim for investigation or not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def ratio(part: float, whole: float) -> float:
    """Return `part` / `whole`, or NaN if `whole` is 0."""
    return part / whole if whole else math.nan


@dataclass(frozen=True)
class Confusion:
    """A weighted confusion table.

    Frauds are `caught` if referred, and otherwise `missed`. Honest claims are `false_alarms` if
    referred, and otherwise `cleared`. A rate with nothing to divide by is NaN.
    """

    caught: float
    missed: float
    false_alarms: float
    cleared: float

    @property
    def claims(self) -> float:
        return self.caught + self.missed + self.false_alarms + self.cleared

    @property
    def referred(self) -> float:
        return self.caught + self.false_alarms

    @property
    def miss_rate(self) -> float:
        return ratio(self.missed, self.caught + self.missed)

    @property
    def recall(self) -> float:
        return 1 - self.miss_rate

    @property
    def precision(self) -> float:
        return ratio(self.caught, self.referred)

    @property
    def false_alarm_rate(self) -> float:
        return ratio(self.false_alarms, self.false_alarms + self.cleared)

    @property
    def total_error(self) -> float:
        return ratio(self.missed + self.false_alarms, self.claims)


def confusion(refer: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None) -> Confusion:
    """Count the confusion table.

    `refer` is true or false for each claim, or a probability of referral.
    """
    weight = np.ones(len(fraud)) if weight is None else weight
    frauds, honest = weight * fraud, weight * (1.0 - fraud)
    passed = 1.0 - refer
    return Confusion(
        float(frauds @ refer), float(frauds @ passed), float(honest @ refer), float(honest @ passed)
    )


def e1(miss_rate: float, false_alarm_rate: float, auc: float) -> float:
    """Return the criterion E1, ((miss − false alarm)² + miss) / AUC. Lower is better."""
    return ratio((miss_rate - false_alarm_rate) ** 2 + miss_rate, auc)


def e2(miss_rate: float, false_alarm_rate: float, total_error: float, auc: float) -> float:
    """Return the criterion E2, ((miss − false alarm)² + total error) / AUC. Lower is better."""
    return ratio((miss_rate - false_alarm_rate) ** 2 + total_error, auc)


def stability(errors: Sequence[float] | np.ndarray) -> float:
    """Return the interquartile range of the folds' errors over their mean. Lower is steadier."""
    first, third = np.quantile(errors, [0.25, 0.75])
    return 0.0 if first == third else ratio(float(third - first), float(np.mean(errors)))
