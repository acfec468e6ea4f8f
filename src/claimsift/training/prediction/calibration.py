"""Calibrating a candidate on claims that its fits had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from claimsift.monitoring.prediction_figures import Judged
from claimsift.scoring.model_file.prediction_artifact import (
    AmountScale,
    ClassCalibration,
    Inflation,
    LinkFunction,
    PredictionTarget,
    class_log_odds,
    mean_amounts,
    softmax,
)

_TAIL = 0.05
_MAX_BANDS, _CLAIMS_IN_A_BAND = 8, 300
# In the log loss of all claims, a shift of 1 costs this much.
_SHIFT_PENALTY = 5.0
_LOWEST_SHARE = 0.01


@dataclass(frozen=True)
class Unseen:
    """A fit's scores for claims that it had not seen, with what else its `Fit` had."""

    scores: np.ndarray
    link: LinkFunction
    present: np.ndarray
    inflation: Inflation
    level: float
    time: np.ndarray
    actual: np.ndarray


def class_calibration(seen: Sequence[Unseen]) -> ClassCalibration:
    """The slope and shifts with the least log loss, held towards 1 and 0."""
    log_odds = np.vstack([class_log_odds(each.scores, each.link) for each in seen])
    actual = np.concatenate([each.actual for each in seen]).astype(np.intp)
    # A class that a fit had never met says nothing of how well that fit is calibrated.
    met = np.concatenate([np.isin(each.actual, each.present) for each in seen])
    log_odds, wanted = log_odds[met], np.eye(log_odds.shape[1])[actual[met]]

    def loss(fit: np.ndarray) -> tuple[float, np.ndarray]:
        slope, shifts = fit[0], fit[1:]
        probability = softmax(slope * log_odds + shifts)
        error = probability - wanted
        value = -np.sum(wanted * np.log(probability)) + (slope - 1) ** 2 / 2
        gradient = np.r_[
            np.sum(error * log_odds) + slope - 1, error.sum(axis=0) + _SHIFT_PENALTY * shifts
        ]
        return value + _SHIFT_PENALTY / 2 * shifts @ shifts, gradient

    start = np.r_[1.0, np.zeros(log_odds.shape[1])]
    bounds = [(0, 5), *[(None, None)] * log_odds.shape[1]]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return ClassCalibration(slope=found[0], shifts=found[1:])


def _ends(errors: np.ndarray) -> np.ndarray:
    """The conformal 5% and 95% points: a new error lies beyond each with that chance."""
    return np.quantile(errors, [_TAIL, 1 - _TAIL], method="weibull")


def amount_scale(
    seen: Sequence[Unseen], kind: PredictionTarget, inflation: Inflation, level: float
) -> AmountScale:
    """The scale for a fit with this trend and level: split-conformal ranges, by size of amount."""
    index = np.concatenate([each.inflation.index(each.time) for each in seen])
    amount = np.concatenate([each.level * mean_amounts(each.scores, each.link) for each in seen])
    actual = np.concatenate([each.actual for each in seen]) / index
    floor = None
    if kind.power:
        lowest = np.quantile(actual[actual > 0], _LOWEST_SHARE) if (actual > 0).any() else level
        floor = float(lowest * max(np.mean(actual > 0), _LOWEST_SHARE))
        amount = amount.clip(floor)
    errors = actual / amount if kind.power else actual - amount
    bands = np.clip(len(amount) // _CLAIMS_IN_A_BAND, 1, _MAX_BANDS)
    band = np.searchsorted(np.quantile(amount, np.arange(1, bands) / bands), amount)
    groups = [band == each for each in np.unique(band)]
    low, high = np.transpose([_ends(errors[rows]) for rows in groups])
    return AmountScale(
        inflation=inflation,
        level=level,
        floor=floor,
        relative=kind.power > 0,
        knots=np.array([np.median(amount[rows]) for rows in groups]),
        low=low,
        high=high,
    )


def calibrated(later: Unseen, earlier: Sequence[Unseen], kind: PredictionTarget) -> Judged:
    """The predictions for `later`, calibrated on the `earlier` claims."""
    if kind.classes:
        log_odds = class_log_odds(later.scores, later.link)
        return Judged(kind, later.actual, class_calibration(earlier).probabilities(log_odds))
    scale = amount_scale(earlier, kind, later.inflation, later.level)
    means = mean_amounts(later.scores, later.link)
    return Judged(kind, later.actual, scale.amounts(means, later.time))
