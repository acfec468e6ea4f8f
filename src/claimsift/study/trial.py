"""One candidate on one fold: search, fit and judge. This is what a worker runs."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.evaluation.folds import stratified_parts
from claimsift.evaluation.money import Money
from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.rates import confusion
from claimsift.models.family import Candidate
from claimsift.models.fitting import FittedCandidate, fit_candidate, gives_log_odds
from claimsift.selection.search import run_search
from claimsift.study.bias_variance import followed_claims, predictions
from claimsift.study.bounds import learning_bounds, structural_risk
from claimsift.study.criteria import DecisionValues
from claimsift.study.folds import Protocol
from claimsift.study.leave_one_out import LEAVE_ONE_OUT, left_out_decisions
from claimsift.study.plan import plan_error
from claimsift.study.stages import Pipeline

ROC_FALSE_ALARM_RATES = np.linspace(0, 1, 101).round(2)
_JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class StudyData:
    """The claims and the money of a study, which every worker holds.

    `gain` is the money that referring each claim really saves. No search drops a `kept` column.
    """

    claims: LabelledClaims
    money: Money | None
    gain: np.ndarray | None
    kept: tuple[int, ...]

    def decisions(
        self, fitted: FittedCandidate, rows: np.ndarray, columns: list[int]
    ) -> DecisionValues:
        return self.judged(
            fitted.decide(self.claims.sample.take(rows).keep(columns).features), rows
        )

    def judged(self, value: np.ndarray, rows: np.ndarray) -> DecisionValues:
        if np.isnan(value).any():
            raise FloatingPointError("the fit gives scores that are not numbers")
        sample, gain = self.claims.sample, None if self.gain is None else self.gain[rows]
        return DecisionValues(value, sample.fraud[rows], sample.weight[rows], gain)


@dataclass(frozen=True)
class Trial:
    pipeline: Pipeline
    protocol: Protocol
    fold: int


def judge(data: StudyData, trial: Trial) -> dict[str, Any]:
    """Run a trial, and return its figures or else its `error`."""
    start = time.perf_counter()
    try:
        result = (_batch if trial.protocol.name == LEAVE_ONE_OUT else _figures)(data, trial)
    except Exception as error:  # noqa: BLE001 - whatever stops one candidate must stop no other.
        text = str(plan_error(error) if isinstance(error, InputError) else error)
        result = {"error": f"{type(error).__name__}: {' '.join(text.split())}"}
    return result | {"seconds": round(time.perf_counter() - start, 3)}


def _figures(data: StudyData, trial: Trial) -> dict[str, Any]:
    claims, protocol, candidate = data.claims, trial.protocol, trial.pipeline.candidate
    fold = protocol.fold(claims, trial.fold)
    training = claims.sample.take(fold.fit)
    training = replace(training, weight=training.weight * fold.draws)
    columns, result = list(range(len(training.features.inputs))), dict[str, Any]()
    if search := trial.pipeline.search(data.money, data.kept):
        splits = protocol.search_splits(claims, fold.fit, trial.pipeline.splits)
        found = run_search(search, training, splits, protocol.seed)
        candidate, columns = found.candidate, list(found.columns)
        training = training.keep(columns)
        result["search"] = {
            "columns": training.features.names,
            "settings": dict(candidate.settings),
            "criterion": search.criterion,
            "fits": found.fits,
            "trace": found.trace,
            "ranking": found.ranking,
        }

    fitted = fit_candidate(candidate, training, protocol.seed)
    test = data.decisions(fitted, fold.judge, columns)
    result |= _on_training(candidate, fitted, training)
    result |= _on_test(test, result["bounds"]) | {"converged": fitted.converged}
    if len(fold.validation):
        validation = data.decisions(fitted, fold.validation, columns)
        result["validation"] = validation.measures() | _risk(result["bounds"])
    if protocol.count(claims) == 1:
        result["left_out"] = _left_out(test, protocol.seed)
    if protocol.name == "bootstrap":
        followed = followed_claims(claims.sample, protocol.seed)[0]
        offset = fitted.offset if gives_log_odds(candidate) else None
        result["predictions"] = predictions(followed, fold.judge, test.value, offset)
    return result


def _on_training(candidate: Candidate, fitted: FittedCandidate, training: Sample) -> dict[str, Any]:
    refer = fitted.decide(training.features) > 0
    error = confusion(refer, training.fraud, training.weight).total_error
    return {"training_error": error, "bounds": learning_bounds(candidate, fitted, training, error)}


def _risk(bounds: dict[str, Any]) -> dict[str, float]:
    least = structural_risk(bounds)
    return {"structural_risk": least if math.isfinite(least) else math.nan}


def _on_test(test: DecisionValues, bounds: dict[str, Any]) -> dict[str, Any]:
    roc = gains_curve(test.value, test.fraud, test.weight).roc(ROC_FALSE_ALARM_RATES)
    return {"test": test.measures() | _risk(bounds), "roc": roc.tolist()}


def _batch(data: StudyData, trial: Trial) -> dict[str, Any]:
    """Some claims of a leave-one-out. The first batch also describes a fit on all claims."""
    candidate, seed, sample = trial.pipeline.candidate, trial.protocol.seed, data.claims.sample
    rows, values, converged = left_out_decisions(data.claims, candidate, seed, trial.fold)
    decided = data.judged(np.array(values), np.array(rows, np.intp))
    result = {"rows": rows, "values": decided.value, "converged": converged}
    if trial.fold == 0:
        result |= _on_training(candidate, fit_candidate(candidate, sample, seed), sample)
    return result


def as_folds(
    data: StudyData, protocol: Protocol, results: Sequence[Mapping[str, Any]]
) -> Sequence[Mapping[str, Any]]:
    """A candidate's results by fold. One claim has no AUC, so leave-one-out pools them all."""
    if protocol.name != LEAVE_ONE_OUT:
        return results
    if failed := [result for result in results if "error" in result]:
        return failed[:1]
    rows, values = (np.array([v for r in results for v in r[key]]) for key in ("rows", "values"))
    test, first = data.judged(values[np.argsort(rows)], np.sort(rows)), results[0]
    pooled = {
        "training_error": first["training_error"],
        "bounds": first["bounds"],
        "converged": all(result["converged"] for result in results),
        "seconds": round(sum(result["seconds"] for result in results), 3),
        "left_out": _left_out(test, protocol.seed),
    }
    return [pooled | _on_test(test, first["bounds"])]


def _left_out(test: DecisionValues, seed: int) -> dict[str, list[float]]:
    """Each measure without one group of the claims in turn. All candidates get the same groups."""
    groups = int(min(_JACKKNIFE_GROUPS, test.fraud.sum(), (~test.fraud).sum()))
    group = stratified_parts(test.fraud, max(groups, 2), seed)
    rest = [replace(test, weight=test.weight * (group != k)).measures() for k in np.unique(group)]
    return {key: [figures[key] for figures in rest] for key in rest[0]}
