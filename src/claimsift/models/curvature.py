"""The curvature of the logistic likelihood: weighted cross-products of a design's columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from claimsift.evaluation.probability import sigmoid

# Rows are multiplied in blocks of about this many values, to bound the memory used.
_CELLS_AT_ONCE = 1_000_000
# The Hessian's diagonal is raised by this share, so that rounding to 32 bits cannot make it
# indefinite.
_DAMPING = 1e-5


def gram(
    values: np.ndarray, centres: np.ndarray, weight: np.ndarray, squared: bool = False
) -> np.ndarray:
    """Return AᵀWA, where A is `values − centres`, squared cell by cell if `squared`.

    W is the diagonal matrix of `weight`, which may have either sign.
    """
    total = np.zeros((values.shape[1],) * 2)
    step = max(_CELLS_AT_ONCE // values.shape[1], values.shape[1])
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        block = np.subtract(values[rows], centres, out=np.empty(values[rows].shape, np.float32))
        if squared:
            block *= block
        block *= np.sqrt(np.abs(weight[rows])).astype(np.float32)[:, None]
        # A matrix times its own transpose takes BLAS half the work of any other product.
        negative = weight[rows] < 0
        if negative.any():
            negative_rows, block = block[negative], block[~negative]
            total -= negative_rows.T @ negative_rows
        total += block.T @ block
    return total


@dataclass(frozen=True)
class Curvature:
    """The Hessian of the logistic loss at given log-odds, with the intercept profiled out.

    `values` is claims × columns. `weight` and `log_odds` have one entry for each claim.
    """

    values: np.ndarray
    weight: np.ndarray
    log_odds: np.ndarray

    @cached_property
    def information(self) -> np.ndarray:
        """Each claim's Fisher information: weight·p·(1 − p)."""
        probability = sigmoid(self.log_odds)
        return self.weight * probability * (1 - probability)

    @cached_property
    def centres(self) -> np.ndarray:
        """The column means, weighted by information."""
        return self.information @ self.values / self.information.sum()

    @cached_property
    def rows(self) -> np.ndarray:
        """The matrix A for which AᵀA is `matrix`."""
        return (self.values - self.centres) * np.sqrt(self.information)[:, None]

    @cached_property
    def matrix(self) -> np.ndarray:
        """The Hessian as columns × columns, with a slightly raised diagonal."""
        matrix = gram(self.values, self.centres, self.information)
        matrix[np.diag_indices_from(matrix)] *= 1 + _DAMPING
        return matrix

    def times(self, vector: np.ndarray) -> np.ndarray:
        """Return `matrix @ vector` without forming the matrix."""
        weighted = self.information * (self.values @ vector - self.centres @ vector)
        return weighted @ self.values
