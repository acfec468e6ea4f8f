"""A fitted classifier in plain arrays: a weighted mixture of encoded scorers."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from claimsift.scoring.model_file.encoder import Encoder
from claimsift.scoring.model_file.projection import Projection, encode_with_steps
from claimsift.scoring.model_file.scorers import AnyScorer
from claimsift.scoring.model_file.scorers.base import occlusion
from claimsift.scoring.model_file.terms import Term, design_column_inputs, encode
from claimsift.stored import Array, Stored

_CLAIMS_AT_ONCE = 4_096
# For a file. Beyond a few, threads only wait for each other in Python.
SCORING_THREADS = min(os.cpu_count() or 1, 4)


def in_chunks(
    compute: Callable[[np.ndarray], np.ndarray], values: np.ndarray, threads: int = 1
) -> np.ndarray:
    """Apply `compute` to a few thousand claims at a time, since design matrices are wide."""
    starts = range(0, max(len(values), 1), _CLAIMS_AT_ONCE)
    chunks = [values[start : start + _CLAIMS_AT_ONCE] for start in starts]
    if min(threads, len(chunks)) == 1:
        return np.concatenate(list(map(compute, chunks)))
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(compute, chunks)))


class Member(Stored):
    """One model of the mixture. `terms` encode the inputs for its `scorer`, after any `steps`.

    `typical` is the average row of the design matrix in training: the first step's, if there are
    steps. `weight` multiplies the member's score.
    """

    terms: tuple[Term, ...]
    scorer: AnyScorer
    typical: Array
    weight: float = 1.0
    steps: tuple[Projection, ...] = ()

    @property
    def holds_claims(self) -> bool:
        return self.scorer.holds_claims or any(step.basis for step in self.steps)

    @cached_property
    def _sources(self) -> np.ndarray:
        """The position of the input behind each column of the first design matrix."""
        return design_column_inputs(self.steps[0].terms if self.steps else self.terms)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.terms)

    def score(self, values: np.ndarray) -> np.ndarray:
        """Return the member's weighted score for each row of claims × inputs."""
        design = (
            encode_with_steps(self.steps, self.terms, values)
            if self.steps
            else self._encoder(values)
        )
        return self.weight * self.scorer.score(design)

    def explain(self, values: np.ndarray) -> np.ndarray:
        """Return each input's contribution to the weighted score, as claims × inputs."""
        groups = (self._sources[:, None] == np.arange(values.shape[1])).astype(float)
        if not self.steps:
            return self.weight * self.scorer.explain(self._encoder(values), groups, self.typical)
        first, *others = self.steps

        def score(design: np.ndarray) -> np.ndarray:
            return self.scorer.score(
                encode_with_steps(others, self.terms, first.components(design))
            )

        # A reason names a column of the file, never a component.
        return self.weight * occlusion(score, encode(first.terms, values), groups, self.typical)


class Predictor(Stored):
    """A model whose raw score is `intercept` plus the weighted scores of its `members`."""

    members: tuple[Member, ...]
    intercept: float = 0.0

    @property
    def holds_claims(self) -> bool:
        """Whether any member stores encoded rows of training claims."""
        return any(member.holds_claims for member in self.members)

    def score(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Return a raw score for each row of claims × inputs, as in `Features.values`."""
        start = np.full(len(values), self.intercept)
        return sum((in_chunks(member.score, values, threads) for member in self.members), start)

    def explain(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """Return contributions to the score, as claims × inputs. Positive ones point to fraud."""
        parts = (in_chunks(member.explain, values, threads) for member in self.members)
        return sum(parts, np.zeros(values.shape))
