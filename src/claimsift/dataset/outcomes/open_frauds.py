"""Allow for the frauds still to be confirmed being mostly among the claims that look risky."""

import numpy as np
from scipy.optimize import isotonic_regression

from claimsift.evaluation.development import exposure_weight

# No group of claims is taken to be all fraud, so that each claim keeps some weight.
_MAX_RATE = 0.95


def exposure_factor_by_risk(
    developed: np.ndarray, fraud: np.ndarray, claims: np.ndarray, risk: np.ndarray
) -> np.ndarray:
    """Return factors that turn `exposure_weight` at the overall rate into that at each claim's own.

    A young claim of high `risk` that shows no fraud so far often hides one. At the overall rate it
    would count as a false alarm. The rate by risk is fitted to the confirmed frauds, and only
    assumed to rise. `claims` is the number that each row stands for.
    """
    developed, order = developed.clip(1e-9), np.argsort(risk, kind="stable")
    exposure = claims * developed
    rate = np.empty(len(risk))
    rate[order] = isotonic_regression((fraud / developed)[order], weights=exposure[order]).x
    own, overall = (
        exposure_weight(developed, np.minimum(value, _MAX_RATE))
        for value in (rate, claims @ fraud / exposure.sum())
    )
    return np.where(fraud, 1.0, own / overall)
