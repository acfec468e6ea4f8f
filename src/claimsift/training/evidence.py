"""The tables behind the training report. The report only draws them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.measures.money import Money
from claimsift.measures.probability import brier, calibration_curve, log_loss, sigmoid
from claimsift.measures.ranking import gains_curve
from claimsift.measures.rates import confusion
from claimsift.scoring.reasons import bin_names
from claimsift.training.backtest import Backtest
from claimsift.training.choosing import Choice
from claimsift.training.forecast import savings

_SHARES = np.linspace(0, 1, 101)
_BINS_SHOWN = 12
_FEWEST_TO_SHOW = 20


def _rankings(test: Backtest) -> dict[str, np.ndarray]:
    return {"model": test.priority, "baseline": test.baseline, "random": np.zeros(len(test.rows))}


def _caught(test: Backtest, priority: np.ndarray, shares: Any, claims: int) -> np.ndarray:
    return gains_curve(priority, test.fraud, test.weight).recall(shares) * test.fraud_rate * claims


def _saved(test: Backtest, priority: np.ndarray, share: float, money: Money, claims: int) -> float:
    return claims * float(np.average(savings(test, priority, share, money), weights=test.weight))


def comparison(test: Backtest, share: float, claims: int, money: Money | None) -> dict[str, Any]:
    """The model, the lookup table and random picking, each referring the same share."""
    return {
        name: {
            "frauds_caught": float(_caught(test, priority, share, claims)),
            "saving": None if money is None else _saved(test, priority, share, money, claims),
        }
        for name, priority in _rankings(test).items()
    }


def curves(test: Backtest, claims: int, money: Money | None) -> dict[str, Any]:
    """Counts and money are for one period of `claims` claims."""
    rankings, by_risk = _rankings(test), gains_curve(test.risk, test.fraud, test.weight)
    capacity: dict[str, Any] = {
        "share": _SHARES,
        "referred": _SHARES * claims,
        "frauds_caught": {
            name: _caught(test, priority, _SHARES, claims) for name, priority in rankings.items()
        },
        "saving": None,
    }
    if money is not None:
        capacity["saving"] = {
            name: [_saved(test, priority, share, money, claims) for share in _SHARES]
            for name, priority in rankings.items()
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


def candidate_results(choice: Choice) -> list[dict[str, Any]]:
    return [
        {
            "name": scored.candidate.name,
            "model": scored.candidate.model,
            "auc": scored.auc,
            "average_precision": scored.average_precision,
            "log_loss": scored.log_loss,
            "training_auc": scored.training_auc,
            "chosen": scored is choice.winner,
        }
        for scored in choice.candidate_scores
    ]


def drivers(model: ModelArtifact, values: np.ndarray) -> list[dict[str, Any]]:
    """Each input's share of the movement in these claims' scores, and its fraud rates by value."""
    parts = model.predictor.explain(values)
    movement = np.abs(parts - parts.mean(axis=0)).mean(axis=0)
    results = []
    for position in np.argsort(-movement, kind="stable"):
        item, seen = model.inputs[position], model.histograms[position]
        names = bin_names(item, seen)
        shown = np.flatnonzero(seen.claims >= _FEWEST_TO_SHOW)
        rate = seen.frauds / np.maximum(seen.known, 1e-9)
        if item.is_category:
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
