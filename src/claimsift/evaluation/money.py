"""Calculate what referring claims for investigation costs and saves.

A model's evaluation, its cutoff for referral and the list of scored claims all use this one
definition of money. A miss is a fraud that is not referred, and a false alarm is an honest claim
that is.
"""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Money:
    """The terms on which a referral is priced.

    `review_cost` is the cost of investigating one claim. `fraud_cost` is at stake in a claim that
    has no amount. `recovery` is the share of the amount that is saved when a fraud is caught.
    """

    review_cost: float
    fraud_cost: float
    recovery: float = 1.0

    def saving(self, probability: np.ndarray, amount: np.ndarray | None = None) -> np.ndarray:
        """Return probability × amount × recovery − review cost, for referring each claim.

        With outcomes (0 or 1) in place of probabilities, this is the money really saved.
        """
        at_stake = self.fraud_cost if amount is None else self.at_stake(amount)
        return probability * at_stake * self.recovery - self.review_cost

    def at_stake(self, amount: np.ndarray) -> np.ndarray:
        """Return each amount, with `fraud_cost` for a blank and 0 for a negative one (a refund)."""
        return np.where(np.isnan(amount), self.fraud_cost, np.maximum(amount, 0))

    @property
    def break_even_probability(self) -> float:
        """The probability of fraud above which referring a claim of `fraud_cost` saves money."""
        return self.review_cost / (self.fraud_cost * self.recovery)


def cost_multiplier(fraud_rate: float, fraud_weight: float) -> float:
    """Return the factor on a portfolio's cost if a fraud costs `fraud_weight` honest claims.

    The factor is the mean cost of a claim, where an honest claim costs 1.
    """
    return fraud_weight * fraud_rate + 1 - fraud_rate


@dataclass(frozen=True)
class Performance:
    """A model's two error rates, and the fixed cost of running it."""

    miss_rate: float
    false_alarm_rate: float
    running_cost: float = 0.0

    def dominates(self, other: "Performance") -> bool:
        """Return whether this is no worse on either rate or on cost, and better on one."""
        return (
            self != other
            and self.miss_rate <= other.miss_rate
            and self.false_alarm_rate <= other.false_alarm_rate
            and self.running_cost <= other.running_cost
        )


def break_even_fraud_cost(
    a: Performance, b: Performance, fraud_rate: float, false_alarm_cost: float, claims: float = 1
) -> float:
    """Return the cost of a fraud above which model `a` is cheaper than model `b`.

    It is infinite unless `a` misses less. The running costs I pay for N `claims`. With c the cost
    of a false alarm and p the fraud rate, the result is:

    [c·N·(1 − p)·(false alarm A − false alarm B) + I_A − I_B] / [N·p·(miss B − miss A)]
    """
    if a.miss_rate >= b.miss_rate:
        return math.inf
    false_alarms = claims * (1 - fraud_rate) * (a.false_alarm_rate - b.false_alarm_rate)
    extra_cost = false_alarm_cost * false_alarms + a.running_cost - b.running_cost
    return extra_cost / (claims * fraud_rate * (b.miss_rate - a.miss_rate))
