"""Platt scaling: the slope that turns a score into honest log-odds, learned out of sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from claimsift.evaluation.probability import claim_losses, level_for_rate
from claimsift.evaluation.ranking import effective_count

# Log-odds are presumed about right until the claims say otherwise.
_SLOPE_PRIOR_SD = 0.3
# Any other score may move the log-odds by about this much for each standard deviation.
_OTHER_PRIOR_SD = 2.0
_LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class HeldOutScores:
    """One fit's scores for claims that it did not see."""

    score: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray

    def losses(self, slope: float) -> np.ndarray:
        """At these claims' own fraud rate, which is set later and is no merit of the fit."""
        rate = float(np.average(self.fraud, weights=self.weight))
        log_odds = slope * self.score
        return claim_losses(log_odds + level_for_rate(log_odds, self.weight, rate), self.fraud)


def best_slope(folds: Sequence[HeldOutScores], is_log_odds: bool) -> float:
    """Always above 0, so calibration never changes the ranking."""
    frauds = np.concatenate([fold.weight[fold.fraud] for fold in folds])
    information = effective_count(frauds) / frauds.sum()
    unit = 1.0 if is_log_odds else 1 / max(np.mean([fold.score.std() for fold in folds]), 1e-3)
    centre, prior_sd = (1.0, _SLOPE_PRIOR_SD) if is_log_odds else (0.0, _OTHER_PRIOR_SD)

    def cost(slope: float) -> float:
        loss = sum(fold.weight @ fold.losses(slope * unit) for fold in folds)
        return float(information * loss + ((slope - centre) / prior_sd) ** 2 / 2)

    found = minimize_scalar(cost, bounds=(_LEAST_SLOPE, 6), options={"xatol": 2e-3})
    return float(round(found.x, 3) * unit)
