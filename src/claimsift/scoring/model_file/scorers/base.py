"""The interface of a scorer: a fitted model held as plain arrays.

`design` is the encoded claims, as claims × columns. An input is one variable of the model, and is
encoded as one or more columns. `groups` is columns × inputs, with 1 where a column encodes that
input. `typical` is the mean row of the design in training.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from claimsift.stored import Stored


def occlusion(
    score: Callable[[np.ndarray], np.ndarray],
    design: np.ndarray,
    groups: np.ndarray,
    typical: np.ndarray,
) -> np.ndarray:
    """Return, as claims × groups, the fall in score when a group's columns are made typical."""
    full_score, falls = score(design), np.zeros((len(design), groups.shape[1]))
    for position in np.flatnonzero(groups.any(axis=0)):
        falls[:, position] = full_score - score(np.where(groups[:, position], typical, design))
    return falls


class Scorer(Stored):
    """A stored function of encoded claims. `holds_claims` says whether it stores training rows."""

    holds_claims: ClassVar[bool] = False

    @abstractmethod
    def score(self, design: np.ndarray) -> np.ndarray:
        """Return a value for each row of the design. Higher is more suspect."""

    def explain(self, design: np.ndarray, groups: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Return, as claims × inputs, how far each input raises the score above a typical claim's.

        `groups` is 1 where a design column (row) comes from an input (column). Unless a scorer
        knows better, an input's contribution is the fall in score when it is made typical.
        """
        return occlusion(self.score, design, groups, typical)
