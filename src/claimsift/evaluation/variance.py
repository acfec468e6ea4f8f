"""Sampling variances of figures that are measured on claims."""

import numpy as np

from claimsift.evaluation.ranking import percentile_rank


def mean_influence(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each claim's influence on a weighted mean. The squares sum to the mean's variance."""
    shares = weight / weight.sum()
    return shares * (values - shares @ values)


def mean_variance(values: np.ndarray, weight: np.ndarray) -> float:
    influence = mean_influence(values, weight)
    return float(influence @ influence)


def auc_influence(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each claim's influence on the AUC: DeLong's placement among the other class, centred."""
    influence = np.empty(len(score))
    for members, sign in ((fraud, 1), (~fraud, -1)):
        placement = percentile_rank(score, weight * ~members)[members]
        influence[members] = sign * mean_influence(placement, weight[members])
    return influence


def auc_variance(score: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> float:
    """DeLong's sampling variance of the AUC."""
    influence = auc_influence(score, fraud, weight)
    return float(influence @ influence)


def average_precision_influence(
    score: np.ndarray, fraud: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Each claim's influence on the average precision: its weight times the derivative by it.

    A fraud adds its own precision, and every claim moves that of the frauds at or below its score.
    """
    _, group = np.unique(-score, return_inverse=True)
    frauds, above = np.bincount(group, weight * fraud), np.bincount(group, weight).cumsum()
    precision = frauds.cumsum() / above
    centred = precision - frauds @ precision / frauds.sum()
    gained, diluted = ((part / above)[::-1].cumsum()[::-1] for part in (frauds, frauds * precision))
    return weight * (fraud * (centred + gained)[group] - diluted[group]) / frauds.sum()


def design_effect(influence: np.ndarray, pairs: np.ndarray) -> float:
    """The factor on a sampling variance, where the claims of each pair may not be independent.

    `pairs` has two rows, and each pair once. The factor is never below 1.
    """
    shared = 2 * influence[pairs[0]] @ influence[pairs[1]]
    return float(1 + shared / (influence @ influence)) if shared > 0 else 1.0


def jackknife_variance(left_out: np.ndarray | list[float]) -> float:
    """The variance of a figure, from its values with each group of claims left out in turn."""
    return (len(left_out) - 1) * float(np.nanvar(left_out))
