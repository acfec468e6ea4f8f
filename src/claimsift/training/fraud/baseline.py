"""The baseline that a fraud model is compared with: a table of fraud rates by two columns.

`columns` are positions among the inputs, and a cell is one combination of their bins. Inputs are
"computed" if they come from free text, or from links: values such as a phone that claims share.
"""

from collections.abc import Sequence

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import log_loss
from claimsift.scoring.model_file.histogram import histogram

# A cell's rate is smoothed as if it had this many more claims at the overall rate.
_PRIOR_CLAIMS = 20


def lookup_table(
    sample: Sample, columns: Sequence[int], rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Build the table on `rows`. Return every claim's rate in it, and the labels of its columns.

    The two columns are picked from `columns` one after the other, by leave-one-out log loss. Inputs
    from links and texts are used only if there are no others.
    """
    fraud, weight = sample.fraud[rows], sample.weight[rows] / sample.weight[rows].mean()
    prior_frauds = _PRIOR_CLAIMS * np.average(fraud, weights=weight)

    def rates(cell: np.ndarray, leave_one_out: bool = False) -> np.ndarray:
        """Return the smoothed fraud rate of each claim's cell. `cell` numbers the cells.

        With `leave_one_out`, the result covers only `rows`, and each claim's own outcome is left
        out of its rate.
        """
        frauds, claims = (
            np.bincount(cell[rows], counted, cell.max() + 1) for counted in (weight * fraud, weight)
        )
        if leave_one_out:
            fitted = cell[rows]
            return (frauds[fitted] - weight * fraud + prior_frauds) / (
                claims[fitted] - weight + _PRIOR_CLAIMS
            )
        return ((frauds + prior_frauds) / (claims + _PRIOR_CLAIMS))[cell]

    bins = {}
    inputs = sample.features.inputs
    for column in [column for column in columns if not inputs[column].is_computed] or columns:
        values, item = sample.features.values[:, column], inputs[column]
        bins[item.label] = histogram(values[rows], fraud, weight, item).bins(values)
    cell = np.zeros(len(sample), np.intp)
    names = []
    for _ in range(min(2, len(bins))):
        crossed = {name: cell * (codes.max() + 1) + codes for name, codes in bins.items()}
        best = min(
            crossed,
            key=lambda name: log_loss(rates(crossed[name], leave_one_out=True), fraud, weight),
        )
        _, cell = np.unique(crossed[best], return_inverse=True)
        names.append(best)
        del bins[best]
    return rates(cell), names
