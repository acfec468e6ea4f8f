"""Distance from the honest profile, less distance from the fraud profile if there is one.

`design` is the encoded claims, as claims × columns. In `explain`, `groups` is columns × inputs,
with 1 where a column encodes that input of the model, and `typical` is the mean row of the design
in training.
"""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from claimsift.scoring.model_file.scorers.base import Scorer
from claimsift.stored import Array


class Profiles(Scorer):
    """Scores a claim by its distance from the honest profile, less that from any fraud profile.

    A class's profile is a few prototypes, which are typical claims, and a weight for each column. A
    distance is the weighted squared Euclidean distance to the class's nearest prototype.

    `metric` has the weights, as classes × columns. `prototypes` is classes × prototypes × columns.
    The honest class is first, and may be the only one.
    """

    kind: Literal["profiles"] = "profiles"
    metric: Array
    prototypes: Array
    intercept: float

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        shape = self.prototypes.shape
        if len(shape) != 3 or shape[0] > 2 or 0 in shape or self.metric.shape != shape[::2]:
            raise ValueError("one or two classes each need a metric and prototypes")
        return self

    def _gaps(self, design: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each class's distance split by column, as claims × columns, negated for fraud."""
        for sign, metric, centres in zip((1, -1), self.metric, self.prototypes, strict=False):
            distances = np.square(centres) @ metric - design @ (2 * centres * metric).T
            nearest = distances.argmin(axis=1)
            yield np.square(design - centres[nearest]) * (sign * metric)

    def score(self, design: np.ndarray) -> np.ndarray:
        start = np.full(len(design), self.intercept)
        return sum((gaps.sum(axis=1) for gaps in self._gaps(design)), start)

    def explain(self, design: np.ndarray, groups: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Return each input's part of the distance, if there is one class.

        With two, return the fall in score when the input is made typical.
        """
        if len(self.metric) > 1:
            return super().explain(design, groups, typical)
        return next(self._gaps(design)) @ groups
