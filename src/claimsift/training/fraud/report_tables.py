"""The tables behind the training report. The report only draws them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.outcomes.maturity_findings import frauds_to_come
from claimsift.evaluation.probability import brier, calibration_curve, log_loss, sigmoid
from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.rates import confusion
from claimsift.reading.columns.periods import Periods
from claimsift.scoring.model_file.forecast import Forecast
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.reasons.value_names import bin_names
from claimsift.training.fraud.backtest import Backtest
from claimsift.training.fraud.choosing import FraudChoice
from claimsift.training.fraud.forecast import savings
from claimsift.training.fraud.reach import Reach
from claimsift.training.settings import Budget

_SHARES = np.linspace(0, 1, 101)
_BINS_SHOWN = 12
_MIN_TO_SHOW = 20


def _rankings(test: Backtest) -> dict[str, np.ndarray]:
    return {"model": test.priority, "baseline": test.baseline, "random": np.zeros(len(test.rows))}


def _at_capacities(
    test: Backtest, shares: np.ndarray, budget: Budget, reach: Reach
) -> dict[str, tuple[np.ndarray, np.ndarray | None]]:
    """For each way of ranking, a period's frauds caught and money saved at each of these shares."""
    claims, money, results = budget.period_claims * reach.share, budget.money, {}
    for name, priority in _rankings(test).items():
        within = shares if name == "random" else reach.referred(shares)
        caught = gains_curve(priority, test.fraud, test.weight).recall(within) * test.fraud_rate
        saved = None
        if money is not None:
            means = [
                np.average(savings(test, priority, s, money), weights=test.weight) for s in within
            ]
            unlike = shares * budget.period_claims - within * claims
            saved = claims * np.array(means) - unlike * money.review_cost
        results[name] = caught * claims, saved
    return results


def comparison(test: Backtest, share: float, budget: Budget, reach: Reach) -> dict[str, Any]:
    """The model, the lookup table and random picking, each referring the same share."""
    return {
        name: {"frauds_caught": caught[0], "saving": None if saved is None else saved[0]}
        for name, (caught, saved) in _at_capacities(test, np.array([share]), budget, reach).items()
    }


def curves(test: Backtest, forecast: Forecast, budget: Budget, reach: Reach) -> dict[str, Any]:
    """The report's curves. Counts and money are for one period."""
    by_risk, claims = gains_curve(test.risk, test.fraud, test.weight), budget.period_claims
    results = _at_capacities(test, _SHARES, budget, reach)
    ranges = [forecast.at_capacity(claims, share * claims) for share in _SHARES]
    capacity = {
        "share": _SHARES,
        "referred": _SHARES * claims,
        "frauds_caught": {name: caught for name, (caught, _) in results.items()},
        "frauds_low": np.minimum([each.low for each in ranges], results["model"][0]),
        "frauds_high": np.maximum([each.high for each in ranges], results["model"][0]),
        "saving": {name: saved for name, (_, saved) in results.items()} if budget.money else None,
    }
    recall = by_risk.recall(_SHARES[1:])
    return {
        "capacity": capacity,
        "roc": {"false_alarm_rate": _SHARES, "recall": by_risk.roc(_SHARES)},
        "precision_recall": {"recall": recall, "precision": recall * test.fraud_rate / _SHARES[1:]},
        "calibration": calibration_curve(sigmoid(test.log_odds), test.fraud, test.weight),
    }


def backtest_results(test: Backtest, label: Callable[[np.ndarray], str]) -> list[dict[str, Any]]:
    """What each round delivered under its own cutoff."""
    results = []
    for part in test.stretches:
        counts, probability = confusion(part.refer, part.fraud, part.weight), sigmoid(part.log_odds)
        ranking = gains_curve(part.risk, part.fraud, part.weight)
        results.append(
            {
                "period": label(part.rows),
                "claims": counts.claims,
                "frauds": counts.caught + counts.missed,
                "frauds_predicted": float(part.weight @ probability),
                "referred": counts.referred,
                "frauds_caught": counts.caught,
                "recall": counts.recall,
                "precision": counts.precision,
                "auc": ranking.auc,
                "average_precision": ranking.average_precision,
                "brier": brier(probability, part.fraud, part.weight),
                "log_loss": log_loss(probability, part.fraud, part.weight),
            }
        )
    return results


def candidate_results(choice: FraudChoice) -> list[dict[str, Any]]:
    return [
        {
            "name": scored.candidate.name,
            "model": scored.candidate.model,
            "half_life": scored.candidate.half_life,
            "auc": scored.auc,
            "average_precision": scored.average_precision,
            "log_loss": scored.log_loss,
            "training_auc": scored.training_auc,
            "chosen": scored is choice.winner,
        }
        for scored in choice.candidate_scores
    ]


def drivers(model: FraudArtifact, values: np.ndarray) -> list[dict[str, Any]]:
    """Each input's share of the movement in these claims' scores, and its fraud rates by value."""
    parts = model.predictor.explain(values)
    movement = np.abs(parts - parts.mean(axis=0)).mean(axis=0)
    results = []
    for position in np.argsort(-movement, kind="stable"):
        item, seen = model.inputs[position], model.histograms[position]
        names = bin_names(item, seen)
        shown = np.flatnonzero(seen.claims >= _MIN_TO_SHOW)
        rate = seen.frauds / np.maximum(seen.known, 1e-9)
        if item.is_category and item.is_computed:
            shown = shown[:0]
        elif item.is_category:
            excess = np.abs(seen.frauds - seen.known * (seen.fraud_rate or 0))
            shown = shown[np.lexsort((-seen.claims[shown], -excess[shown]))[:_BINS_SHOWN]]
            shown = shown[np.argsort(-rate[shown], kind="stable")]
        results.append(
            {
                "column": item.name,
                "label": item.label,
                "share": float(movement[position] / (movement.sum() or 1)),
                "values": [
                    {
                        "value": names[slot],
                        "claims": int(seen.claims[slot]),
                        "fraud_rate": float(rate[slot]) if seen.known[slot] else None,
                    }
                    for slot in shown
                ],
            }
        )
    return results


def outcome_development(dataset: Dataset, periods: Periods | None) -> dict[str, Any] | None:
    """How outcomes develop, and the frauds that are confirmed and still to come in each period."""
    outcomes = dataset.outcomes
    if (maturing := outcomes.maturing) is None or periods is None or dataset.time is None:
        return None
    to_come = frauds_to_come(outcomes, maturing)
    confirmed = (outcomes.outcome == 1) & (outcomes.weight > 0)
    ages = np.linspace(0, 1.15 * maturing.development.age_at(0.99) + 1, len(_SHARES))
    return {
        "basis": maturing.basis,
        "unit": "days" if dataset.time.kind == "date" else "periods",
        "median": maturing.development.age_at(0.5),
        "nine_in_ten": maturing.development.age_at(0.9),
        "ages": ages,
        "confirmed_share": maturing.development.at(ages),
        "frauds_to_come": to_come.sum(),
        "periods": [
            {
                "period": label,
                "claims": int(outcomes.counted[rows].sum()),
                "undecided": int(np.sum(outcomes.counted & ~outcomes.decided & rows)),
                "frauds": int(confirmed[rows].sum()),
                "frauds_to_come": to_come[rows].sum(),
            }
            for label, rows in (
                (label, periods.index == at) for at, label in enumerate(periods.labels)
            )
        ],
    }
