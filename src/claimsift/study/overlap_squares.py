"""Two classes of points in overlapping unit squares, and the best that any rule can do on them.

The majority lies in [0, 1]², and the minority in [1 − c, 2 − c] × [0, 1], where c is the overlap.

`shape` is the distribution of points within a square: "uniform", or a truncated "normal".
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from claimsift.dataset.sample import Sample
from claimsift.scoring.inputs.features import Features, Input

SHAPES = ("normal", "uniform")

# Normal draws are rescaled so that ±3 standard deviations fill the square. Rescaling each set by
# its extremes would give a small class, and the points that judge a fit, another distribution.
_TRUNCATION = 3.0
_DEVIATION = 0.5 / _TRUNCATION
_TAIL = float(ndtr(-_TRUNCATION))
_INPUTS = (Input(name="x", kind="number"), Input(name="y", kind="number"))


def draw_points(
    shape: str, overlap: float, majority: int, minority: int, random: np.random.Generator
) -> Sample:
    """Draw a sample in which the minority are the frauds."""
    rare = random.permutation(majority + minority) < minority
    points = random.random((2, len(rare))).T
    if shape == "normal":
        points = 0.5 + _DEVIATION * ndtri(_TAIL + points * (1 - 2 * _TAIL))
    points[rare, 0] += 1 - overlap
    return Sample(Features(points, _INPUTS), rare, np.ones(len(rare)))


def _share_left_of(shape: str, x: float) -> float:
    """Return the share of the majority's points that lie to the left of `x`."""
    if shape == "normal" and 0 < x < 1:
        return (float(ndtr((x - 0.5) / _DEVIATION)) - _TAIL) / (1 - 2 * _TAIL)
    return min(max(x, 0.0), 1.0)


def best_rule(shape: str, overlap: float, minority_weight: float) -> tuple[float, float]:
    """Return the minority and majority errors of the rule with the least weighted error.

    `minority_weight`, at most ½, is a share of all weight. The ratio of the two densities
    rises with x, so the best rule is a cut in x, where the weighted densities cross.
    """
    shift = 1 - overlap
    if minority_weight == 0.5:
        cut = (1 + shift) / 2
    elif shape == "uniform" or shift == 0:
        cut = 1.0
    else:
        log_odds = math.log((1 - minority_weight) / minority_weight)
        cut = min((1 + shift) / 2 + _DEVIATION**2 * log_odds / shift, 1.0)
    return _share_left_of(shape, cut - shift), 1 - _share_left_of(shape, cut)


def least_error(shape: str, overlap: float, minority_weight: float) -> float:
    """Return the least weighted error. With uniform points it is minority_weight × max(c, 0)."""
    minority_error, majority_error = best_rule(shape, overlap, minority_weight)
    return minority_weight * minority_error + (1 - minority_weight) * majority_error
