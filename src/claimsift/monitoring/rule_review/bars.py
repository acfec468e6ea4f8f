"""What a check must bring to be worth its place."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from claimsift.evaluation.ranges import Estimate
from claimsift.monitoring.rule_review.judged import JudgedClaims
from claimsift.scoring.model_file.policy import Policy

BarKind = Literal["random", "review-cost", "borderline"]

# The model's borderline claims are ranked within this share of the capacity from its edge.
_BORDER = 0.25
# A red flag should do at least this much better than picking at random.
LEAST_LIFT = 1.25


@dataclass(frozen=True)
class ReviewCapacity:
    """The `share` of claims that is checked. Unless it `binds`, a referral displaces no other."""

    share: float
    binds: bool

    @classmethod
    def under(cls, policy: Policy, share: float) -> "ReviewCapacity":
        return cls(share, policy.capacity is not None and not policy.stops_at_break_even)


def critical_z(chance: float, tests: int) -> float:
    """Bonferroni's one-sided limit: luck passes any of the tests with at most this `chance`."""
    return NormalDist().inv_cdf(1 - chance / max(tests, 1))


def _borderline(claims: JudgedClaims, share: float, z: float) -> Estimate | None:
    """Where only referrals were checked, the last of those stand in for the borderline."""
    sure = claims.best(share * (1 - _BORDER))
    for edge in (share * (1 + _BORDER), share):
        if (border := claims.select(claims.best(edge) - sure)).is_measured:
            return border.gain(z)
    return None


def bars_for(claims: JudgedClaims, capacity: ReviewCapacity, z: float) -> dict[BarKind, Estimate]:
    """The gain of one check at each bar that these claims can show, the plainest first."""
    bars: dict[BarKind, Estimate] = {}
    everyone = claims.select(np.ones(len(claims.size)))
    if claims.complete and everyone.is_measured and (gain := everyone.gain(z)):
        bars["random"] = gain.times(LEAST_LIFT)
    if claims.money and (cost := claims.money.review_cost):
        bars["review-cost"] = Estimate(cost, cost, cost)
    if claims.complete and capacity.binds and (gain := _borderline(claims, capacity.share, z)):
        bars["borderline"] = gain
    return bars
