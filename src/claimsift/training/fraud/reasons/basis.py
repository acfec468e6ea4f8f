"""Learn what a fraud model needs to give the reasons for a claim's score.

An input is a value that the model reads for each claim. Its contribution is how far it moves a
claim's score, and a reason is a sentence about an input that raises the score. Three things are
learned: the fraud rate near each value of an input, the groups of inputs that say the same thing
and so make one reason, and each input's usual contribution among the claims that are referred for
investigation.

A link is a column, such as a phone number, whose shared values tie claims together. It gives the
model several inputs, each a measure of the earlier claims that share the value, such as their
number or their frauds.
"""

from collections import defaultdict

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.links.linking import OF_AMOUNTS
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.predictor import Predictor
from claimsift.scoring.model_file.reason_basis import ReasonBasis
from claimsift.training.fraud.reasons.claim_counts import count_marks, known_as
from claimsift.training.fraud.reasons.local_rates import local_rates, with_counts
from claimsift.training.fraud.reasons.redundancy import redundant_groups

# What referrals have in common is measured on at least this many claims.
_MIN_REFERRALS = 50
# Comparing every pair of inputs is slow, so at most this many are searched for groups.
_MAX_COMPARED = 80


def _link_groups(dataset: Dataset) -> tuple[tuple[int, ...], ...]:
    """Return the groups of link inputs that each make one reason, as positions among the inputs.

    Each link has up to two groups: its measures of amounts (those in `OF_AMOUNTS`), and all its
    other measures. Inputs that measure all of a claim's links together have None as their `link`,
    and so are grouped too.
    """
    names, groups = dataset.features.names, defaultdict(list)
    for item in dataset.linking.inputs if dataset.linking else ():
        # The model may use only some of the inputs that the links offer.
        if item.name in names:
            groups[item.link, item.measure in OF_AMOUNTS].append(names.index(item.name))
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


def _column_groups(sample: Features, contributions: np.ndarray) -> tuple[tuple[int, ...], ...]:
    """Return the groups of the file's own columns that say the same thing, as input positions.

    `contributions` is claims × inputs. Only the inputs with the largest ones are compared.
    Computed inputs, which are the measures of links and the scores of texts, are left out.
    """
    strongest = np.argsort(-contributions.max(axis=0), kind="stable").tolist()
    columns = [position for position in strongest if not sample.inputs[position].is_computed]
    compared = sorted(columns[:_MAX_COMPARED])
    groups = redundant_groups(sample.keep(compared)) if compared else []
    return tuple(tuple(compared[member] for member in group) for group in groups)


def reason_basis(
    dataset: Dataset,
    sample_rows: np.ndarray,
    predictor: Predictor,
    policy: Policy,
    referred_share: float,
) -> ReasonBasis:
    """Learn the rates from all claims, and the groups and usual contributions from a sample.

    `sample_rows` are the sample's rows in the dataset. `predictor` gives raw scores. `policy` is
    not an insurance policy, but the model's calibration and cutoff: it turns a raw score and the
    claim's amount into the priority by which claims are referred. `referred_share` is the share of
    claims that the model refers.

    In the result, `usual_parts` are the usual contributions, and `totals` counts the frauds, the
    claims with an outcome and all claims. `known_as` is the word by which reasons call the claims
    with an outcome: "checked", "settled" or "training".
    """
    features, outcomes = dataset.features, dataset.outcomes
    # For each row, three flags: it counts as a fraud, as a claim with an outcome, and as a claim.
    marks = count_marks(outcomes)
    rates = tuple(
        with_counts(local_rates(item, values, outcomes.outcome, outcomes.weight), values, marks)
        for item, values in zip(features.inputs, features.values.T, strict=True)
    )
    sample = features.take(sample_rows)
    amount = None if dataset.amount is None else dataset.amount[sample_rows]
    priority = policy.decide(predictor.score(sample.values), amount).priority
    referred_count = max(round(referred_share * len(sample)), _MIN_REFERRALS)
    referred = np.argsort(-priority, kind="stable")[:referred_count]
    # The calibration's slope puts the contributions on the scale of the calibrated score.
    contributions = policy.slope * predictor.explain(sample.values[referred])
    groups = _column_groups(sample, contributions) + _link_groups(dataset)
    mean_contributions = contributions.mean(axis=0)
    # Any member may give its group's reason, so each gets the total of the group.
    for group in map(list, groups):
        mean_contributions[group] = mean_contributions[group].sum()
    return ReasonBasis(
        rates=rates,
        groups=groups,
        # Only a contribution that raises the score can be a reason.
        usual_parts=mean_contributions.clip(0).round(6),
        totals=marks.sum(axis=0).tolist(),
        known_as=known_as(outcomes),
    )
