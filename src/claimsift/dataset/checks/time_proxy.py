"""Columns that mostly tell when a claim came in, such as its month."""

import numpy as np

from claimsift.evaluation.ranking import percentile_rank
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.histogram import histogram

_MAX_STRETCHES, _CLAIMS_IN_A_CELL = 48, 5
_TOLD_BY_TIME = 0.4


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-shares @ np.log(shares))


def time_proxies(features: Features, time: np.ndarray) -> list[int]:
    """The inputs of which the time tells much: Theil's uncertainty coefficient, on their bins."""
    timed = ~np.isnan(time)
    rank, ones = percentile_rank(time[timed], np.ones(timed.sum())), np.ones(timed.sum())
    proxies = []
    for position, item in enumerate(features.inputs):
        values = features.values[timed, position]
        bins = histogram(values, ones, ones, item).bins(values)
        # With few claims in each cell, any column would seem to be told.
        count = min(len(bins) // (_CLAIMS_IN_A_CELL * len(np.unique(bins))), _MAX_STRETCHES)
        stretch = (rank * count).astype(int)
        left = _entropy(stretch * (bins.max() + 1) + bins) - _entropy(stretch)
        if left < (1 - _TOLD_BY_TIME) * _entropy(bins):
            proxies.append(position)
    return proxies
