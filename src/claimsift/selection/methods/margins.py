"""Methods that read the columns' worth from a support vector machine's weights."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample, subsample, weights_at_rate
from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.family import Design, with_defaults
from claimsift.models.quiet import suppress_warnings
from claimsift.models.registry import FAMILIES
from claimsift.models.svm.estimator import SVM
from claimsift.scoring.model_file.kernels import kernel_matrix, kernel_sum
from claimsift.scoring.model_file.terms import design_column_inputs, encode
from claimsift.selection.criteria import HeldOutDecisions
from claimsift.selection.fold import SearchFold, round_decisions
from claimsift.selection.judge import Judge
from claimsift.selection.strategies import MethodResult, trimmed
from claimsift.selection.subsets import pooled

# Without an SVM from the user, all claims together cost this much. A harder margin would fit
# noise, and rank it above weak effects.
_TOTAL_COST = 8.0
# A kernel's ‖w‖² is a sum over all pairs of support vectors, for each column in turn.
_MAX_FOR_A_KERNEL = 2_000
_LEAST_VARIANCE = 0.1
_ONE_AT_A_TIME = 30
_REWEIGHTINGS = 12
_VANISHED = 1e-4


def _levelled(sample: Sample, seed: int) -> Design:
    """Terms that can bend, scaled so that each column varies as much, however many it has."""
    design = curved_encoding(sample, seed)
    source = design_column_inputs(design.terms)
    variance = np.bincount(source, design.values.var(axis=0))
    scale = 1 / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))
    terms = [
        term.model_copy(update={"table": term.table * scale[term.source]}) for term in design.terms
    ]
    return replace(design, values=design.values * scale[source], terms=tuple(terms))


def _machine(judge: Judge, claims: Sample, linear: bool) -> tuple[Design, dict[str, Any]]:
    """Encoded claims, both classes weighing the same, and the settings of the SVM to fit on them.

    That is the user's SVM if the model is one, and else a linear one on terms that can bend.
    """
    model = judge.candidate.model
    settings: dict[str, Any] = {"kernel": "linear", "C": _TOTAL_COST / claims.weight.sum()}
    encoding = _levelled
    if model == "svm-linear" or (model.startswith("svm-") and not linear):
        given = with_defaults(FAMILIES[model].parameters, judge.candidate.settings)
        settings = {key: given[key] for key in ("C", "gamma", "degree", "coef0") if key in given}
        settings["kernel"], encoding = model.removeprefix("svm-"), standard_encoding
    if settings["kernel"] != "linear":
        claims = subsample(claims, _MAX_FOR_A_KERNEL, judge.seed)
    even = Sample(claims.features, claims.fraud, weights_at_rate(claims.fraud, claims.weight, 0.5))
    return encoding(even, judge.seed), settings


def _fitted(design: Design, rows: np.ndarray, settings: dict[str, Any]) -> SVM:
    # A machine that stops short of the optimum still orders the columns.
    with suppress_warnings():
        return SVM(**settings).fit(rows, design.fraud, design.weight)


def norm_changes(machine: SVM, source: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """How far ‖w‖² moves without each column, the multipliers held fixed (Guyon et al., 2002)."""
    if machine.kernel_ == "linear":
        return np.array([np.sum(machine.coef_[0, source == column] ** 2) for column in columns])
    name, gamma, coef = str(machine.kernel_), machine.gamma_, machine.basis_coef_
    kernel = partial(kernel_matrix, name, gamma=gamma, degree=machine.degree, coef0=machine.coef0)

    def squared_norm(basis: np.ndarray) -> float:
        return float(coef @ kernel_sum(kernel, basis, basis, coef))

    whole = squared_norm(machine.basis_)
    return np.abs([whole - squared_norm(machine.basis_[:, source != column]) for column in columns])


@dataclass(frozen=True)
class _Encoded:
    """One split. `source` gives the sample's column for each column of the design."""

    fold: SearchFold
    design: Design
    settings: dict[str, Any]
    judged: np.ndarray
    source: np.ndarray

    def fit(
        self, columns: Sequence[int], free: Sequence[int]
    ) -> tuple[HeldOutDecisions, np.ndarray, float]:
        """The judged claims' scores, each free column's part in ‖w‖², and the margin."""
        used, judged = np.isin(self.source, columns), self.fold.judged
        machine = _fitted(self.design, self.design.values[:, used], self.settings)
        decision = machine.decision_function(self.judged[:, used])
        scored = HeldOutDecisions(
            round_decisions(decision, f"svm-{machine.kernel_}"), None, judged.fraud, judged.weight
        )
        return scored, norm_changes(machine, self.source[used], free), machine.margin_


