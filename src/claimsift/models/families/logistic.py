"""Logistic regression that learns how far to trust each column."""

import warnings

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from claimsift.measures.probability import sigmoid
from claimsift.models.encodings.curved import curved
from claimsift.models.family import Design, Family, Learned, Settings
from claimsift.scoring.scorers.linear import Linear

_FIRST_SPREAD = 0.5
_SPREAD_LIMITS = (0.002, 3.0)
_EVIDENCE_ROUNDS = 15
_MOST_STEPS = 50


def _fit(design: Design, spread: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """A normal prior of this spread on each coefficient is a ridge on rescaled columns."""
    model = LogisticRegression(C=1.0, solver="newton-cholesky", max_iter=_MOST_STEPS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", (ConvergenceWarning, LinAlgWarning))  # type: ignore[arg-type]
        model.fit(design.values * spread, design.fraud, design.weight)
    return model.coef_[0] * spread, model.intercept_[0], model.n_iter_[0] < _MOST_STEPS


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
    curvature = centred.T @ centred
    pull = curvature @ coefficients + coefficients / spread**2
    for _ in range(_EVIDENCE_ROUNDS):
        covariance = np.linalg.inv(curvature + np.diag(spread**-2))
        determined = np.bincount(term, 1 - covariance.diagonal() / spread**2)
        variance = np.bincount(term, (covariance @ pull) ** 2) / np.maximum(determined, 1e-9)
        spread = np.clip(np.sqrt(variance), *_SPREAD_LIMITS)[term]
    return spread


def _learn(design: Design, settings: Settings, seed: int) -> Learned:
    spread = _learned_spread(design) if settings["shrink"] else np.full(design.values.shape[1], 30)
    coefficients, intercept, converged = _fit(design, spread)
    scorer = Linear(coefficients=coefficients, intercept=intercept)
    return Learned(lambda values: values @ coefficients + intercept, lambda: scorer, converged)


LOGISTIC = Family(
    "logistic", curved, _learn, defaults={"shrink": True}, tuning=({}, {"shrink": False})
)
