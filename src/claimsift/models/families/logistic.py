"""Logistic regression with a learned penalty for each column, and pairwise interactions."""

from dataclasses import replace

import numpy as np

from claimsift.evaluation.probability import logit, sigmoid
from claimsift.models.curvature import Curvature
from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.families.penalised import WIDE_DESIGN
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, one_of
from claimsift.models.logistic_solver import LogisticSolution, moved_to, solve
from claimsift.models.pairs import PAIR_SPREAD, significant_pairs
from claimsift.models.posterior import QuadraticLikelihood
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.scoring.model_file.scorers.paired import LinearWithInteractions, pair_products

_FIRST_SPREAD, _PLAIN_SPREAD = 0.5, 30.0
_SPREAD_LIMITS = (0.002, 3.0)
_NEGLIGIBLE_SPREAD = 0.01
_EVIDENCE_ROUNDS = 15
_PAIR_ROUNDS = 3


def _live(spread: np.ndarray, least: float) -> np.ndarray:
    """The columns worth fitting, and never none. One shrunk to `least` would only cost time."""
    return (spread > least) | (spread == spread.max())


def _fit(
    curvature: Curvature, fraud: np.ndarray, spread: np.ndarray, start: LogisticSolution
) -> LogisticSolution:
    """Fit with a normal prior of this spread on each coefficient."""
    live = _live(spread, _SPREAD_LIMITS[0])
    return solve(
        curvature, fraud, spread * live, moved_to(start, start.coefficients * live, curvature)
    )


def _first_fit(design: Design, spread: np.ndarray) -> LogisticSolution:
    level = float(logit(np.average(design.fraud, weights=design.weight)))
    flat = LogisticSolution(np.zeros(len(spread)), level, np.full(len(design.fraud), level))
    return solve(Curvature(design.values, design.weight, flat.log_odds), design.fraud, spread, flat)


def _shrunk_fit(design: Design) -> tuple[np.ndarray, LogisticSolution]:
    """Spreads by MacKay's evidence updates, on the quadratic that approximates the likelihood.

    A term that the claims do not support shrinks to nothing, and a strong one is left free.
    """
    term = np.repeat(np.arange(len(design.terms)), [term.width for term in design.terms])
    spread = np.full(len(term), _FIRST_SPREAD)
    first = _first_fit(design, spread)
    curvature = Curvature(design.values, design.weight, first.log_odds)
    slope = curvature.times(first.coefficients) + first.coefficients / spread**2
    likelihood = QuadraticLikelihood(curvature, slope)
    # A term that has all but vanished seldom returns, so a wide design stops following it.
    least = _NEGLIGIBLE_SPREAD if len(term) > WIDE_DESIGN else 0.0
    for _ in range(_EVIDENCE_ROUNDS):
        mean, determined = likelihood.posterior(spread, _live(spread, least))
        variance = np.bincount(term, mean**2) / np.maximum(np.bincount(term, determined), 1e-9)
        spread = np.clip(np.sqrt(variance), *_SPREAD_LIMITS)[term]
    return spread, _fit(curvature, design.fraud, spread, moved_to(first, mean, curvature))


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    width = design.values.shape[1]
    if settings["shrink"]:
        spread, fit = _shrunk_fit(design)
    else:
        spread = np.full(width, _PLAIN_SPREAD)
        fit = _first_fit(design, spread)
    centres = design.weight @ design.values / design.weight.sum()
    found: list[tuple[int, int]] = []

    def widened(values: np.ndarray) -> np.ndarray:
        pairs = np.array(found)
        return (
            np.hstack([values, pair_products(values, pairs, centres[pairs])]) if found else values
        )

    for _ in range(_PAIR_ROUNDS if settings["pairs"] else 0):
        if not (more := significant_pairs(design, sigmoid(fit.log_odds), centres, found)):
            break
        found += more
        # A column of an interaction gets its main effect back, if that was shrunk away.
        spread[np.ravel(more)] = np.maximum(spread[np.ravel(more)], _FIRST_SPREAD)
        spread = np.r_[spread, np.full(len(more), PAIR_SPREAD)]
        start = replace(fit, coefficients=np.pad(fit.coefficients, (0, len(more))))
        fit = _fit(
            Curvature(widened(design.values), design.weight, fit.log_odds),
            design.fraud,
            spread,
            start,
        )
    coefficients, intercept, converged = fit.coefficients, fit.intercept, fit.converged

    def export() -> Linear | LinearWithInteractions:
        linear, pairs = (
            Linear(coefficients=coefficients[:width], intercept=intercept),
            np.array(found),
        )
        if not found:
            return linear
        strengths = coefficients[width:]
        return LinearWithInteractions(
            linear=linear, pairs=pairs, centres=centres[pairs], strengths=strengths
        )

    return LearnedClassifier(
        lambda values: widened(values) @ coefficients + intercept, export, converged
    )


LOGISTIC = Family(
    "logistic",
    curved_encoding,
    _learn,
    parameters={"shrink": one_of(True, False), "pairs": one_of(True, False)},
    tuning=({}, {"pairs": False}, {"shrink": False, "pairs": False}),
    most_claims=250_000,
)
