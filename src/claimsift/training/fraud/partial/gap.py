"""Estimate how much more the people who picked claims for checks knew than the columns show.

The "gap" is how far the log-odds of fraud of a claim that they passed over lie below those of a
picked claim that looks the same: see `evaluation.selection_bias`. Only claims that were passed
over, and checked all the same, are evidence of it. Without them, every gap from 0 up is possible.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import xlog1py, xlogy

from claimsift.errors import InputError
from claimsift.evaluation.probability import logit, sigmoid
from claimsift.evaluation.ranges import Estimate
from claimsift.wording import setting

# The grid of gaps that are considered, in log-odds. At the largest, passed-over claims hold almost
# no fraud. Every array "for each gap" has one entry for each value of this grid.
_STEP = 0.05
_GAPS = np.arange(-3, 12 + _STEP, _STEP)
# A chance of being picked is rounded to this.
_CHANCE_STEP = 0.01
# With fewer frauds than this in the evidence, the central gap also rests on the two priors below.
_ENOUGH_FRAUDS = 8
# The mean and standard deviation of the gap, where the columns cannot tell who was picked.
_USUAL_GAP, _GAP_SD = 1.5, 1.5
# The usual share of fraud among all claims, and its standard deviation in log-odds.
_USUAL_FRAUD_RATE, _RATE_SD = 0.05, 0.8
# A gap is plausible within z standard errors of the likeliest, and z is interpolated from these by
# the number of frauds in the evidence. The forecast puts a 90% range around each plausible end, so
# with a dozen frauds, z = 1.1 gives about 90% for both errors together. With fewer, z is larger,
# since the gap's error is then nearly all the error, and a small count is far from normal.
_EVIDENCE_FRAUDS, _PLAUSIBLE_Z = (0, 12), (2.0, 1.1)
# An error in the gap, in log-odds, that no evidence removes, since the gap varies a little by
# claim.
_SHAPE_ERROR = 0.15

Basis = Literal["assumed", "measured", "stated"]


@dataclass(frozen=True)
class WeightedClaims:
    """Claims with the log-odds of fraud that they would have if they were picked."""

    if_picked: np.ndarray
    weight: np.ndarray

    def probabilities(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities of fraud if passed over, and the weights that go with them.

        Claims with nearly equal log-odds are merged into groups, for speed. The probabilities have
        the shape (gaps, groups), and the weights have one entry for each group.
        """
        steps, group = np.unique(np.round(self.if_picked / _STEP), return_inverse=True)
        weight = np.bincount(group, self.weight, len(steps))
        return sigmoid(steps * _STEP - _GAPS[:, None]), weight


@dataclass(frozen=True)
class GapEstimate:
    """The central gap, and what each other gap would mean.

    Attributes:
        basis: Whether the central gap is assumed, measured, or follows from a stated fraud rate.
        passed_over_rates: For each gap, the fraud rate among the claims that were passed over.
        log_likelihood: For each gap, the log-likelihood of the evidence.
        evidence_frauds: The number of frauds in that evidence.
    """

    gap: float
    basis: Basis
    passed_over_rates: np.ndarray
    log_likelihood: np.ndarray
    evidence_frauds: float

    def passed_over_rate(self, more_checks: int = 0) -> Estimate:
        """Return the fraud rate among the claims that were passed over, and its plausible ends.

        With `more_checks`, the ends are those to expect after that many further random checks.

        The plausible gaps form a likelihood-ratio interval: their log-likelihood is within z² / 2
        of the maximum. A larger gap means a lower rate.
        """
        rates = self.passed_over_rates
        rate = np.interp(self.gap, _GAPS, rates)
        # Each further check adds its expected log-likelihood, if the central rate is the true one.
        support = self.log_likelihood + more_checks * (
            xlogy(rate, rates) + xlog1py(1 - rate, -rates)
        )
        z = np.interp(self.evidence_frauds + more_checks * rate, _EVIDENCE_FRAUDS, _PLAUSIBLE_Z)
        plausible = _GAPS[support >= support.max() - z**2 / 2]
        if self.basis == "stated":
            plausible = np.array([self.gap])
        # A gap below 0 means that people pick worse than the columns do. The range goes there only
        # if the central gap does, and then at most twice as far.
        smallest = max(plausible[0], min(2 * self.gap, 0))
        below = np.hypot(max(self.gap - smallest, 0), _SHAPE_ERROR)
        above = np.hypot(max(plausible[-1] - self.gap, 0), _SHAPE_ERROR)
        low, high = np.interp([self.gap + above, self.gap - below], _GAPS, rates)
        return Estimate(float(rate), float(low), float(high))


