"""Split a model's error into bias and variance, from how predictions vary over bootstrap fits.

The tracked claims are a sample of all claims, the same for every fit. A fit judges, which is to say
predicts, only the claims that its bootstrap sample left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import sigmoid

# Every fit's predictions are saved to disk, so that a study can resume. This limits their number.
MAX_TRACKED = 3_000


@dataclass(frozen=True)
class Decomposition:
    """A mean squared `error` as `bias` (squared, and with the outcomes' noise) plus `variance`."""

    error: float
    bias: float
    variance: float


@dataclass(frozen=True)
class BiasVariance:
    """The total error of the decisions, and the Brier score of any probabilities, in parts.

    `claims` counts the claims on which the parts were estimated. `brier` is None if the model gives
    no probabilities.
    """

    claims: int
    total_error: Decomposition
    brier: Decomposition | None


def decompose(predicted: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> Decomposition:
    """Split the mean squared error into squared bias and variance.

    `predicted` has a row for each fit and a column for each claim, with NaN where the fit was
    trained on the claim. Each claim needs two predictions.

    The variance is the unbiased one, so the bias is that of the mean of endlessly many fits.
    """
    error = float(np.average(np.nanmean((predicted - fraud) ** 2, axis=0), weights=weight))
    variance = float(np.average(np.nanvar(predicted, axis=0, ddof=1), weights=weight))
    return Decomposition(error, error - variance, variance)


def predictions(
    tracked: np.ndarray, judged: np.ndarray, decision: np.ndarray, offset: float | None
) -> dict[str, list[Any]]:
    """Return one fit's predictions for the `tracked` rows that are among its `judged` rows.

    "places" are their positions in `tracked`, and "refer" is 1 where the fit says fraud. There is a
    "probability" only with an `offset`, which turns a decision value into log-odds.
    """
    _, places, positions = np.intersect1d(tracked, judged, return_indices=True)
    predicted = {"places": places, "refer": (decision[positions] > 0).astype(int)}
    if offset is not None:
        predicted["probability"] = sigmoid(decision[positions] + offset).round(5)
    return {key: values.tolist() for key, values in predicted.items()}


def bias_variance(fits: Sequence[Mapping[str, Any]], tracked: Sample) -> BiasVariance | None:
    """Decompose the error on the `tracked` claims, given each fit's `predictions`.

    Only claims that two or more fits judged count. Return None unless those include both a fraud
    and an honest claim.
    """
    times_judged = np.bincount(np.concatenate([fit["places"] for fit in fits]).astype(int))
    twice = np.flatnonzero(times_judged > 1)
    fraud = tracked.fraud[twice]
    if fraud.all() or not fraud.any():
        return None

    def decomposition_of(key: str) -> Decomposition:
        predicted = np.full((len(fits), len(tracked)), np.nan)
        for row, fit in zip(predicted, fits, strict=True):
            row[fit["places"]] = fit[key]
        return decompose(predicted[:, twice], fraud, tracked.weight[twice])

    brier = decomposition_of("probability") if "probability" in fits[0] else None
    return BiasVariance(len(twice), decomposition_of("refer"), brier)
