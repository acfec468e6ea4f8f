"""Find the slope that turns raw scores into calibrated log-odds of fraud (Platt scaling)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from claimsift.evaluation.probability import claim_losses, level_for_rate
from claimsift.evaluation.ranking import effective_count

# For scores that are log-odds already, the slope has a normal prior with mean 1 and this standard
# deviation.
_SLOPE_PRIOR_SD = 0.3
# For other scores the prior has mean 0 and this standard deviation, in log-odds for each standard
# deviation of the score.
_OTHER_PRIOR_SD = 2.0
# The bounds of the search, in the same units as the priors.
_MIN_SLOPE = 0.02
_MAX_SLOPE = 6


@dataclass(frozen=True)
class HeldOutScores:
    """One fit's scores for claims that it did not see."""

    score: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray

    def losses(self, slope: float) -> np.ndarray:
        """Return each claim's log loss, with the scores times `slope` as log-odds.

        The intercept is set to give these claims' own fraud rate, since the level is set later and
        is no merit of the fit.
        """
        rate = float(np.average(self.fraud, weights=self.weight))
        log_odds = slope * self.score
        return claim_losses(log_odds + level_for_rate(log_odds, self.weight, rate), self.fraud)


def best_slope(folds: Sequence[HeldOutScores], is_log_odds: bool) -> float:
    """Return the most probable slope, given the held-out `folds` and a normal prior.

    `is_log_odds` says whether the scores are meant as log-odds already. The slope is always above
    0, so calibration never changes the ranking.
    """
    fraud_weights = np.concatenate([fold.weight[fold.fraud] for fold in folds])
    # Weighted claims hold less evidence than their weights add up to, so the loss is scaled down.
    information = effective_count(fraud_weights) / fraud_weights.sum()
    unit = 1.0 if is_log_odds else 1 / max(np.mean([fold.score.std() for fold in folds]), 1e-3)
    centre, prior_sd = (1.0, _SLOPE_PRIOR_SD) if is_log_odds else (0.0, _OTHER_PRIOR_SD)

    def cost(slope: float) -> float:
        """Return the negative log posterior of a slope, which is in multiples of `unit`."""
        loss = sum(fold.weight @ fold.losses(slope * unit) for fold in folds)
        return float(information * loss + ((slope - centre) / prior_sd) ** 2 / 2)

    result = minimize_scalar(cost, bounds=(_MIN_SLOPE, _MAX_SLOPE), options={"xatol": 2e-3})
    return float(round(result.x, 3) * unit)
