"""Bias against variance, from how a claim's prediction changes between bootstrap fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample, subsample_rows
from claimsift.evaluation.probability import sigmoid

# Predictions are saved in the journal, so only this many claims are followed from fit to fit.
_MAX_FOLLOWED = 3_000


@dataclass(frozen=True)
class Decomposition:
    """A mean squared `error` as `bias` (squared, and with the outcomes' noise) plus `variance`."""

    error: float
    bias: float
    variance: float


@dataclass(frozen=True)
class BiasVariance:
    """The total error of the decisions, and the Brier score of any probabilities, in parts."""

    claims: int
    total_error: Decomposition
    brier: Decomposition | None


def decompose(predicted: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> Decomposition:
    """From fits × claims, with NaN where a fit saw the claim. Each claim needs two predictions.

    The variance is the unbiased one, so the bias is that of the mean of endlessly many fits.
    """
    error = float(np.average(np.nanmean((predicted - fraud) ** 2, axis=0), weights=weight))
    variance = float(np.average(np.nanvar(predicted, axis=0, ddof=1), weights=weight))
    return Decomposition(error, error - variance, variance)


def followed_claims(sample: Sample, seed: int) -> tuple[np.ndarray, Sample]:
    """The rows that are followed, and their sample, with weights that keep the fraud rate."""
    rows, factor = subsample_rows(sample.fraud, _MAX_FOLLOWED, seed)
    taken = sample.take(rows)
    return rows, Sample(taken.features, taken.fraud, taken.weight * factor)


def predictions(
    followed: np.ndarray, judged: np.ndarray, decision: np.ndarray, offset: float | None
) -> dict[str, list[Any]]:
    """What one fit says of the followed claims that it judged. `offset` makes log-odds."""
    _, places, at = np.intersect1d(followed, judged, return_indices=True)
    said = {"places": places, "refer": (decision[at] > 0).astype(int)}
    if offset is not None:
        said["probability"] = sigmoid(decision[at] + offset).round(5)
    return {key: values.tolist() for key, values in said.items()}


def bias_variance(fits: Sequence[Mapping[str, Any]], followed: Sample) -> BiasVariance | None:
    """From each fit's `predictions`. None if no fraud, or no honest claim, was judged twice."""
    times = np.bincount(np.concatenate([fit["places"] for fit in fits]).astype(int))
    twice = np.flatnonzero(times > 1)
    fraud = followed.fraud[twice]
    if fraud.all() or not fraud.any():
        return None

    def parts(key: str) -> Decomposition:
        predicted = np.full((len(fits), len(followed)), np.nan)
        for row, fit in zip(predicted, fits, strict=True):
            row[fit["places"]] = fit[key]
        return decompose(predicted[:, twice], fraud, followed.weight[twice])

    brier = parts("probability") if "probability" in fits[0] else None
    return BiasVariance(len(twice), parts("refer"), brier)
