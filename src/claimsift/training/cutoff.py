"""The level of the probabilities and the cutoff, set on the claims most like the next ones."""

from dataclasses import dataclass

import numpy as np

from claimsift.artifact.policy import Policy
from claimsift.measures.probability import level_for_rate
from claimsift.measures.ranking import percentile_rank
from claimsift.training.settings import Budget

# The half-life of a claim's weight is never shorter than it takes to see this many frauds.
_FRAUDS_IN_A_HALF_LIFE = 200


@dataclass(frozen=True)
class Reference:
    """Claims that stand in for the next period's. `outcome` is 1, 0 or NaN."""

    score: np.ndarray
    outcome: np.ndarray
    weight: np.ndarray
    amount: np.ndarray | None

    @property
    def fraud_rate(self) -> float:
        known = ~np.isnan(self.outcome)
        return float(np.average(self.outcome[known], weights=self.weight[known]))


def recency(time: np.ndarray, outcome: np.ndarray, weight: np.ndarray, period: float) -> np.ndarray:
    """A factor that halves with every half `period` of later claims."""
    age = 1 - percentile_rank(np.nan_to_num(time, nan=np.nanmin(time)), weight)
    half_life = max(period / 2 / weight.sum(), _FRAUDS_IN_A_HALF_LIFE / np.nansum(outcome))
    return 0.5 ** np.minimum(age / half_life, 40)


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
    known = ~np.isnan(reference.outcome)
    level = level_for_rate(
        slope * reference.score[known], reference.weight[known], reference.fraud_rate
    )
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
        priority = policy.decide(reference.score, reference.amount).priority
        cutoff = max(cutoff, capacity_cutoff(priority, reference.weight, budget.capacity))
    return policy.model_copy(update={"cutoff": cutoff})


def referred_share(policy: Policy, reference: Reference) -> float:
    refer = policy.decide(reference.score, reference.amount).refer
    return float(np.average(refer, weights=reference.weight))
