"""Labelled claims, ready to fit on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.scoring.inputs.features import Features


@dataclass(frozen=True)
class Sample:
    """Inputs and outcomes. `weight` is the number of claims that each one stands for.

    `time` is when each claim came in, where that is known. It is never an input.
    """

    features: Features
    fraud: np.ndarray
    weight: np.ndarray
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.fraud)

    @property
    def fraud_rate(self) -> float:
        return float(np.average(self.fraud, weights=self.weight))

    def take(self, rows: np.ndarray) -> "Sample":
        time = None if self.time is None else self.time[rows]
        return Sample(self.features.take(rows), self.fraud[rows], self.weight[rows], time)

    def keep(self, columns: Sequence[int]) -> "Sample":
        return replace(self, features=self.features.keep(columns))


def weights_at_rate(fraud: np.ndarray, weight: np.ndarray, rate: float) -> np.ndarray:
    """Weights with the same total, under which the fraud rate is `rate`."""
    observed = np.average(fraud, weights=weight)
    return weight * np.where(fraud, rate / observed, (1 - rate) / (1 - observed))


def subsample_rows(fraud: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` rows, in order, and the factor for their weights.

    Frauds carry most of the information, so honest claims are thinned first.
    """
    frauds = int(fraud.sum())
    kept_frauds = min(frauds, max(most // 3, most - (len(fraud) - frauds)))
    factor = np.zeros(len(fraud))
    random = np.random.default_rng(seed)
    for members, room in ((fraud, kept_frauds), (~fraud, most - kept_frauds)):
        rows = np.flatnonzero(members)
        kept = rows if len(rows) <= room else random.choice(rows, room, replace=False)
        factor[kept] = len(rows) / max(len(kept), 1)
    rows = np.flatnonzero(factor)
    return rows, factor[rows]


def subsample(sample: Sample, most: int, seed: int) -> Sample:
    """A smaller sample whose weights keep the fraud rate."""
    if len(sample) <= most:
        return sample
    rows, factor = subsample_rows(sample.fraud, most, seed)
    taken = sample.take(rows)
    return replace(taken, weight=taken.weight * factor)
