"""One stage's results as tables: each candidate's figures, the leader, and how sure that is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.money import Performance
from claimsift.evaluation.ranges import Estimate
from claimsift.evaluation.rates import Confusion, stability
from claimsift.study.bias_variance import BiasVariance, bias_variance
from claimsift.study.bounds import Hoeffding, hoeffding_bounds
from claimsift.study.comparison import (
    Cheapest,
    CostComparison,
    Costs,
    cheapest_by_fraud_cost,
    compare_costs,
    dominated_by,
    over_claims,
    over_folds,
)
from claimsift.study.criteria import CRITERIA, MEASURES
from claimsift.study.folds import ClaimUsage, Protocol
from claimsift.study.stages import Pipeline

_OVERFIT = 1.1


@dataclass(frozen=True)
class Outcome:
    """A pipeline with what `judge` returned for each of its folds."""

    pipeline: Pipeline
    folds: Sequence[Mapping[str, Any]]

    @property
    def error(self) -> str | None:
        return next((fold["error"] for fold in self.folds if "error" in fold), None)

    def values(self, measure: str, part: str = "test") -> np.ndarray:
        return np.array([fold[part][measure] for fold in self.folds], float)

    def for_choosing(self, measure: str) -> np.ndarray:
        """A measure's values for choosing a leader: never those of a holdout's test part."""
        return self.values(measure, "validation" if "validation" in self.folds[0] else "test")

    @property
    def performance(self) -> Performance:
        rates = (float(self.values(rate).mean()) for rate in ("miss_rate", "false_alarm_rate"))
        return Performance(next(rates), next(rates), self.pipeline.running_cost)


@dataclass(frozen=True)
class Spread:
    """A measure over folds."""

    minimum: float
    first_quartile: float
    median: float
    mean: float
    third_quartile: float
    maximum: float
    stability: float


def spread(values: np.ndarray) -> Spread:
    least, first, median, third, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return Spread(least, first, median, float(values.mean()), third, most, stability(values))


@dataclass(frozen=True)
class CandidateResult:
    """One candidate's figures over all folds. The field names are keys of summary.json.

    `estimate` and `difference` (this candidate less the leader) are in the compared measure.
    `confusion` is summed over folds. `roc` and `training_error` are means over folds, and `bounds`
    are the first fold's. Leave-one-out has no `hoeffding`. Only a bootstrap has `bias_variance`.
    """

    name: str
    entry: dict[str, Any]
    test: dict[str, Spread]
    validation: dict[str, float] | None
    estimate: Estimate
    difference: Estimate
    against_leader: CostComparison
    dominated_by: int
    confusion: Confusion
    training_error: float
    overfit: bool
    bounds: dict[str, Any]
    hoeffding: Hoeffding | None
    bias_variance: BiasVariance | None
    roc: list[float]
    searches: list[dict[str, Any]]
    columns_kept: dict[str, int]


@dataclass(frozen=True)
class StageRanking:
    """A stage's candidates in order, each compared with the leader.

    `standings` are best first by `ranked_on`. `compared_on` is a measure of the judged claims.
    `level` names the candidates whose difference from the leader may be noise, and `ahead` those
    that clearly beat it on the judged claims. `after_choice` is the compared measure where each
    fold judges the leader of other folds. That is possible in `after_choice_folds` folds, and
    `before_choice` is the leader's own figure in the same ones.
    """

    ranked_on: str
    compared_on: str
    standings: list[CandidateResult]
    level: list[str]
    ahead: list[str]
    after_choice: float | None
    before_choice: float | None
    after_choice_folds: int
    cheapest: list[Cheapest]


def best_first(outcomes: Sequence[Outcome], criterion: str) -> list[Outcome]:
    """The outcomes that ran on every fold, best first. Ties keep the plan's order."""
    measure = CRITERIA[criterion]
    return sorted(
        (outcome for outcome in outcomes if outcome.error is None),
        key=lambda outcome: (
            -float(MEASURES[measure].as_score(outcome.for_choosing(measure)).mean())
        ),
    )


