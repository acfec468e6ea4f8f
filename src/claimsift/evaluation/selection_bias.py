"""The chance of fraud among all claims, when people picked the claims that were checked.

People who pick claims often know something that no column shows. So a picked claim is more likely
to be a fraud than a claim that looks the same and was passed over. One number describes this: the
"gap", by which the log-odds of fraud are lower for a claim that was passed over. With σ the
logistic function, e the chance that a claim is picked, and l its log-odds of fraud if it is:

    P(fraud) = e σ(l) + (1 − e) σ(l − gap)

At a gap of 0 the people know nothing more than the columns. At an infinite gap, the claims that
they passed over hold no fraud.
"""

from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.probability import logit, sigmoid

# Probabilities stay this far from 0 and 1, so that very unlikely claims are still ranked.
_FLOOR = 1e-15


@dataclass(frozen=True)
class Mixture:
    """The parts of the formula for some claims.

    `picking` has the log-odds of e, the chance that each claim is picked. `if_picked` has l, its
    log-odds of fraud if it is.
    """

    picking: np.ndarray
    if_picked: np.ndarray
    gap: float

    def _probabilities(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the chance of being picked, and of fraud if picked and if passed over."""
        return sigmoid(self.picking), sigmoid(self.if_picked), sigmoid(self.if_picked - self.gap)

    def log_odds(self) -> np.ndarray:
        """Return each claim's log-odds of fraud, whether or not anyone picks it."""
        picked, fraud_if_picked, fraud_if_not = self._probabilities()
        return logit(picked * fraud_if_picked + (1 - picked) * fraud_if_not, _FLOOR)

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the derivatives of `log_odds` with respect to `picking` and to `if_picked`."""
        picked, fraud_if_picked, fraud_if_not = self._probabilities()
        fraud = sigmoid(self.log_odds())
        by_picking = picked * (1 - picked) * (fraud_if_picked - fraud_if_not)
        by_risk = picked * fraud_if_picked * (1 - fraud_if_picked)
        by_risk += (1 - picked) * fraud_if_not * (1 - fraud_if_not)
        return by_picking / (fraud * (1 - fraud)), by_risk / (fraud * (1 - fraud))
