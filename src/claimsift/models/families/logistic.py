"""Logistic regression with a learned penalty for each column, and pairwise interactions."""

from dataclasses import replace

import numpy as np

from claimsift.artifact.scorers.linear import Linear
from claimsift.artifact.scorers.paired import Paired, products
from claimsift.measures.probability import sigmoid
from claimsift.models.encodings.curved import curved
from claimsift.models.families.penalised import WIDE_DESIGN, fit_ridge, has_converged
from claimsift.models.family import Design, Family, Learned, Settings, one_of
from claimsift.models.pairs import PAIR_SPREAD, significant_pairs
from claimsift.models.posterior import QuadraticLikelihood

_FIRST_SPREAD, _PLAIN_SPREAD = 0.5, 30.0
_SPREAD_LIMITS = (0.002, 3.0)
_NEGLIGIBLE_SPREAD = 0.01
_EVIDENCE_ROUNDS = 15
_PAIR_ROUNDS = 3


def _live(spread: np.ndarray, least: float) -> np.ndarray:
    """The columns worth fitting, and never none. One shrunk to `least` would only cost time."""
    return (spread > least) | (spread == spread.max())


def _fit(design: Design, spread: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """Fit with a normal prior of this spread on each coefficient: a ridge on rescaled columns."""
    live = _live(spread, _SPREAD_LIMITS[0])
    scaled = design.values[:, live]
    scaled *= spread[live]
    model = fit_ridge(scaled, design, 1.0)
    coefficients = np.zeros(len(spread))
    coefficients[live] = model.coef_[0] * spread[live]
    return coefficients, model.intercept_[0], has_converged(model)


def _learned_spread(design: Design) -> np.ndarray:
    """MacKay's evidence updates, on the quadratic that approximates the likelihood.

    A term that the claims do not support shrinks to nothing, and a strong one is left free.
    """
    term = np.repeat(np.arange(len(design.terms)), [term.width for term in design.terms])
    spread = np.full(len(term), _FIRST_SPREAD)
    coefficients, intercept, _ = _fit(design, spread)
    probability = sigmoid(design.values @ coefficients + intercept)
    information = design.weight * probability * (1 - probability)
    centred = design.values - information @ design.values / information.sum()
    centred *= np.sqrt(information)[:, None]
    slope = centred @ coefficients @ centred + coefficients / spread**2
    likelihood = QuadraticLikelihood(centred, slope)
    # A term that has all but vanished seldom returns, so a wide design stops following it.
    least = _NEGLIGIBLE_SPREAD if len(term) > WIDE_DESIGN else 0.0
    for _ in range(_EVIDENCE_ROUNDS):
        mean, determined = likelihood.posterior(spread, _live(spread, least))
        variance = np.bincount(term, mean**2) / np.maximum(np.bincount(term, determined), 1e-9)
        spread = np.clip(np.sqrt(variance), *_SPREAD_LIMITS)[term]
    return spread


def _learn(design: Design, settings: Settings, seed: int) -> Learned:
    width = design.values.shape[1]
    spread = _learned_spread(design) if settings["shrink"] else np.full(width, _PLAIN_SPREAD)
    centres = design.weight @ design.values / design.weight.sum()
    found: list[tuple[int, int]] = []

    def widened(values: np.ndarray) -> np.ndarray:
        pairs = np.array(found)
        return np.hstack([values, products(values, pairs, centres[pairs])]) if found else values

    coefficients, intercept, converged = _fit(design, spread)
    for _ in range(_PAIR_ROUNDS if settings["pairs"] else 0):
        probability = sigmoid(widened(design.values) @ coefficients + intercept)
        if not (more := significant_pairs(design, probability, centres, found)):
            break
        found += more
        # A column of an interaction gets its main effect back, if that was shrunk away.
        spread[np.ravel(more)] = np.maximum(spread[np.ravel(more)], _FIRST_SPREAD)
        spread = np.r_[spread, np.full(len(more), PAIR_SPREAD)]
        wide = replace(design, values=widened(design.values))
        coefficients, intercept, converged = _fit(wide, spread)

    def export() -> Linear | Paired:
        linear, pairs = (
            Linear(coefficients=coefficients[:width], intercept=intercept),
            np.array(found),
        )
        if not found:
            return linear
        strengths = coefficients[width:]
        return Paired(linear=linear, pairs=pairs, centres=centres[pairs], strengths=strengths)

    return Learned(lambda values: widened(values) @ coefficients + intercept, export, converged)


LOGISTIC = Family(
    "logistic",
    curved,
    _learn,
    parameters={"shrink": one_of(True, False), "pairs": one_of(True, False)},
    tuning=({}, {"pairs": False}, {"shrink": False, "pairs": False}),
    most_claims=250_000,
)
