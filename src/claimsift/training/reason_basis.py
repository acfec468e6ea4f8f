"""Learning what reasons need: rates, inputs that say one thing, and what referrals share."""

import numpy as np

from claimsift.artifact.policy import Policy
from claimsift.artifact.predictor import Predictor
from claimsift.artifact.reason_basis import ReasonBasis
from claimsift.dataset.dataset import Dataset
from claimsift.training.local_rates import local_rates
from claimsift.training.redundancy import redundant_groups

_FEWEST_REFERRALS = 50
# Inputs are compared in pairs, so only those that could well be reasons are.
_MOST_COMPARED = 80


def reason_basis(
    dataset: Dataset, sampled: np.ndarray, predictor: Predictor, policy: Policy, share: float
) -> ReasonBasis:
    """Rates come from all claims, and the rest from the rows `sampled`. `share` is referred."""
    features, outcomes = dataset.features, dataset.outcomes
    rates = tuple(
        local_rates(item, values, outcomes.outcome, outcomes.weight)
        for item, values in zip(features.inputs, features.values.T, strict=True)
    )
    some = features.take(sampled)
    amount = None if dataset.amount is None else dataset.amount[sampled]
    priority = policy.decide(predictor.score(some.values), amount).priority
    referred = np.argsort(-priority, kind="stable")[
        : max(round(share * len(some)), _FEWEST_REFERRALS)
    ]
    parts = policy.slope * predictor.explain(some.values[referred])
    compared = np.sort(np.argsort(-parts.max(axis=0), kind="stable")[:_MOST_COMPARED]).tolist()
    groups = tuple(
        tuple(compared[member] for member in group)
        for group in redundant_groups(some.keep(compared))
    )
    usual = parts.mean(axis=0)
    for group in map(list, groups):
        usual[group] = usual[group].sum()
    return ReasonBasis(rates=rates, groups=groups, usual_parts=usual.clip(0).round(6))
