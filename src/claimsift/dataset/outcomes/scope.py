"""Which claims are like those that were checked. A forecast speaks for these alone."""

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
_LEAST_GAIN, _FINER_GAIN = 7.0, 4.5
# A kind of claim was passed over if it was checked at under this share of the overall rate.
_RARELY_CHECKED = 0.15
# An unchecked region is large, has a tiny share of the other claims' fraud rate, and ends at a
# sharp edge: the least suspect quarter of the other claims still has a good part of it.
_LARGE, _TINY_RATE, _SHARP_EDGE, _MIN_FRAUDS = 0.5, 0.01, 0.2, 30
# The shares of claims without an outcome that are worth a look, and that are worth a warning.
_SOME, _MOST = 0.1, 0.5


@dataclass(frozen=True)
class CheckedScope:
    """`like_checked` marks the claims of the kinds that were checked.

    `unchecked` is the share of all claims that nobody checked.
    """

    like_checked: np.ndarray
    unchecked: float
    finding: Finding


def _leaf_rates(
    features: Features, marked: np.ndarray, order: np.ndarray, least_gain: float = _LEAST_GAIN
) -> np.ndarray:
    """For each claim, the share that is marked in its leaf of a small tree fitted at `order`."""
    from sklearn.tree import DecisionTreeRegressor

    step = 1 + len(order) // _MAX_CLAIMS
    fit, values = order[::step], features.values.astype(np.float32)
    for position, item in enumerate(features.inputs):
        if item.is_category and len(item.levels) > _MAX_LEVELS:
            values[:, position] = 0
        elif item.is_category:
            slots, size = item.slots(values[:, position]), len(item.levels) + 2
            hits = np.bincount(slots[fit], marked[fit], size) + _PRIOR_CLAIMS * marked[fit].mean()
            values[:, position] = (hits / (np.bincount(slots[fit], None, size) + _PRIOR_CLAIMS))[
                slots
            ]
    tree = DecisionTreeRegressor(
        criterion="poisson",
        max_leaf_nodes=_LEAVES,
        min_samples_leaf=_SMALLEST_LEAF,
        min_impurity_decrease=least_gain / len(fit),
        random_state=0,
    )
    # The Poisson deviance refuses a leaf whose mean is 0, which is the very leaf to find.
    return tree.fit(values[fit], marked[fit] + 1e-6).predict(values)


def _unlike_the_checked(features: Features, checked: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The claims of kinds that were hardly ever checked, judged by the claims at `order`."""
    return _leaf_rates(features, checked, order) < _RARELY_CHECKED * checked[order].mean()


def _fraud_free_region(features: Features, fraud: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The claims that a rule seems to have kept from any check, or none if there is no such sign.

    Risk that is merely low fades out by degrees, while a rule leaves a sharp edge.
    """
    nowhere = np.zeros(len(fraud), bool)
    if fraud[order].sum() < _MIN_FRAUDS:
        return nowhere
    # A finer tree may trace the edge of a region that the first has found.
    for least_gain in (_LEAST_GAIN, _FINER_GAIN):
        rates = _leaf_rates(features, fraud, order, least_gain)
        region = rates < _TINY_RATE * rates[order][fraud[order]].mean()
        if region[order].mean() < _LARGE:
            break
        others = rates[order][~region[order]]
        if others[others <= np.quantile(others, 0.25)].mean() >= _SHARP_EDGE * others.mean():
            return region
    return nowhere


def _scope(
    outside: np.ndarray, counted: np.ndarray, unchecked: float, evidence: str, column: str | None
) -> CheckedScope:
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
    """Which claims the outcomes speak for, or None if they speak for all.

    `selected` says that only a worklist's referrals have outcomes.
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
    passed_over = unchecked.sum() / (unchecked.sum() + used.sum())
    if passed_over >= (0.01 if investigated else _SOME):
        outside = _unlike_the_checked(features, used, order[(used | unchecked)[order]])
        if investigated or selected or passed_over >= _MOST or outside.mean() >= _SOME:
            evidence = f"{passed_over:.0%} of the claims were never checked, and may hold fraud."
            return _scope(outside, counted, passed_over, evidence, investigated)
    if (
        not investigated
        and (
            outside := _fraud_free_region(features, outcomes.outcome == 1, order[used[order]])
        ).any()
    ):
        evidence = (
            f"{outside[counted].mean():.0%} of the claims are of kinds with almost no fraud, "
            "as if a rule had kept them from any check."
        )
        return _scope(outside, counted, outside[counted].mean(), evidence, None)
    return None
