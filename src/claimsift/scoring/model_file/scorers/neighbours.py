"""A vote among the nearest stored claims."""

from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from claimsift.scoring.model_file.scorers.base import Scorer
from claimsift.stored import Array

# Distances are computed in blocks of about this many pairs of a claim and a stored row.
_CELLS_AT_ONCE = 2**18
# This is added to the squared distance of the farthest neighbour, so that weights stay finite and
# rounding errors do not count as differences in distance.
_MIN_RADIUS = 1e-4


class Votes(Scorer):
    """The base of scorers in which stored training claims vote on a new claim.

    `rows` has the encoded training claims, as rows × columns. `votes` is rows × 2, with each row's
    weight of honest claims and of frauds. `prior` is an (honest, fraud) pair that is added to the
    totals. The score is log(fraud votes / honest votes).
    """

    holds_claims: ClassVar[bool] = True

    rows: Array
    votes: Array
    prior: tuple[float, float]

    @model_validator(mode="after")
    def _votes_are_whole(self) -> Self:
        if self.rows.ndim != 2 or self.votes.shape != (len(self.rows), 2):
            raise ValueError("each row needs two votes")
        if self.votes.min() < 0 or min(self.prior) <= 0:
            raise ValueError("votes cannot be negative")
        return self


class Neighbours(Votes):
    """A weighted vote of the nearest `rows`.

    A neighbour's weight falls with its squared distance, to zero at the first row beyond the
    nearest `neighbours`. So it does not matter which of several equally far rows is counted.
    """

    kind: Literal["neighbours"] = "neighbours"
    neighbours: int = Field(ge=0)

    @model_validator(mode="after")
    def _has_further_rows(self) -> Self:
        if self.neighbours >= len(self.rows):
            raise ValueError("there must be rows beyond the nearest")
        return self

    @cached_property
    def _lifted(self) -> np.ndarray:
        """A matrix M such that [claim, 1] @ M is ‖claim − row‖² − ‖claim‖² for each row."""
        return np.vstack([-2 * self.rows.T, np.square(self.rows).sum(axis=1)])

    def tally(self, squared: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """Return the log ratio of fraud votes to honest votes among each claim's neighbours.

        `squared` has squared distances and `nearest` has row numbers. Both are claims ×
        (`neighbours` + 1), with the farthest last.
        """
        radius = squared[:, -1:]
        weight = (radius - squared) / (radius + _MIN_RADIUS)
        honest, frauds = ((weight * votes[nearest]).sum(axis=1) for votes in self.votes.T)
        return np.log((frauds + self.prior[1]) / (honest + self.prior[0]))

    def score(self, design: np.ndarray) -> np.ndarray:
        scores, step = np.empty(len(design)), max(1, _CELLS_AT_ONCE // len(self.rows))
        for start in range(0, len(design), step):
            claims = design[start : start + step]
            shifted = np.c_[claims, np.ones(len(claims))] @ self._lifted
            nearest = shifted.argpartition(self.neighbours, axis=1)[:, : self.neighbours + 1]
            squared = np.take_along_axis(shifted, nearest, axis=1)
            squared += np.square(claims).sum(axis=1, keepdims=True)
            scores[start : start + step] = self.tally(squared, nearest)
        return scores
