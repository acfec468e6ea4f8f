"""A column as a few shares of claims, which training and a later batch can both count."""

import numpy as np

from claimsift.scoring.model_file.histogram import Histogram


def bin_counts(histogram: Histogram, values: np.ndarray, row_weight: np.ndarray) -> np.ndarray:
    return np.bincount(histogram.bins(values), row_weight, len(histogram.claims))


def bin_shares(histogram: Histogram, counts: np.ndarray) -> np.ndarray:
    """Each bin's share: of all claims for blanks, which are last, and else of those with a value.

    A number's shares are running totals, since a shift shows there and hardly in any one bin.
    """
    filled = counts[:-1] if histogram.edges is None else counts[:-1].cumsum()
    return np.r_[filled / (counts[:-1].sum() or 1), counts[-1] / counts.sum()]
