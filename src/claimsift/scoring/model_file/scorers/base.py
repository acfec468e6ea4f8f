"""What every plain scorer does."""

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
    """Claims × groups: the fall in score when a group's columns are made typical."""
    whole, parts = score(design), np.zeros((len(design), groups.shape[1]))
    for position in np.flatnonzero(groups.any(axis=0)):
        parts[:, position] = whole - score(np.where(groups[:, position], typical, design))
    return parts


class Scorer(Stored):
    holds_claims: ClassVar[bool] = False

    @abstractmethod
    def score(self, design: np.ndarray) -> np.ndarray:
        """One value for each claim; higher is more suspect."""

    def explain(self, design: np.ndarray, groups: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Claims × groups: how far each input raises the score above a typical claim's.

        `groups` is 1 where a design column (row) comes from an input (column). Unless a scorer
        knows better, an input's part is the fall in score when it is made typical.
        """
        return occlusion(self.score, design, groups, typical)