def _estimate(outcome: Outcome, less: Outcome | None, measure: str, sizes: ClaimUsage) -> Estimate:
    values = outcome.values(measure) - (less.values(measure) if less else 0)
    if len(values) > 1:
        return over_folds(values, sizes.test / sizes.training)
    left_out = outcome.values(measure, "left_out") - (
        less.values(measure, "left_out") if less else 0
    )
    return over_claims(float(values[0]), left_out[0])


def _leaders_of_other_folds(
    outcomes: Sequence[Outcome], ranked_on: str, protocol: Protocol
) -> dict[int, Outcome]:
    """For each fold that has other folds to choose on, the candidate that leads in those."""
    scores = MEASURES[ranked_on].as_score(
        np.array([outcome.values(ranked_on) for outcome in outcomes])
    )
    return {
        fold: outcomes[scores[:, others].mean(axis=1).argmax()]
        for fold in range(scores.shape[1])
        if len(outcomes) > 1 and (others := protocol.selection_folds(fold))
    }


def _mean_over_folds(by_fold: Mapping[int, Outcome], measure: str) -> float | None:
    values = [outcome.values(measure)[fold] for fold, outcome in by_fold.items()]
    return float(np.mean(values)) if values else None


def rank(
    ranked: Sequence[Outcome],
    criterion: str,
    protocol: Protocol,
    sizes: ClaimUsage,
    costs: Costs,
    followed: Sample,
) -> StageRanking:
    """Compare each candidate with the leader. `ranked` comes from `best_first`.

    `followed` are the claims of the folds' predictions.
    """
    ranked_on = CRITERIA[criterion]
    compared_on = "total_error" if ranked_on == "structural_risk" else ranked_on
    leader, performances = (
        ranked[0],
        {outcome.pipeline.name: outcome.performance for outcome in ranked},
    )

    def summarise(outcome: Outcome) -> CandidateResult:
        first, name = outcome.folds[0], outcome.pipeline.name
        training_error = float(np.mean([fold["training_error"] for fold in outcome.folds]))
        pair = {leader.pipeline.name: performances[leader.pipeline.name], name: performances[name]}
        searches = [fold["search"] for fold in outcome.folds if "search" in fold]
        counts = ("caught", "missed", "false_alarms", "cleared")
        rates = float(outcome.values("total_error").mean()), performances[name].miss_rate
        said = [fold["predictions"] for fold in outcome.folds if "predictions" in fold]
        return CandidateResult(
            name=name,
            entry=outcome.pipeline.description,
            test={key: spread(outcome.values(key)) for key in MEASURES if key in first["test"]},
            validation=first.get("validation"),
            estimate=MEASURES[compared_on].within_limits(
                _estimate(outcome, None, compared_on, sizes)
            ),
            difference=_estimate(outcome, leader, compared_on, sizes),
            against_leader=CostComparison(None)
            if outcome is leader
            else compare_costs(pair, costs),
            dominated_by=len(dominated_by(performances[name], performances)),
            confusion=Confusion(*(float(outcome.values(count).sum()) for count in counts)),
            training_error=training_error,
            overfit=bool(outcome.for_choosing("total_error").mean() > _OVERFIT * training_error),
            bounds=first["bounds"],
            hoeffding=sizes.fewest and hoeffding_bounds(len(ranked), *sizes.fewest, *rates),
            bias_variance=bias_variance(said, followed) if said else None,
            roc=np.mean([fold["roc"] for fold in outcome.folds], axis=0).round(5).tolist(),
            searches=searches,
            columns_kept=dict(Counter(n for s in searches for n in s["columns"]).most_common()),
        )

    standings = [summarise(outcome) for outcome in ranked]
    sign = 1 if MEASURES[compared_on].higher_is_better else -1
    clear = {
        result.name: result.difference.value for result in standings if _is_clear(result.difference)
    }
    picked = _leaders_of_other_folds(ranked, ranked_on, protocol)
    return StageRanking(
        ranked_on,
        compared_on,
        standings,
        [result.name for result in standings[1:] if result.name not in clear],
        [name for name, difference in clear.items() if sign * difference > 0],
        _mean_over_folds(picked, compared_on),
        _mean_over_folds(dict.fromkeys(picked, leader), compared_on),
        len(picked),
        cheapest_by_fraud_cost(performances, costs),
    )


def _is_clear(difference: Estimate) -> bool:
    return difference.low > 0 or difference.high < 0
