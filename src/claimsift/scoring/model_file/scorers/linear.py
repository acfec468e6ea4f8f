"""A weighted sum.

`design` is the encoded claims, as claims × columns. In `explain`, `groups` is columns × inputs,
with 1 where a column encodes that input of the model, and `typical` is the mean row of the design
in training.
"""

from typing import Literal

import numpy as np

from claimsift.scoring.model_file.scorers.base import Scorer
from claimsift.stored import Array


class Linear(Scorer):
    """A scorer that gives claim · `coefficients` + `intercept`."""

    kind: Literal["linear"] = "linear"
    coefficients: Array
    intercept: float

    def score(self, design: np.ndarray) -> np.ndarray:
        # Not BLAS, whose order of summing depends on the size of the batch.
        return np.einsum("ij,j->i", design, self.coefficients) + self.intercept

    def explain(self, design: np.ndarray, groups: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Return each input's contribution to the score, relative to the typical claim."""
        return ((design - typical) * self.coefficients) @ groups