def _stated_gap(fraud_rates: np.ndarray, stated_rate: float) -> float:
    """Return the gap at which all claims have the fraud rate that the user stated.

    `fraud_rates` has the fraud rate among all claims for each gap, and so falls from first to last.
    """
    if not fraud_rates[-1] <= stated_rate <= fraud_rates[0]:
        raise InputError(
            setting("fraud_rate")
            + f" is {stated_rate:.2%}, but the checked claims allow only {fraud_rates[-1]:.2%} to "
            f"{fraud_rates[0]:.2%} of all claims to be frauds.",
            "give the share of fraud among all claims, checked or not, or leave it out.",
        )
    return float(np.interp(stated_rate, fraud_rates[::-1], _GAPS[::-1]))


@dataclass(frozen=True)
class Evidence:
    """The claims that were checked although no person picked them.

    Each array has one entry a claim.

    Attributes:
        if_picked: The log-odds of fraud that the claim would have if it had been picked.
        would_be_picked: The chance that people would have picked it. This is 0 if they saw it and
            passed it over, and above 0 if claimsift referred it before they could see it.
        relevance: How informative its outcome is about the gap, from 0 to 1. This is low if a rule
            chose the claim and people rarely pick claims like it. It affects the gap's plausible
            range, but not the central estimate.
    """

    if_picked: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    would_be_picked: np.ndarray
    relevance: np.ndarray

    def log_likelihood(self, weight: np.ndarray) -> np.ndarray:
        """Return the log-likelihood of each gap, with this `weight` on each claim's outcome."""
        # Claims that are nearly alike are taken together, as there may be very many.
        steps = np.array([_STEP, _CHANCE_STEP])
        rounded = np.round(np.c_[self.if_picked, self.would_be_picked] / steps)
        distinct, group = np.unique(rounded, axis=0, return_inverse=True)
        if_picked, share = (distinct * steps).T
        chance = share * sigmoid(if_picked) + (1 - share) * sigmoid(if_picked - _GAPS[:, None])
        frauds, honest = (
            np.bincount(group, weight * outcome, len(distinct))
            for outcome in (self.fraud, ~self.fraud)
        )
        return np.log(chance) @ frauds + np.log1p(-chance) @ honest


def estimate_gap(
    claims: WeightedClaims,
    picking: np.ndarray,
    evidence: Evidence,
    stated_rate: float | None,
    is_unrelated_to_risk: bool = False,
) -> GapEstimate:
    """Estimate the gap by maximum likelihood, or assume one where the evidence is too thin.

    `claims` stand for all claims, and `picking` has the log-odds that each is picked. `stated_rate`
    is the share of fraud among all claims, if the user gave it. If the picks show that picking
    `is_unrelated_to_risk`, no gap is assumed.
    """
    picked = sigmoid(picking)
    share = claims.weight / claims.weight.sum()
    picked_share = share @ picked
    chances, weight = WeightedClaims(claims.if_picked, share * (1 - picked)).probabilities()
    passed_over_rates = chances @ weight / weight.sum()
    found_rate = share @ (picked * sigmoid(claims.if_picked))
    fraud_rates = found_rate + (1 - picked_share) * passed_over_rates

    support = evidence.log_likelihood(evidence.weight)
    basis: Basis
    if stated_rate is not None:
        gap, basis = _stated_gap(fraud_rates, stated_rate), "stated"
    elif evidence.fraud.sum() >= _ENOUGH_FRAUDS:
        gap, basis = float(_GAPS[np.argmax(support)]), "measured"
    elif is_unrelated_to_risk:
        gap, basis = 0.0, "assumed"
    else:
        # This is the share of the variance of being picked that the columns leave unexplained. If
        # they decide who is picked, as with a rule, it is 0, and so is the gap to expect.
        unexplained = share @ (picked * (1 - picked)) / (picked_share * (1 - picked_share))
        log_prior = -(((_GAPS - unexplained * _USUAL_GAP) / _GAP_SD) ** 2) / 2
        log_prior -= ((logit(fraud_rates) - logit(_USUAL_FRAUD_RATE)) / _RATE_SD) ** 2 / 2
        gap, basis = max(float(_GAPS[np.argmax(support + log_prior)]), 0.0), "assumed"
    relevant_weight = evidence.weight * evidence.relevance
    return GapEstimate(
        gap=round(gap, 6),
        basis=basis,
        passed_over_rates=passed_over_rates,
        log_likelihood=evidence.log_likelihood(relevant_weight),
        evidence_frauds=float(relevant_weight @ evidence.fraud),
    )
