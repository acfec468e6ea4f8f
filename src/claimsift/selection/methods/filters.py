"""Rankings that look at one column at a time.

The `Judge` holds the claims. A ranking returns a score for each of its `free` columns, which are
those that may be dropped, and higher is better. Its `kept` columns are in every model. Its
criterion is the figure to optimise, such as the AUC.
"""

from functools import partial

import numpy as np
from scipy.stats import entropy

from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.evaluation.ranking import effective_count
from claimsift.models.encodings.ranges import range_edges
from claimsift.selection.judge import Judge
from claimsift.wording import setting

# The number of ranges into which a numeric column is cut.
_BINS = 10
_entropy = partial(entropy, base=2, axis=None)


def value_codes(claims: Sample, column: int) -> np.ndarray:
    """Return an integer code for each claim's value. Numbers go by decile, and blank is a value."""
    item, values = claims.features.inputs[column], claims.features.values[:, column]
    if item.is_category:
        return item.slots(values)
    blank = np.isnan(values)
    edges = range_edges(values[~blank], _BINS)
    return np.where(blank, len(edges) + 1, np.searchsorted(edges, values))


def _contingency_table(claims: Sample, column: int) -> np.ndarray:
    """Return the weighted share of claims with each value (rows) and outcome (honest, fraud)."""
    code = value_codes(claims, column)
    table = np.bincount(2 * code + claims.fraud, claims.weight, 2 * code.max() + 2).reshape(-1, 2)
    return table[table.any(axis=1)] / table.sum()


def effective_claims(claims: Sample) -> float:
    """Return the effective number of claims, judged by the weights of the frauds."""
    return effective_count(claims.weight[claims.fraud]) / claims.fraud_rate


def _correlation(claims: Sample, column: int) -> float:
    """Return a column's absolute correlation with fraud.

    For a category, that is the bias-corrected correlation ratio.
    """
    if claims.features.inputs[column].is_category:
        table, rate = _contingency_table(claims, column), claims.fraud_rate
        shares = table.sum(axis=1)
        explained = shares @ (table[:, 1] / shares - rate) ** 2 / (rate * (1 - rate))
        # Chance explains about (values − 1) / n. One less is taken off, so that a category of two
        # values scores as a number would, which gets no correction.
        return float(max(explained - max(len(table) - 2, 0) / effective_claims(claims), 0) ** 0.5)
    known = ~np.isnan(claims.features.values[:, column])
    values, fraud = claims.features.values[known, column], claims.fraud[known]
    if not known.any() or values.min() == values.max() or fraud.min() == fraud.max():
        return 0.0
    covariance = np.cov(values / np.abs(values).max(), fraud, aweights=claims.weight[known], ddof=0)
    # The correlation is scaled by the root of the share of claims that have a value, so that a
    # mostly blank column does not rank high on a few claims.
    variances = covariance[0, 0] * covariance[1, 1]
    return float(abs(covariance[0, 1]) * np.sqrt(known.mean() / variances))


def _information(claims: Sample, table: np.ndarray) -> float:
    """Return a contingency table's mutual information in bits, with Miller–Madow correction."""
    shared = _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1)) - _entropy(table)
    return max(shared - (len(table) - 1) / (2 * np.log(2) * effective_claims(claims)), 0.0)


def pearson(judge: Judge) -> list[float]:
    """Score each free column by its absolute correlation with fraud."""
    return [_correlation(judge.claims, column) for column in judge.free]


def mutual_information(judge: Judge) -> list[float]:
    """Score each free column by its mutual information with fraud, in bits."""
    tables = [_contingency_table(judge.claims, column) for column in judge.free]
    return [_information(judge.claims, table) for table in tables]


def gain_ratio(judge: Judge) -> list[float]:
    """Score each free column by its mutual information with fraud, divided by its entropy."""
    tables = [_contingency_table(judge.claims, column) for column in judge.free]
    return [
        _information(judge.claims, table) / _entropy(table.sum(axis=1)) if len(table) > 1 else 0.0
        for table in tables
    ]


def single_column_fit(judge: Judge) -> list[float]:
    """Score each free column by the criterion of a model on it and the kept columns."""
    if judge.subsets_left < len(judge.free):
        needed = len(judge.free) * len(judge.splits)
        raise InputError(
            f"Fitting each column alone takes {needed:,} fits, and the budget is {judge.budget:,}.",
            "raise " + setting("budget") + ", or rank with mutual-information, which fits nothing.",
        )
    return [score.merit for score in judge.score_neighbours(judge.subset([]), judge.free)]
