"""A column as a few shares of claims, which training and a later batch can both count."""

import numpy as np

from claimsift.artifact.histogram import Histogram


def bin_counts(seen: Histogram, values: np.ndarray, row_weight: np.ndarray) -> np.ndarray:
    return np.bincount(seen.bins(values), row_weight, len(seen.claims))


def shares_of(seen: Histogram, counts: np.ndarray) -> np.ndarray:
    """Blanks, last, are a share of all claims, and the other bins of the claims with a value.

    A number's shares are running totals, since a shift shows there and hardly in any one bin.
    """
    filled = counts[:-1] if seen.edges is None else counts[:-1].cumsum()
    return np.r_[filled / (counts[:-1].sum() or 1), counts[-1] / counts.sum()]
