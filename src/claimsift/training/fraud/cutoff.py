"""Set a fraud model's policy: the level of its probabilities, and its cutoff for referral.

Both are set on the training claims that are most like the next period's. The capacity is the
largest share of claims that may be referred.

A claim may have several rows in the dataset, of which one is `counted`. `row_weight` is the number
of claims that a row stands for. The `budget` has the capacity and the costs.
"""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.probability import level_for_rate, sigmoid
from claimsift.evaluation.ranking import share_later
from claimsift.scoring.model_file.policy import Policy
from claimsift.training.settings import Budget

# The half-life of a claim's weight is never shorter than it takes to see this many frauds.
_FRAUDS_IN_A_HALF_LIFE = 200
# No weight is halved more often than this, so that none becomes 0.
_MAX_HALVINGS = 40
# Claims without an outcome are ignored if they are less than this share of all claims.
_NEGLIGIBLE_SHARE = 0.02


@dataclass(frozen=True)
class Reference:
    """Scored claims, at `rows` of the dataset, that stand in for the next period's.

    `fraud` is true or false, or a probability where outcomes are estimated. `score` is a raw score,
    and `top_score` that of the claim's most suspect row, if it has several. `weight` is what a
    claim's outcome counts for in the fraud rate, and `claims` is what the claim counts for in the
    capacity.
    """

    rows: np.ndarray
    score: np.ndarray
    top_score: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    claims: np.ndarray
    amount: np.ndarray | None

    def fraud_rate(self) -> float:
        """Return the weighted fraud rate of the claims."""
        return float(np.average(self.fraud, weights=self.weight))

    def with_expected_outcomes(self) -> "Reference":
        """Return a copy whose outcomes are the probabilities of its scores, taken as log-odds."""
        return replace(self, fraud=sigmoid(self.score), weight=self.claims)

    def with_recency(self, time: np.ndarray, period: float) -> "Reference":
        """Return a copy in which older claims weigh less, by exponential decay.

        A claim's weight halves for every `period` / 2 claims that came after it, or more slowly if
        frauds are few. `time` has each claim's time, and `period` is the number of claims in a
        period.
        """
        shortest_half_life = _FRAUDS_IN_A_HALF_LIFE / self.fraud.sum()

        def recent(weight: np.ndarray) -> np.ndarray:
            """Decay these weights. The half-life is measured as a share of all claims."""
            half_life = max(period / 2 / weight.sum(), shortest_half_life)
            return weight * 0.5 ** np.minimum(share_later(time, weight) / half_life, _MAX_HALVINGS)

        return replace(self, weight=recent(self.weight), claims=recent(self.claims))


def with_all_claims(reference: Reference, dataset: Dataset, score: np.ndarray) -> Reference:
    """Add the claims without an outcome to the reference, and give each claim its top score.

    Capacity is a share of all claims, and a claim of several rows is referred by its most suspect
    row. `score` is the raw score of every row of the dataset.
    """
    outcomes = dataset.outcomes
    added = np.flatnonzero(outcomes.counted & (outcomes.weight == 0))
    # The added claims share between them all the claims that the reference does not stand for.
    unrepresented = outcomes.row_weight.sum() - reference.claims.sum()
    if unrepresented < _NEGLIGIBLE_SHARE * outcomes.row_weight.sum():
        added = added[:0]
    rows = np.r_[reference.rows, added]
    # The reference keeps its own scores, which may be cross-validated. `top_score` adds to each the
    # lead of its claim's highest-scoring row.
    held_out_score = np.r_[reference.score, score[added]]
    top_by_claim = np.full(outcomes.claim.max() + 1, -np.inf)
    np.maximum.at(top_by_claim, outcomes.claim, score)
    return Reference(
        rows=rows,
        score=held_out_score,
        top_score=held_out_score + (top_by_claim[outcomes.claim] - score)[rows],
        fraud=np.r_[reference.fraud, np.zeros(len(added), bool)],
        weight=np.r_[reference.weight, np.zeros(len(added))],
        claims=np.r_[reference.claims, np.full(len(added), unrepresented / max(len(added), 1))],
        amount=None if dataset.amount is None else dataset.amount[rows],
    )


def capacity_cutoff(priority: np.ndarray, weight: np.ndarray, capacity: float) -> float:
    """Return the lowest cutoff that refers at most the share `capacity` of the weight.

    It lies halfway between two claims. If more claims than the capacity tie for first place, they
    are all referred, as the alternative is to refer none.
    """
    # Negated, so that the distinct priorities run from the highest down.
    values, group = np.unique(-priority, return_inverse=True)
    shares = np.bincount(group, weight).cumsum() / weight.sum()
    referred = max(int(np.searchsorted(shares, capacity + 1e-9, side="right")), 1)
    if referred == len(values):
        return float(min(-values[-1], 0.0))
    return float(-(values[referred - 1] + values[referred]) / 2)


def set_policy(reference: Reference, slope: float, budget: Budget) -> Policy:
    """Return the policy that refers claims worth checking, best first, up to the capacity.

    Log-odds are `slope` times the raw score, plus the level that gives the reference's fraud rate.
    A claim is worth checking if its expected saving is positive.
    """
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
    # A claim that only breaks even is not referred.
    cutoff = break_even + 1e-12
    if budget.capacity is not None:
        priority = policy.decide(reference.top_score, reference.amount).priority
        cutoff = max(cutoff, capacity_cutoff(priority, reference.claims, budget.capacity))
    return policy.model_copy(update={"cutoff": cutoff})


def referred_share(policy: Policy, reference: Reference) -> float:
    """Return the share of the reference's claims that the policy refers."""
    refer = policy.decide(reference.top_score, reference.amount).refer
    return float(np.average(refer, weights=reference.claims))
