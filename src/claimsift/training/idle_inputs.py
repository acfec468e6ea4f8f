"""Inputs from links and texts that show no sign of bearing on fraud, and would only add noise."""

import numpy as np
from scipy.special import chdtrc, xlogy

from claimsift.dataset.sample import Sample

_SHARES = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.995)
_CHANCE = 0.001


def _chance(values: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> float:
    """The p-value of the G-test that the fraud rate is the same in all ranges of the values."""
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, _SHARES, method="lower")) if known.size else known
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    table = np.bincount(2 * bins + fraud, weight, 2 * len(edges) + 4).reshape(-1, 2)
    table = table[table.any(axis=1)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if len(table) < 2 or not expected.all():
        return 1.0
    return float(chdtrc(len(table) - 1, 2 * xlogy(table, table / expected).sum()))


def idle_inputs(sample: Sample, rows: np.ndarray) -> list[int]:
    """The positions of the computed inputs that these rows give no reason to use."""
    features, fraud, weight = sample.features, sample.fraud[rows], sample.weight[rows]
    # Each class weighs as many as it has claims, so that thinning claims no extra evidence.
    label = fraud.astype(np.intp)
    weight = weight * (np.bincount(label) / np.bincount(label, weight))[label]
    idle = [
        position
        for position, item in enumerate(features.inputs)
        if item.is_computed
        and not item.is_category
        and _chance(features.values[rows, position], fraud, weight) > _CHANCE
    ]
    return idle if len(idle) < len(features.inputs) else []
