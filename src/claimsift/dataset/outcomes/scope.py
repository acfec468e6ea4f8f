"""Find the claims that resemble those that were checked. A forecast is valid only for these."""

from dataclasses import dataclass

import numpy as np

from claimsift.dataset.outcomes.audit_weights import AUDIT_HINT
from claimsift.dataset.outcomes.weighting import Outcomes
from claimsift.dataset.repeats import content_keys
from claimsift.findings import Finding
from claimsift.scoring.inputs.features import Features

_LEAVES, _SMALLEST_LEAF, _MAX_CLAIMS = 24, 0.005, 60_000
_PRIOR_CLAIMS = 20
# Among many values, some are without a marked claim by chance.
_MAX_LEVELS = 20
# In log-likelihood: a split that gains less may be chance.
_MIN_GAIN, _FINER_GAIN = 7.0, 4.5
# A kind of claim was passed over if it was checked at under this share of the overall rate.
_RARELY_CHECKED = 0.15
# An unchecked region is large, has a tiny share of the other claims' fraud rate, and ends at a
# sharp edge: the least suspect quarter of the other claims still has a good part of it.
_MIN_REGION_SHARE, _TINY_RATE, _SHARP_EDGE, _MIN_FRAUDS = 0.5, 0.01, 0.2, 30
# The shares of claims without an outcome that are worth a look, and that are worth a warning.
_NOTABLE_SHARE, _WARNING_SHARE = 0.1, 0.5


@dataclass(frozen=True)
class CheckedScope:
    """The kinds of claim that the known outcomes are evidence for.

    `like_checked` marks the claims of the kinds that were checked. `unchecked` is the share of all
    claims that nobody checked, and `finding` warns the user of it.
    """

    like_checked: np.ndarray
    unchecked: float
    finding: Finding


def _leaf_rates(
    features: Features, marked: np.ndarray, training_rows: np.ndarray, min_gain: float = _MIN_GAIN
) -> np.ndarray:
    """Fit a small tree to predict `marked`, and return the marked share in each claim's leaf.

    The tree is fitted on `training_rows`, thinned evenly if there are very many.
    """
    from sklearn.tree import DecisionTreeRegressor

    step = 1 + len(training_rows) // _MAX_CLAIMS
    fit_rows, values = training_rows[::step], features.values.astype(np.float32)
    for position, item in enumerate(features.inputs):
        if item.is_category and len(item.levels) > _MAX_LEVELS:
            values[:, position] = 0
        elif item.is_category:
            slots, size = item.slots(values[:, position]), len(item.levels) + 2
            # Encode each category by its share of marked claims, shrunk towards the overall share.
            hits = (
                np.bincount(slots[fit_rows], marked[fit_rows], size)
                + _PRIOR_CLAIMS * marked[fit_rows].mean()
            )
            claims = np.bincount(slots[fit_rows], minlength=size) + _PRIOR_CLAIMS
            values[:, position] = (hits / claims)[slots]
    tree = DecisionTreeRegressor(
        criterion="poisson",
        max_leaf_nodes=_LEAVES,
        min_samples_leaf=_SMALLEST_LEAF,
        min_impurity_decrease=min_gain / len(fit_rows),
        random_state=0,
    )
    # The Poisson deviance refuses a leaf whose mean is 0, which is the very leaf to find.
    return tree.fit(values[fit_rows], marked[fit_rows] + 1e-6).predict(values)


def _unlike_the_checked(
    features: Features, checked: np.ndarray, training_rows: np.ndarray
) -> np.ndarray:
    """Mark the kinds of claim that were hardly ever checked among `training_rows`."""
    return (
        _leaf_rates(features, checked, training_rows)
        < _RARELY_CHECKED * checked[training_rows].mean()
    )


def _fraud_free_region(
    features: Features, fraud: np.ndarray, training_rows: np.ndarray
) -> np.ndarray:
    """Mark a large region with almost no fraud, which a rule seems to have kept from any check.

    Risk that is merely low fades out by degrees, while a rule leaves a sharp edge. Without such an
    edge, no claim is marked.
    """
    nowhere = np.zeros(len(fraud), bool)
    if fraud[training_rows].sum() < _MIN_FRAUDS:
        return nowhere
    # A finer tree may trace the edge of a region that the first has found.
    for min_gain in (_MIN_GAIN, _FINER_GAIN):
        rates = _leaf_rates(features, fraud, training_rows, min_gain)
        region = rates < _TINY_RATE * rates[training_rows][fraud[training_rows]].mean()
        if region[training_rows].mean() < _MIN_REGION_SHARE:
            break
        others = rates[training_rows][~region[training_rows]]
        if others[others <= np.quantile(others, 0.25)].mean() >= _SHARP_EDGE * others.mean():
            return region
    return nowhere


def _build_scope(
    outside: np.ndarray, counted: np.ndarray, unchecked: float, evidence: str, column: str | None
) -> CheckedScope:
    """Return the scope without the claims marked `outside`, and a warning with the `evidence`."""
    share = float(1 - outside[counted].mean())
    message = f"{evidence} The model and its forecast speak only for claims like those checked"
    message += (
        f": {share:.0%} of all." if share < 1 else ". They look like the others, but were picked."
    )
    finding = Finding("only-investigated", "warning", column, message, AUDIT_HINT, {"share": share})
    return CheckedScope(~outside, float(unchecked), finding)


def find_scope(
    features: Features,
    outcomes: Outcomes,
    time: np.ndarray | None,
    investigated: str | None,
    selected: bool,
) -> CheckedScope | None:
    """Return the kinds of claim that the outcomes are evidence for, or None if that is all of them.

    `investigated` names the column that marks checked claims, if there is one. `selected` says that
    only a worklist's referrals have outcomes. An audit, which shows as weights well above 1, makes
    the outcomes evidence for all claims.
    """
    used, counted = outcomes.weight > 0, outcomes.counted
    audited = outcomes.weight[used] / outcomes.maturity[used] > 1.5
    if not features.inputs or not used.any() or audited.any():
        return None
    unchecked = outcomes.unchecked & counted
    if time is not None and not investigated:
        # Claims from before or after the time of the checks were not passed over.
        ends = np.fmin.reduce(time[used]), np.fmax.reduce(time[used])
        unchecked &= ~((time < ends[0]) | (time > ends[1]))
    order = np.argsort(content_keys(features.values.T, len(features)), kind="stable")
    unchecked_share = unchecked.sum() / (unchecked.sum() + used.sum())
    if unchecked_share >= (0.01 if investigated else _NOTABLE_SHARE):
        outside = _unlike_the_checked(features, used, order[(used | unchecked)[order]])
        if (
            investigated
            or selected
            or unchecked_share >= _WARNING_SHARE
            or outside.mean() >= _NOTABLE_SHARE
        ):
            evidence = (
                f"{unchecked_share:.0%} of the claims were never checked, and may hold fraud."
            )
            return _build_scope(outside, counted, unchecked_share, evidence, investigated)
    if investigated:
        return None
    outside = _fraud_free_region(features, outcomes.outcome == 1, order[used[order]])
    if not outside.any():
        return None
    share = outside[counted].mean()
    evidence = (
        f"{share:.0%} of the claims are of kinds with almost no fraud, "
        "as if a rule had kept them from any check."
    )
    return _build_scope(outside, counted, share, evidence, None)
