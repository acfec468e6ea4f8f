"""The baseline: a table of fraud rates by the two most telling columns."""

from collections.abc import Sequence

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import log_loss
from claimsift.scoring.model_file.histogram import histogram

_PRIOR_CLAIMS = 20


def lookup_table(
    sample: Sample, columns: Sequence[int], rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Each claim's rate in a table built from `rows`, and the table's columns."""
    fraud, weight = sample.fraud[rows], sample.weight[rows] / sample.weight[rows].mean()
    prior = _PRIOR_CLAIMS * np.average(fraud, weights=weight)

    def rates(cell: np.ndarray, leave_one_out: bool = False) -> np.ndarray:
        frauds, claims = (
            np.bincount(cell[rows], w, cell.max() + 1) for w in (weight * fraud, weight)
        )
        if leave_one_out:
            fitted = cell[rows]
            return (frauds[fitted] - weight * fraud + prior) / (
                claims[fitted] - weight + _PRIOR_CLAIMS
            )
        return ((frauds + prior) / (claims + _PRIOR_CLAIMS))[cell]

    bins = {}
    inputs = sample.features.inputs
    for column in [at for at in columns if not inputs[at].is_computed] or columns:
        values, item = sample.features.values[:, column], inputs[column]
        bins[item.label] = histogram(values[rows], fraud, weight, item).bins(values)
    cell, names = np.zeros(len(sample), np.intp), []
    for _ in range(min(2, len(bins))):
        crossed = {name: cell * (codes.max() + 1) + codes for name, codes in bins.items()}
        best = min(crossed, key=lambda name: log_loss(rates(crossed[name], True), fraud, weight))
        cell = np.unique(crossed[best], return_inverse=True)[1]
        names.append(best)
        del bins[best]
    return rates(cell), names
