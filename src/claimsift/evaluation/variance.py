"""Estimate the sampling variances of figures that are measured on weighted claims.

A claim's "influence" on a figure is its weight times the figure's derivative by that weight. The
squares of the influences sum to the figure's sampling variance.
"""

import numpy as np

from claimsift.evaluation.ranking import percentile_rank


def mean_influence(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return each claim's influence on the weighted mean of `values`."""
    shares = weight / weight.sum()
    return shares * (values - shares @ values)


def mean_variance(values: np.ndarray, weight: np.ndarray) -> float:
    """Return the sampling variance of the weighted mean of `values`."""
    influence = mean_influence(values, weight)
    return float(influence @ influence)


def auc_influence(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return each claim's influence on the AUC, by DeLong's method.

    A claim's placement is the share of the other class that scores below it. The AUC is the frauds'
    mean placement, and also 1 minus the honest claims' mean placement.
    """
    influence = np.empty(len(score))
    for members, sign in ((fraud, 1), (~fraud, -1)):
        placement = percentile_rank(score, weight * ~members)[members]
        influence[members] = sign * mean_influence(placement, weight[members])
    return influence


def auc_variance(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> float:
    """Return DeLong's sampling variance of the AUC."""
    influence = auc_influence(score, fraud, weight)
    return float(influence @ influence)


def average_precision_influence(
    score: np.ndarray, fraud: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Return each claim's influence on the average precision.

    A fraud adds its own precision, and every claim moves that of the frauds at or below its score.
    """
    _, group = np.unique(-score, return_inverse=True)
    # The arrays below have an entry for each distinct score, the highest first.
    frauds = np.bincount(group, weight * fraud)
    referred = np.bincount(group, weight).cumsum()
    precision = frauds.cumsum() / referred
    centred = precision - frauds @ precision / frauds.sum()
    # A reversed running total sums over each score and all lower ones.
    gained = (frauds / referred)[::-1].cumsum()[::-1]
    diluted = (frauds * precision / referred)[::-1].cumsum()[::-1]
    return weight * (fraud * (centred + gained)[group] - diluted[group]) / frauds.sum()


def design_effect(influence: np.ndarray, pairs: np.ndarray) -> float:
    """Return the factor, at least 1, by which dependence between claims raises a variance.

    `pairs` has shape (2, pairs). It lists, once each, the pairs of rows that may be dependent.
    """
    covariance = 2 * influence[pairs[0]] @ influence[pairs[1]]
    return float(1 + covariance / (influence @ influence)) if covariance > 0 else 1.0


def jackknife_variance(left_out: np.ndarray | list[float]) -> float:
    """Return a figure's variance from its values with each group of claims left out in turn."""
    return (len(left_out) - 1) * float(np.nanvar(left_out))
