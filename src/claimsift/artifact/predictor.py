"""A fitted classifier in plain arrays: a weighted mixture of encoded scorers."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from claimsift.artifact.scorers import AnyScorer
from claimsift.artifact.terms import Term, encode, sources
from claimsift.stored import Array, Stored

_CLAIMS_AT_ONCE = 8_192


def in_chunks(compute: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Apply `compute` to a few thousand claims at a time, since design matrices are wide."""
    starts = range(0, max(len(values), 1), _CLAIMS_AT_ONCE)
    return np.concatenate([compute(values[start : start + _CLAIMS_AT_ONCE]) for start in starts])


class Member(Stored):
    """One scorer with its encodings. `typical` is the average design row in training."""

    terms: tuple[Term, ...]
    scorer: AnyScorer
    typical: Array
    weight: float = 1.0

    @cached_property
    def _sources(self) -> np.ndarray:
        return sources(self.terms)

    def score(self, values: np.ndarray) -> np.ndarray:
        return self.weight * self.scorer.score(encode(self.terms, values))

    def explain(self, values: np.ndarray) -> np.ndarray:
        groups = (self._sources[:, None] == np.arange(values.shape[1])).astype(float)
        return self.weight * self.scorer.explain(encode(self.terms, values), groups, self.typical)


class Predictor(Stored):
    members: tuple[Member, ...]
    intercept: float = 0.0

    @property
    def holds_claims(self) -> bool:
        return any(member.scorer.holds_claims for member in self.members)

    def score(self, values: np.ndarray) -> np.ndarray:
        """From `Features.values` to one score for each claim."""
        start = np.full(len(values), self.intercept)
        return sum((in_chunks(member.score, values) for member in self.members), start)

    def explain(self, values: np.ndarray) -> np.ndarray:
        """Claims × inputs: each input's part in the score. Positive points to fraud."""
        return sum((in_chunks(m.explain, values) for m in self.members), np.zeros(values.shape))
