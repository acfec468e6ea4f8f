"""Find inputs that mostly reveal when a claim came in, such as its month.

An input is a column as the model reads it. `Features` has a matrix of `values`, with a row for each
claim and a column for each of its `inputs`.
"""

import numpy as np
from scipy.stats import entropy

from claimsift.evaluation.ranking import percentile_rank
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.histogram import histogram

# Time is cut into at most 48 bins, leaving about 5 claims for each pair of time bin and input bin.
_MAX_TIME_BINS, _CLAIMS_IN_A_CELL = 48, 5
# An input is a proxy if knowing the time removes more than this share of its entropy.
_MIN_UNCERTAINTY_COEFFICIENT = 0.4


def _entropy(codes: np.ndarray) -> float:
    """Return the entropy, in nats, of the distribution of some integers."""
    _, counts = np.unique(codes, return_counts=True)
    return float(entropy(counts))


def time_proxies(features: Features, time: np.ndarray) -> list[int]:
    """Return the positions of the inputs that the claim's time largely determines.

    The measure is Theil's uncertainty coefficient of the binned input, given the binned time.
    """
    timed = ~np.isnan(time)
    rank, ones = percentile_rank(time[timed], np.ones(timed.sum())), np.ones(timed.sum())
    proxies = []
    for position, item in enumerate(features.inputs):
        values = features.values[timed, position]
        # Only the histogram's bins are used, so its outcomes and weights do not matter.
        bins = histogram(values, outcome=ones, weight=ones, of=item).bins(values)
        # A cell is one bin of the time with one bin of the input. With few claims in each, any
        # input would seem to depend on the time.
        count = min(len(bins) // (_CLAIMS_IN_A_CELL * len(np.unique(bins))), _MAX_TIME_BINS)
        time_bins = (rank * count).astype(int)
        conditional_entropy = _entropy(time_bins * (bins.max() + 1) + bins) - _entropy(time_bins)
        if conditional_entropy < (1 - _MIN_UNCERTAINTY_COEFFICIENT) * _entropy(bins):
            proxies.append(position)
    return proxies
