"""Weight young claims by their own risk, since unconfirmed frauds lie mostly among risky claims.

`exposure_weight` gives the weight of a claim that shows no fraud so far, given a fraud rate and the
share of frauds that is confirmed by the claim's age.
"""

import numpy as np
from scipy.optimize import isotonic_regression

from claimsift.evaluation.development import exposure_weight

# No group of claims is taken to be all fraud, so that each claim keeps some weight.
_MAX_RATE = 0.95


def exposure_factor_by_risk(
    developed: np.ndarray, fraud: np.ndarray, claims: np.ndarray, risk: np.ndarray
) -> np.ndarray:
    """Return factors that change claims' weights from the overall fraud rate to their own.

    A young, risky claim that shows no fraud so far often hides one, and should not count as a full
    false alarm. Each claim's own rate comes from an isotonic regression of confirmed frauds on
    `risk`. A confirmed fraud gets the factor 1.

    `developed` is the share of frauds confirmed by each claim's age, and `claims` is the number of
    claims that each row stands for.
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
