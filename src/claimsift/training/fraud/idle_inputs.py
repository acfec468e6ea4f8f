"""Inputs from links and texts that show no sign of adding to the columns, and would be noise."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, xlogy

from claimsift.evaluation.probability import level_for_rate, sigmoid
from claimsift.links.linking import OF_OUTCOMES, Linking
from claimsift.models.family import Candidate
from claimsift.training.fraud.fit_cache import FitCache, scores_of

_PROBE = Candidate("logistic")
_SHARES = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.995)
_CHANCE, _CHANCE_AFTER_OTHERS, _STRETCHES = 0.001, 0.05, 4


def _ranges(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, _SHARES, method="lower")) if known.size else known
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


@dataclass(frozen=True)
class _Expectation:
    """Claims, with the log odds of fraud that what is known so far gives them."""

    fraud: np.ndarray
    weight: np.ndarray
    log_odds: np.ndarray

    def _tables(self, ranges: np.ndarray) -> np.ndarray:
        """The honest claims and frauds in each range: as seen, and as expected."""
        shares = self.fraud * 1.0, sigmoid(self.log_odds)
        return np.array(
            [[np.bincount(ranges, self.weight * s) for s in (1 - f, f)] for f in shares]
        )

    def test(self, ranges: np.ndarray) -> tuple[float, float]:
        """The G-test that each range has the frauds expected of it: its p-value, and minus G."""
        seen, expected = self._tables(ranges)
        freedom = np.count_nonzero(seen.any(axis=0)) - 1
        deviance = max(2 * xlogy(seen, seen / expected.clip(1e-12)).sum(), 0)
        return float(chdtrc(freedom, deviance)) if freedom else 1.0, -deviance

    def given(self, ranges: np.ndarray) -> "_Expectation":
        seen, expected = np.log(self._tables(ranges) + 1)
        honest, frauds = seen - expected
        return replace(self, log_odds=self.log_odds + (frauds - honest)[ranges])


def _by_columns(fits: FitCache, rows: np.ndarray, columns: list[int]) -> _Expectation:
    fraud, weight = fits.sample.fraud[rows], fits.sample.weight[rows]
    log_odds = fits.run(scores_of, [fits.task(_PROBE, columns, rows)])[0][rows]
    # Each class weighs as many as it has claims, so that thinning claims no extra evidence.
    label = fraud.astype(np.intp)
    weight = weight * (np.bincount(label) / np.bincount(label, weight))[label]
    for part in np.array_split(np.arange(len(rows)), _STRETCHES):
        rate = np.clip(np.average(fraud[part], weights=weight[part]), 1e-6, 1 - 1e-6)
        log_odds[part] += level_for_rate(log_odds[part], weight[part], rate)
    return _Expectation(fraud, weight, log_odds)


def _useful(expectation: _Expectation, ranges: dict[int, np.ndarray]) -> Iterator[int]:
    """Forward selection among the inputs of one link, many of which say the same."""
    limit = _CHANCE
    while tests := {
        at: test for at in ranges if (test := expectation.test(ranges[at]))[0] <= limit
    }:
        yield (best := min(tests, key=tests.__getitem__))
        expectation, limit = expectation.given(ranges[best]), _CHANCE_AFTER_OTHERS
        ranges = {at: ranges[at] for at in tests if at != best}


def _rivals(linking: Linking | None, names: list[str]) -> Iterator[tuple[int, set[int]]]:
    """Each link that is also a category, with its inputs from known outcomes.

    If those tell more than the category does, a value's risk comes and goes. The category would
    then blame a value for frauds that are long past, so they take its place.
    """
    inputs = linking.inputs if linking else ()
    for item in inputs:
        if item.measure == "value":
            recent = (e for e in inputs if e.link == item.link and e.measure in OF_OUTCOMES)
            yield names.index(item.name), {names.index(each.name) for each in recent}


def idle_inputs(fits: FitCache, rows: np.ndarray, linking: Linking | None) -> list[int]:
    """The positions of the computed inputs that these rows give no reason to use.

    An input must tell more than the columns and the stretch of time do. Otherwise a count of a
    broker's claims would pass by telling which broker it is, or how long the history is.
    """
    features = fits.sample.features
    link_of = {item.name: item.link for item in (linking.inputs if linking else ())}
    sets: dict[object, dict[int, np.ndarray]] = defaultdict(dict)
    for at, item in enumerate(features.inputs):
        if item.is_computed and not item.is_category:
            sets[link_of.get(item.name, item.name)][at] = _ranges(features.values[rows, at])
    idle = {at for ranges in sets.values() for at in ranges}
    columns = [at for at in range(len(features.inputs)) if at not in idle]
    if not (idle and columns):
        return []
    expectation = _by_columns(fits, rows, columns)
    idle -= {at for ranges in sets.values() for at in _useful(expectation, ranges)}
    for category, recent in _rivals(linking, features.names):
        if recent - idle:
            idle = (idle - recent) | {category}
    return sorted(idle)
