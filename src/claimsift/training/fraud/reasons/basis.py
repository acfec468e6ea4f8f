"""Learns what a fraud model needs to give the reasons for a claim's score.

That is the fraud rate near each value of an input, the groups of inputs that say the same thing and
so make one reason, and how much each input usually adds to the score of a referred claim.
"""

from collections import defaultdict

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.links.linking import OF_AMOUNTS
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.predictor import Predictor
from claimsift.scoring.model_file.reason_basis import ReasonBasis
from claimsift.training.fraud.reasons.claim_counts import count_marks, known_as
from claimsift.training.fraud.reasons.local_rates import local_rates, with_counts
from claimsift.training.fraud.reasons.redundancy import redundant_groups

# What referrals have in common is measured on at least this many claims.
_MIN_REFERRALS = 50
# Inputs are compared in pairs, so only those that could well be reasons are.
_MAX_COMPARED = 80


def _link_groups(dataset: Dataset) -> tuple[tuple[int, ...], ...]:
    """Return the groups of link inputs, by position, that each make one reason.

    A link gives one reason from its claims and their outcomes, and one from their amounts.
    """
    names, groups = dataset.features.names, defaultdict(list)
    for item in dataset.linking.inputs if dataset.linking else ():
        if item.name in names:
            groups[item.link, item.measure in OF_AMOUNTS].append(names.index(item.name))
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


def reason_basis(
    dataset: Dataset,
    sample_rows: np.ndarray,
    predictor: Predictor,
    policy: Policy,
    referred_share: float,
) -> ReasonBasis:
    """Learn the rates from all claims, and the groups and usual contributions from a sample."""
    features, outcomes = dataset.features, dataset.outcomes
    marks = count_marks(outcomes)
    rates = tuple(
        with_counts(local_rates(item, values, outcomes.outcome, outcomes.weight), values, marks)
        for item, values in zip(features.inputs, features.values.T, strict=True)
    )
    sample = features.take(sample_rows)
    amount = None if dataset.amount is None else dataset.amount[sample_rows]
    priority = policy.decide(predictor.score(sample.values), amount).priority
    referred = np.argsort(-priority, kind="stable")[
        : max(round(referred_share * len(sample)), _MIN_REFERRALS)
    ]
    contributions = policy.slope * predictor.explain(sample.values[referred])
    strongest = np.argsort(-contributions.max(axis=0), kind="stable").tolist()
    compared = sorted(
        [position for position in strongest if not features.inputs[position].is_computed][
            :_MAX_COMPARED
        ]
    )
    groups = tuple(
        tuple(compared[member] for member in group)
        for group in (redundant_groups(sample.keep(compared)) if compared else ())
    )
    groups += _link_groups(dataset)
    mean_contributions = contributions.mean(axis=0)
    for group in map(list, groups):
        mean_contributions[group] = mean_contributions[group].sum()
    return ReasonBasis(
        rates=rates,
        groups=groups,
        usual_parts=mean_contributions.clip(0).round(6),
        totals=marks.sum(axis=0).tolist(),
        known_as=known_as(outcomes),
    )
