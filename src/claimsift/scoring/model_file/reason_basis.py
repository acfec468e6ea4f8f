"""What training learnt for choosing and wording reasons. No score depends on it."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import NonNegativeInt, model_validator

from claimsift.scoring.model_file.histogram import Histogram, bin_indices
from claimsift.stored import Array, Stored


class LocalRates(Stored):
    """The fraud rate around each value of one input. Bins are laid out as a `Histogram`'s.

    For bin i, `rate` is that of the bins from `reach[i, 0]` to `reach[i, 1]`, in which `claims`
    claims had an outcome. So the ranges of neighbouring bins may overlap.
    """

    edges: Array | None = None
    reach: Array
    claims: Array
    rate: Array

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        size = len(self.rate) if self.edges is None else len(self.edges) + 2
        if (self.rate.shape, self.claims.shape, self.reach.shape) != ((size,), (size,), (size, 2)):
            raise ValueError("every bin needs a rate, a count and a reach")
        return self

    @classmethod
    def of_histogram(cls, seen: Histogram) -> Self:
        """The rate of each bin alone."""
        return cls(
            edges=seen.edges,
            reach=np.arange(len(seen.claims)).repeat(2).reshape(-1, 2),
            claims=np.minimum(seen.known, seen.claims).round(),
            rate=seen.frauds / np.where(seen.known > 0, seen.known, 1),
        )

    def bins(self, values: np.ndarray) -> np.ndarray:
        return bin_indices(values, self.edges, len(self.rate))


class ReasonBasis(Stored):
    """`rates` and `usual_parts` follow the model's inputs.

    Each of `groups` has the positions of inputs that say one thing. An input's usual part is its
    mean part in the scores of the training claims that would be referred, with its group's.
    """

    rates: tuple[LocalRates, ...]
    groups: tuple[tuple[NonNegativeInt, ...], ...] = ()
    usual_parts: Array

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.usual_parts.shape != (len(self.rates),):
            raise ValueError("every input needs a usual part")
        if any(max(group) >= len(self.rates) for group in self.groups):
            raise ValueError("a group names an input that the model lacks")
        return self

    @classmethod
    def of_histograms(cls, histograms: Sequence[Histogram]) -> Self:
        """The basis for a model that stored none."""
        rates = tuple(map(LocalRates.of_histogram, histograms))
        return cls(rates=rates, usual_parts=np.zeros(len(rates)))
