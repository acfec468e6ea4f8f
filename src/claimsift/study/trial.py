"""One candidate on one fold: search, fit and judge. This is what a worker runs."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.errors import InputError
from claimsift.measures.money import Money
from claimsift.measures.ranking import gains_curve
from claimsift.measures.rates import confusion
from claimsift.models.fitting import Fitted, fit_candidate
from claimsift.selection.search import run_search
from claimsift.splits.folds import stratified_parts
from claimsift.study.bounds import learning_bounds, structural_risk
from claimsift.study.criteria import DecisionValues
from claimsift.study.folds import Protocol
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

    def decisions(self, fitted: Fitted, rows: np.ndarray, columns: list[int]) -> DecisionValues:
        sample = self.claims.sample.take(rows).keep(columns)
        value = fitted.decide(sample.features)
        if np.isnan(value).any():
            raise FloatingPointError("the fit gives scores that are not numbers")
        gain = None if self.gain is None else self.gain[rows]
        return DecisionValues(value, sample.fraud, sample.weight, gain)


@dataclass(frozen=True)
class Trial:
    pipeline: Pipeline
    protocol: Protocol
    fold: int


def judge(data: StudyData, trial: Trial) -> dict[str, Any]:
    """Run a trial, and return its figures or else its `error`."""
    start = time.perf_counter()
    try:
        result = _figures(data, trial)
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
    refer = fitted.decide(training.features) > 0
    training_error = confusion(refer, training.fraud, training.weight).total_error
    bounds = learning_bounds(candidate, fitted, training, training_error)
    least = structural_risk(bounds)
    risk = {"structural_risk": least if math.isfinite(least) else math.nan}
    test = data.decisions(fitted, fold.judge, columns)
    result |= {
        "converged": fitted.converged,
        "training_error": training_error,
        "bounds": bounds,
        "test": test.measures() | risk,
        "roc": gains_curve(test.value, test.fraud, test.weight).roc(ROC_FALSE_ALARM_RATES).tolist(),
    }
    if len(fold.validation):
        result["validation"] = data.decisions(fitted, fold.validation, columns).measures() | risk
    if protocol.count(claims) == 1:
        result["left_out"] = _left_out(test, protocol.seed)
    return result


def _left_out(test: DecisionValues, seed: int) -> dict[str, list[float]]:
    """Each measure without one group of the claims in turn. All candidates get the same groups."""
    groups = int(min(_JACKKNIFE_GROUPS, test.fraud.sum(), (~test.fraud).sum()))
    group = stratified_parts(test.fraud, max(groups, 2), seed)
    rest = [replace(test, weight=test.weight * (group != k)).measures() for k in np.unique(group)]
    return {key: [figures[key] for figures in rest] for key in rest[0]}