def _separation(claims: HeldOutDecisions) -> float:
    """The claims' mean margin y·f(x), in standard deviations of f. The classes count alike."""
    if claims.decision.min() == claims.decision.max():
        return 0.0
    shares = weights_at_rate(claims.fraud, claims.weight, 0.5) / claims.weight.sum()
    centred = claims.decision - shares @ claims.decision
    return float(shares @ np.where(claims.fraud, centred, -centred) / np.sqrt(shares @ centred**2))


def _encoded(judge: Judge, fold: SearchFold) -> _Encoded:
    columns = judge.subset(judge.free).columns
    design, settings = _machine(judge, fold.training.keep(columns), linear=False)
    judged = encode(design.terms, fold.judged.features.keep(columns).values)
    return _Encoded(
        fold, design, settings, judged, np.array(columns)[design_column_inputs(design.terms)]
    )


def _how_many(left: int, room: int) -> int:
    """How many columns to drop: one, unless there are many or the budget is short."""
    usual = 1 if left <= _ONE_AT_A_TIME else left // 10
    if room >= left - 1 or (left > _ONE_AT_A_TIME and room >= 2 * _ONE_AT_A_TIME):
        return usual
    return max(math.ceil(left - left ** (1 - 1 / room)), usual) if room else left


def svm_rfe(judge: Judge, top: int | None) -> MethodResult:
    """Drop the column that changes ‖w‖² least, refit, and repeat. That change is its score.

    The stop is by margin: at the subset whose judged claims have the widest mean margin.
    """
    splits = [_encoded(judge, fold) for fold in judge.folds]
    left, ranking, separations = list(judge.free), list[tuple[int, float]](), {}
    with judge.reserving() if top is None else nullcontext():
        while left:
            subset = judge.subset(left)
            fits = [split.fit(subset.columns, left) for split in splits]
            scored, changes, margins = zip(*fits, strict=True)
            judge.spend(len(splits))
            separations[subset] = separation = float(
                np.mean([_separation(claims) for claims in scored])
            )
            pairs = zip(judge.folds, scored, strict=True)
            score = pooled(
                [fold.measure(judge.criterion, subset, claims) for fold, claims in pairs]
            )
            margin = float(np.mean(margins)) if max(margins) < math.inf else None
            judge.record(f"top {len(left)}", score, margin=margin, separation=separation)
            change = np.mean(changes, axis=0)
            weakest = np.argsort(change, kind="stable")[: _how_many(len(left), judge.subsets_left)]
            ranking = [(left[at], float(change[at])) for at in weakest[::-1]] + ranking
            left = [column for at, column in enumerate(left) if at not in weakest]
    if top is not None:
        return MethodResult(judge.subset(column for column, _ in ranking[:top]), ranking)
    stop = max(reversed(separations), key=separations.__getitem__)
    if (judged := judge.score_one(stop)) is None:
        return MethodResult(stop, ranking)
    judge.record("stop by margin", judged)
    return MethodResult(trimmed(judge, judged).subset, ranking)


def zero_norm(judge: Judge) -> np.ndarray:
    """Refit a linear SVM, each column scaled by its last weight, until the weak ones vanish.

    This approximates the fewest columns that separate the classes (Weston et al., 2003). A
    column's score is the refits that it survived, plus its share of the largest weight in the last.
    """
    design, settings = _machine(judge, judge.claims.keep(judge.free), linear=True)
    source, columns = design_column_inputs(design.terms), range(len(judge.free))
    scale, scores = np.ones(len(columns)), np.zeros(len(columns))
    for refit in range(min(_REWEIGHTINGS, max((judge.budget - judge.fits) // 2, 1))):
        used = scale[source] > _VANISHED
        machine = _fitted(design, design.values[:, used] * scale[source[used]], settings)
        judge.spend(1)
        weight = scale * np.sqrt(norm_changes(machine, source[used], columns))
        if not weight.any():
            break
        scores = np.where(scale > _VANISHED, refit + weight / weight.max(), scores)
        scale = np.sqrt(weight / weight.max())
    return scores
