"""Inputs from links and texts that show no sign of adding to the columns, and would be noise."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, xlogy

from claimsift.features.links.linking import OF_OUTCOMES, Linking
from claimsift.measures.probability import level_for_rate, sigmoid
from claimsift.models.family import Candidate
from claimsift.training.fit_cache import FitCache, scores_of

_PROBE = Candidate("logistic")
_SHARES = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.995)
_CHANCE, _STRETCHES = 0.001, 4


def _chance(values: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> float:
    """The G-test's p-value that each range of the values has the frauds that are expected of it.

    `observed` and `expected` are two rows of weights: as an honest claim, and as a fraud.
    """
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, _SHARES, method="lower")) if known.size else known
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    seen, due = (
        np.array([np.bincount(bins, row) for row in both]) for both in (observed, expected)
    )
    ranges = np.count_nonzero(seen.any(axis=0))
    deviance = 2 * xlogy(seen, seen / due.clip(1e-12)).sum()
    return float(chdtrc(ranges - 1, max(deviance, 0))) if ranges > 1 else 1.0


def _rivals(linking: Linking | None, names: list[str]) -> Iterator[tuple[int, set[int]]]:
    """Each link that is also a category, with its inputs from known outcomes.

    If those tell more than the category does, a value's risk comes and goes. The category would
    then blame a value for frauds that are long past, so they take its place.
    """
    inputs = linking.inputs if linking else ()
    for item in inputs:
        if item.measure == "value":
            recent = (
                each for each in inputs if each.link == item.link and each.measure in OF_OUTCOMES
            )
            yield names.index(item.name), {names.index(each.name) for each in recent}


def idle_inputs(fits: FitCache, rows: np.ndarray, linking: Linking | None) -> list[int]:
    """The positions of the computed inputs that these rows give no reason to use.

    An input must tell more than the columns and the stretch of time do. Otherwise a count of a
    broker's claims would pass by telling which broker it is, or how long the history is.
    """
    features, fraud, weight = (
        fits.sample.features,
        fits.sample.fraud[rows],
        fits.sample.weight[rows],
    )
    tested = [
        at for at, item in enumerate(features.inputs) if item.is_computed and not item.is_category
    ]
    plain = [at for at in range(len(features.inputs)) if at not in tested]
    if not (tested and plain):
        return []
    log_odds = fits.run(scores_of, [fits.task(_PROBE, plain, rows)])[0][rows]
    # Each class weighs as many as it has claims, so that thinning claims no extra evidence.
    label = fraud.astype(np.intp)
    weight = weight * (np.bincount(label) / np.bincount(label, weight))[label]
    for part in np.array_split(np.arange(len(rows)), _STRETCHES):
        rate = np.clip(np.average(fraud[part], weights=weight[part]), 1e-6, 1 - 1e-6)
        log_odds[part] += level_for_rate(log_odds[part], weight[part], rate)
    observed, expected = (weight * [1 - side, side] for side in (label, sigmoid(log_odds)))
    idle = {at for at in tested if _chance(features.values[rows, at], observed, expected) > _CHANCE}
    for category, recent in _rivals(linking, features.names):
        if recent - idle:
            idle = (idle - recent) | {category}
    return sorted(idle)
