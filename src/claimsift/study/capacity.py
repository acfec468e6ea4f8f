"""How rich the class of rules is from which a fit was drawn."""

from dataclasses import dataclass

import numpy as np

from claimsift.models.family import Candidate
from claimsift.models.fitting import Fitted
from claimsift.sampling.sample import Sample
from claimsift.scoring.scorers.linear import Linear
from claimsift.scoring.scorers.trees import Trees
from claimsift.scoring.terms import Curve, Term


@dataclass(frozen=True)
class Gap:
    """`margin_error` is the share of claims that are misjudged or lie inside the margin."""

    radius: float
    margin: float
    margin_error: float


@dataclass(frozen=True)
class Capacity:
    """`dimension` is the VC dimension, where a finite one is known."""

    dimension: int | None = None
    gap: Gap | None = None
    support_vectors: int | None = None
    notes: tuple[str, ...] = ()


def _free_columns(term: Term) -> int:
    """A table learned from the labels, such as a fraud rate for each make, counts row by row."""
    if isinstance(term, Curve):
        return term.width
    return max(term.width, len(np.unique(term.table, axis=0)) - 2)


def capacity_of(candidate: Candidate, fitted: Fitted, sample: Sample) -> Capacity:
    if len(fitted.parts) == 1:
        part = fitted.parts[0]
        scorer = part.learned.export()
        if isinstance(scorer, Linear):
            return Capacity(sum(map(_free_columns, part.terms)) + 1)
        if isinstance(scorer, Trees) and candidate.model == "tree":
            note = "A tree's VC dimension is taken as its nodes + 1, which is a rule of thumb."
            return Capacity(len(scorer.column) + 1, notes=(note,))
    return Capacity(notes=(f"No bound applies to {candidate.model}: rely on the measured error.",))
