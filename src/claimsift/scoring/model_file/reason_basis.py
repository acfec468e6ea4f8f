"""The statistics from training by which reasons are chosen and worded. No score uses them.

A reason is a sentence that explains a claim's score by one of the model's inputs.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, model_validator

from claimsift.scoring.model_file.histogram import Histogram, bin_indices
from claimsift.stored import Array, Stored

# The word for the claims with an outcome: "checked" if they were chosen for a check, "settled" if
# the others are still open, and "training" if every claim has one.
KnownAs = Literal["checked", "settled", "training"]


class ClaimCounts(NamedTuple):
    """Unweighted counts of `frauds`, of claims with a `known` outcome, and of all claims."""

    frauds: int
    known: int
    claims: int

    @property
    def fraud_rate(self) -> float:
        """The share of frauds among the claims with an outcome, or 0 if there are none."""
        return self.frauds / max(self.known, 1)

    @property
    def known_share(self) -> float:
        """The share of the claims that have an outcome."""
        return self.known / max(self.claims, 1)


class LocalRates(Stored):
    """The fraud rate near each value of one input.

    The values are cut into bins, with a last bin for blanks. Each bin is pooled with its neighbours
    into a range that is large enough for a precise rate, so ranges may overlap.

    Attributes:
        edges: The inclusive upper ends of a number's bins, or None for a category.
        reach: Bins × 2, with the first and last bin of each bin's range.
        claims: For each bin, the number of claims with an outcome in its range.
        rate: For each bin, the weighted fraud rate in its range.
        counts: Bins × 3, with the `ClaimCounts` of each range. None in model formats 1 and 2.
    """

    edges: Array | None = None
    reach: Array
    claims: Array
    rate: Array
    counts: Array | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        size = len(self.rate) if self.edges is None else len(self.edges) + 2
        if (self.rate.shape, self.claims.shape, self.reach.shape) != ((size,), (size,), (size, 2)):
            raise ValueError("every bin needs a rate, a count and a reach")
        if self.counts is not None and self.counts.shape != (size, len(ClaimCounts._fields)):
            raise ValueError("every bin needs its frauds, its outcomes and its claims")
        return self

    @classmethod
    def of_histogram(cls, histogram: Histogram) -> Self:
        """Take the fraud rate of each bin alone, without pooling it with its neighbours."""
        return cls(
            edges=histogram.edges,
            reach=np.arange(len(histogram.claims)).repeat(2).reshape(-1, 2),
            claims=np.minimum(histogram.known, histogram.claims).round(),
            rate=histogram.frauds / np.where(histogram.known > 0, histogram.known, 1),
        )

    def bins(self, values: np.ndarray) -> np.ndarray:
        """Return the index of each value's bin."""
        return bin_indices(values, self.edges, len(self.rate))


class ReasonBasis(Stored):
    """The fraud `rates` and `usual_parts` of the model's inputs, in the inputs' order.

    Each of `groups` has the positions of inputs that carry the same information. An input's usual
    part is its mean contribution, with its group's, to the scores of the training claims that would
    be referred. `totals` has the `ClaimCounts` of all training claims, where the rates have counts.
    """

    rates: tuple[LocalRates, ...]
    groups: tuple[tuple[NonNegativeInt, ...], ...] = ()
    usual_parts: Array
    totals: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt] | None = None
    known_as: KnownAs = "training"

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.usual_parts.shape != (len(self.rates),):
            raise ValueError("every input needs a usual part")
        if any(max(group) >= len(self.rates) for group in self.groups):
            raise ValueError("a group names an input that the model lacks")
        return self

    @classmethod
    def of_histograms(cls, histograms: Sequence[Histogram]) -> Self:
        """Make a basis from the inputs' histograms, for a model file that stores none."""
        rates = tuple(map(LocalRates.of_histogram, histograms))
        return cls(rates=rates, usual_parts=np.zeros(len(rates)))
