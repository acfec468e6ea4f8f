"""The ratio of two kernel densities."""

from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from claimsift.artifact.kernels import kernel_matrix, kernel_sum
from claimsift.artifact.scorers.base import Scorer
from claimsift.stored import Array


class Densities(Scorer):
    """The log of fraud votes over honest ones. A row's votes count exp(−`gamma`·distance²).

    `votes` and `prior` are as in `Neighbours`. A claim far from every row gets the prior.
    """

    holds_claims: ClassVar[bool] = True

    kind: Literal["densities"] = "densities"
    rows: Array
    votes: Array
    prior: tuple[PositiveFloat, PositiveFloat]
    gamma: float = Field(gt=0)

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        if self.rows.ndim != 2 or self.votes.shape != (len(self.rows), 2) or self.votes.min() < 0:
            raise ValueError("each row needs two votes, and none can be negative")
        return self

    def score(self, design: np.ndarray) -> np.ndarray:
        kernel = partial(kernel_matrix, "radial", gamma=self.gamma)
        honest, frauds = (kernel_sum(kernel, design, self.rows, self.votes) + self.prior).T
        return np.log(frauds / honest)
