"""Measure how flexible a fitted model is: its VC dimension, margin and support vectors.

A fit is a sum of members (`parts`), of which only an ensemble has several. A member's `terms`
encode each input as numeric columns, by a table with a row for each category or, in a `Curve`, for
each knot. Its scorer is the function of those columns that was learned.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.family import Candidate
from claimsift.models.fitting import FittedCandidate, FittedMember
from claimsift.scoring.model_file.kernels import kernel_matrix, kernel_sum
from claimsift.scoring.model_file.projection import encode_with_steps
from claimsift.scoring.model_file.scorers.kernel import KernelSum
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.scoring.model_file.scorers.quadratic import Quadratic
from claimsift.scoring.model_file.scorers.trees import Trees
from claimsift.scoring.model_file.terms import Curve, Term

# The centre of the ball around the claims is the mean of at most this many of them.
_CENTRE_CLAIMS = 200
# A claim counts as on the margin, not inside it, if its signed decision value is within this of 1.
# The solvers are no more precise than that.
_ON_MARGIN = 2e-3


@dataclass(frozen=True)
class Margin:
    """An SVM's margin: its `width`, and the `radius` of a ball that holds all claims.

    `margin_error` is the share of claims that are misclassified or inside the margin.
    """

    radius: float
    width: float
    margin_error: float


@dataclass(frozen=True)
class ModelCapacity:
    """What the learning bounds need of a fit. `dimension` is the VC dimension, if finite.

    Only a support vector machine (SVM) has a `margin` and a count of `support_vectors`. `notes`
    tell the user why a bound does not apply.
    """

    dimension: int | None = None
    margin: Margin | None = None
    support_vectors: int | None = None
    notes: tuple[str, ...] = ()


def _free_columns(term: Term) -> int:
    """Count the free parameters of one input's encoding.

    A category that is encoded by fraud rates has one column, but each row of its table was learned
    from the labels, and so counts as a parameter.
    """
    if isinstance(term, Curve):
        return term.width
    # Two rows are not free: the intercept absorbs one, and that for unseen values is an average.
    return max(term.width, len(np.unique(term.table, axis=0)) - 2)


def _vc_dimension(part: FittedMember, scorer: object) -> int | None:
    """Return the VC dimension of a linear or polynomial rule, and None for any other.

    It is the number of the rule's monomials, counting the constant.
    """
    columns = sum(map(_free_columns, part.terms))
    if isinstance(scorer, Linear):
        return columns + 1
    if isinstance(scorer, Quadratic):
        return math.comb(columns + 2, 2)
    if isinstance(scorer, KernelSum) and scorer.kernel == "polynomial":
        return math.comb(columns + scorer.degree, scorer.degree)
    return None


def _radius(scorer: object, rows: np.ndarray) -> float:
    """Return the radius of a ball around all claims in the kernel's space. Any centre is valid."""
    if not isinstance(scorer, KernelSum):
        return float(np.linalg.norm(rows - rows.mean(axis=0), axis=1).max())
    gamma, degree, coef0 = scorer.gamma, scorer.degree, scorer.coef0
    kernel = partial(kernel_matrix, scorer.kernel, gamma=gamma, degree=degree, coef0=coef0)
    sampled = rows[:: math.ceil(len(rows) / _CENTRE_CLAIMS)]
    to_centre = kernel_sum(kernel, rows, sampled, np.full(len(sampled), 1 / len(sampled)))
    lengths = np.einsum("ij,ij->i", rows, rows)
    self_kernel = 1.0 if scorer.kernel == "radial" else (gamma * lengths + coef0) ** degree
    squared = max(0.0, (self_kernel - 2 * to_centre).max() + kernel(sampled, sampled).mean())
    # The radial kernel puts every claim on the unit sphere.
    return math.sqrt(min(squared, 1.0) if scorer.kernel == "radial" else squared)


def _margin(part: FittedMember, scorer: object, sample: Sample, width: float) -> Margin:
    """Describe an SVM's margin of this width on its training claims."""
    rows = encode_with_steps(part.steps, part.terms, sample.features.values)
    inside = np.where(sample.fraud, 1, -1) * part.learned.decide(rows) < 1 - _ON_MARGIN
    return Margin(_radius(scorer, rows), width, float(np.average(inside, weights=sample.weight)))


def _svm_capacity(
    candidate: Candidate, part: FittedMember, scorer: object, sample: Sample
) -> ModelCapacity:
    """Return an SVM's capacity, with a note for each bound that does not apply."""
    svm = part.learned.describe()["svm"]
    dimension = _vc_dimension(part, scorer)
    indefinite = (
        isinstance(scorer, KernelSum) and scorer.kernel == "polynomial" and scorer.coef0 < 0
    )
    if svm["margin"] is None or indefinite:
        note = "This kernel is not positive semi-definite, so there is no margin to bound."
        return ModelCapacity(dimension, notes=(note,))
    notes = [] if dimension else ["The radial kernel has no finite VC dimension."]
    resampled = candidate.balance != "none" or svm["claims"] != len(sample)
    unaltered = not resampled and np.ptp(sample.weight) == 0
    if not unaltered:
        notes.append("Leave-one-out gives no bound on resampled or reweighted claims.")
    return ModelCapacity(
        dimension,
        _margin(part, scorer, sample, svm["margin"]),
        svm["support_vectors"] if unaltered else None,
        tuple(notes),
    )


def capacity_of(candidate: Candidate, fitted: FittedCandidate, sample: Sample) -> ModelCapacity:
    """Return the capacity of a model fitted on `sample`, or a note that no bound applies."""
    if len(fitted.parts) == 1:
        part = fitted.parts[0]
        scorer = part.learned.export()
        if candidate.model.startswith("svm-"):
            return _svm_capacity(candidate, part, scorer, sample)
        if isinstance(scorer, Trees) and candidate.model == "tree":
            note = "A tree's VC dimension is taken as its nodes + 1, which is a rule of thumb."
            # `column` has an entry for each node.
            return ModelCapacity(len(scorer.column) + 1, notes=(note,))
        if dimension := _vc_dimension(part, scorer):
            return ModelCapacity(dimension)
    return ModelCapacity(
        notes=(f"No bound applies to {candidate.model}: rely on the measured error.",)
    )
