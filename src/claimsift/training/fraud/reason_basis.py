"""Learning what reasons need: rates, inputs that say one thing, and what referrals share."""

from collections import defaultdict

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.links.linking import OF_AMOUNTS
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.predictor import Predictor
from claimsift.scoring.model_file.reason_basis import ReasonBasis
from claimsift.training.fraud.local_rates import local_rates
from claimsift.training.fraud.redundancy import redundant_groups

_MIN_REFERRALS = 50
# Inputs are compared in pairs, so only those that could well be reasons are.
_MAX_COMPARED = 80


def _link_groups(dataset: Dataset) -> tuple[tuple[int, ...], ...]:
    """A link gives one reason from its claims and their outcomes, and one from their amounts."""
    names, groups = dataset.features.names, defaultdict(list)
    for item in dataset.linking.inputs if dataset.linking else ():
        if item.name in names:
            groups[item.link, item.measure in OF_AMOUNTS].append(names.index(item.name))
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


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
    referred = np.argsort(-priority, kind="stable")[: max(round(share * len(some)), _MIN_REFERRALS)]
    parts = policy.slope * predictor.explain(some.values[referred])
    strongest = np.argsort(-parts.max(axis=0), kind="stable").tolist()
    compared = sorted(
        [at for at in strongest if not features.inputs[at].is_computed][:_MAX_COMPARED]
    )
    groups = tuple(
        tuple(compared[member] for member in group)
        for group in (redundant_groups(some.keep(compared)) if compared else ())
    )
    groups += _link_groups(dataset)
    usual = parts.mean(axis=0)
    for group in map(list, groups):
        usual[group] = usual[group].sum()
    return ReasonBasis(rates=rates, groups=groups, usual_parts=usual.clip(0).round(6))
