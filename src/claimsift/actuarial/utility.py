"""When staging a claim pays, for a policyholder who weighs wealth by a utility function.

Both utilities have the form e^(k·x) / k. With constant relative risk aversion γ, x is log wealth
and k = 1 − γ; with constant absolute risk aversion a, x is wealth and k = −a. Only differences in
x enter, and only negative exponents are taken, so no wealth or aversion can overflow.
"""

from dataclasses import dataclass

import numpy as np

UTILITIES = ("relative", "absolute")
# Rates this close are equal: 1 − 0.55 is not 0.45 in floating point.
TIE = 1e-12


@dataclass(frozen=True)
class Policyholders:
    """Policyholders' checked figures, as arrays that broadcast against each other.

    `loss` is what a claim pays, and `fine` what being caught costs. `compulsory` says that cover
    must be bought. `utility` says whether "relative" or "absolute" risk aversion is constant.
    """

    wealth: np.ndarray
    premium: np.ndarray
    loss: np.ndarray
    fine: np.ndarray
    risk_aversion: np.ndarray
    claim_probability: np.ndarray
    compulsory: bool
    utility: str

    @property
    def exponent(self) -> np.ndarray:
        """The k of the utility e^(k·x) / k."""
        return 1 - self.risk_aversion if self.utility == "relative" else -self.risk_aversion

    def distance(self, start: np.ndarray, change: np.ndarray) -> np.ndarray:
        """Return the change in x as wealth moves from `start` to `start + change`."""
        return np.log1p(change / start) if self.utility == "relative" else change


def acceptable_premium(holders: Policyholders) -> np.ndarray:
    """Return the most that cover is worth to each policyholder.

    That is the premium h* with u(W − h*) = p·u(W − L) + (1 − p)·u(W), for wealth W, loss L and
    claim probability p.
    """
    k, p = holders.exponent, holders.claim_probability
    fall = holders.distance(holders.wealth, -holders.loss)
    # Each form is used only where it is sound; an overflow elsewhere is discarded.
    with np.errstate(all="ignore"):
        power = k * fall
        # The change in x is ln(p·e^power + 1 − p) / k. The three forms are its linear limit, the
        # usual case, and one for a large power.
        certainty_equivalent = np.select(
            [(np.abs(power) < 1e-14) | (p == 0) | (p == 1), power < 30],
            [p * fall, np.log1p(p * np.expm1(power)) / k],
            fall + np.logaddexp(np.log(p), np.log1p(-p) - power) / k,
        )
    if holders.utility == "relative":
        return -holders.wealth * np.expm1(certainty_equivalent)
    return -certainty_equivalent


def overcharge(holders: Policyholders) -> np.ndarray:
    """Return what compulsory cover costs beyond its worth. It is 0 for voluntary cover."""
    if not holders.compulsory:
        return np.zeros_like(holders.premium)
    return np.maximum(holders.premium - acceptable_premium(holders), 0)


def thresholds(holders: Policyholders) -> np.ndarray:
    """Return each success threshold α*: the chance of success above which staging a claim pays.

    α* = [u(W − h − d) − u(W − h − S)] / [u(W − h + L) − u(W − h − S)], clipped to [0, 1]. W is
    wealth, h the premium, d the overcharge, S the fine and L the loss.
    """
    k = holders.exponent
    caught = holders.wealth - holders.premium - holders.fine
    with np.errstate(all="ignore"):
        # How far x lies above that of being caught: for staying honest, and for a paid staged
        # claim.
        honest = holders.distance(caught, np.maximum(holders.fine - overcharge(holders), 0))
        paid = holders.distance(caught, holders.fine + holders.loss)
        curved = np.expm1(-np.abs(k) * honest) / np.expm1(-np.abs(k) * paid)
        curved *= np.exp(np.where(k > 0, k * (honest - paid), 0))
        ratio = np.where(np.abs(k) * paid > 1e-14, curved, honest / paid)
    # With nothing to gain, no chance of success is high enough.
    return np.where(holders.loss > 0, np.clip(np.where(honest > 0, ratio, 0), 0, 1), 1.0)


def is_tempted(threshold: np.ndarray, detection: float) -> np.ndarray:
    """Return whether staging a claim pays. A detection rate of exactly 1 − α* deters."""
    return threshold < 1 - detection - TIE
