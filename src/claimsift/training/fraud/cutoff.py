"""The level of the probabilities and the cutoff, set on the claims most like the next ones."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.evaluation.probability import level_for_rate
from claimsift.evaluation.ranking import share_later
from claimsift.scoring.model_file.policy import Policy
from claimsift.training.settings import Budget

# The half-life of a claim's weight is never shorter than it takes to see this many frauds.
_FRAUDS_IN_A_HALF_LIFE = 200


@dataclass(frozen=True)
class Reference:
    """The claims at `rows` of the dataset, which stand in for the next period's.

    `weight` is what a claim's outcome counts for in the level, and `claims` what the claim counts
    for in the capacity. `top_score` is the score of its most suspect row, if it has several.
    """

    rows: np.ndarray
    score: np.ndarray
    top_score: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    claims: np.ndarray
    amount: np.ndarray | None

    def fraud_rate(self, among: np.ndarray | float = 1.0) -> float:
        return float(np.average(self.fraud, weights=self.weight * among))

    def with_recency(self, time: np.ndarray, period: float) -> "Reference":
        """The same, with weights that halve for every half `period` of later claims."""
        least = _FRAUDS_IN_A_HALF_LIFE / self.fraud.sum()

        def recent(weight: np.ndarray) -> np.ndarray:
            half_life = max(period / 2 / weight.sum(), least)
            return weight * 0.5 ** np.minimum(share_later(time, weight) / half_life, 40)

        return replace(self, weight=recent(self.weight), claims=recent(self.claims))


def capacity_cutoff(priority: np.ndarray, weight: np.ndarray, capacity: float) -> float:
    """The lowest cutoff that refers no more than `capacity`, halfway between two claims.

    If more than that tie for first place they are all referred, as the alternative is none.
    """
    values, group = np.unique(-priority, return_inverse=True)
    shares = np.bincount(group, weight).cumsum() / weight.sum()
    referred = max(int(np.searchsorted(shares, capacity + 1e-9, side="right")), 1)
    if referred == len(values):
        return float(min(-values[-1], 0.0))
    return float(-(values[referred - 1] + values[referred]) / 2)


def set_policy(reference: Reference, slope: float, budget: Budget) -> Policy:
    """Refer claims whose expected saving is positive, best first, up to the capacity."""
    level = level_for_rate(slope * reference.score, reference.weight, reference.fraud_rate())
    by_saving = reference.amount is not None
    policy = Policy(
        slope=slope,
        level=level,
        cutoff_on="expected_saving" if by_saving else "probability",
        money=budget.money,
        capacity=budget.capacity,
    )
    break_even = 0.0 if by_saving or budget.money is None else budget.money.break_even_probability
    cutoff = break_even + 1e-12
    if budget.capacity is not None:
        priority = policy.decide(reference.top_score, reference.amount).priority
        cutoff = max(cutoff, capacity_cutoff(priority, reference.claims, budget.capacity))
    return policy.model_copy(update={"cutoff": cutoff})


def referred_share(policy: Policy, reference: Reference) -> float:
    refer = policy.decide(reference.top_score, reference.amount).refer
    return float(np.average(refer, weights=reference.claims))
