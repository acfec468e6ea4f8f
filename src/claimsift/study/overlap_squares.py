"""Two classes of points in overlapping unit squares, and the best that any rule can do on them.

The majority lies in [0, 1]², and the minority in [1 − c, 2 − c] × [0, 1].
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from claimsift.dataset.sample import Sample
from claimsift.features.inputs import Features, Input

SHAPES = ("normal", "uniform")

# Normal draws are rescaled so that ±3 standard deviations fill the square. Rescaling each set by
# its own extremes would give a small class, and the points that judge a fit, another distribution.
_REACH = 3.0
_SPREAD = 0.5 / _REACH
_TAIL = float(ndtr(-_REACH))
_INPUTS = (Input(name="x", kind="number"), Input(name="y", kind="number"))


def draw_points(
    shape: str, overlap: float, majority: int, minority: int, random: np.random.Generator
) -> Sample:
    """The minority is the sample's frauds."""
    rare = random.permutation(majority + minority) < minority
    points = random.random((2, len(rare))).T
    if shape == "normal":
        points = 0.5 + _SPREAD * ndtri(_TAIL + points * (1 - 2 * _TAIL))
    points[rare, 0] += 1 - overlap
    return Sample(Features(points, _INPUTS), rare, np.ones(len(rare)))


def _share_left_of(shape: str, place: float) -> float:
    if shape == "normal" and 0 < place < 1:
        return (float(ndtr((place - 0.5) / _SPREAD)) - _TAIL) / (1 - 2 * _TAIL)
    return min(max(place, 0.0), 1.0)


def best_rule(shape: str, overlap: float, stake: float) -> tuple[float, float]:
    """The minority and majority errors of the rule with the least weighted error.

    `stake`, at most ½, is the minority's share of the weight. The ratio of the two densities
    rises with x, so the best rule is a cut in x, where the weighted densities cross.
    """
    shift = 1 - overlap
    if stake == 0.5:
        cut = (1 + shift) / 2
    elif shape == "uniform" or shift == 0:
        cut = 1.0
    else:
        cut = min((1 + shift) / 2 + _SPREAD**2 * math.log((1 - stake) / stake) / shift, 1.0)
    return _share_left_of(shape, cut - shift), 1 - _share_left_of(shape, cut)


def least_error(shape: str, overlap: float, stake: float) -> float:
    """With uniform points this is stake × max(c, 0)."""
    minority_error, majority_error = best_rule(shape, overlap, stake)
    return stake * minority_error + (1 - stake) * majority_error
