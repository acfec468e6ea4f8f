"""Find interactions between pairs of columns.

`source` has the input that each design column encodes. Only columns of different inputs are paired.
"""

import numpy as np

from claimsift.models.curvature import gram
from claimsift.models.family import Design
from claimsift.scoring.model_file.terms import design_column_inputs

# The standard deviation of the normal prior on an interaction's coefficient.
PAIR_PRIOR_SD = 1.5
# The most pairs that one call returns.
_AT_ONCE = 3
# At most this many pairs pass by chance, on average.
_FALSE_POSITIVES = 0.1


def significant_pairs(
    design: Design, probability: np.ndarray, centres: np.ndarray, known_pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Return up to three new pairs of design columns whose products explain the residuals.

    Each product gets a score test, whose threshold allows for the number of pairs tried.

    `probability` is each claim's fitted probability of fraud. `centres` are subtracted from the
    columns before they are multiplied. `known_pairs` are in the model already.
    """
    source = design_column_inputs(design.terms)
    residual = design.weight * (design.fraud - probability)
    expected = design.weight * probability * (1 - probability)
    tried = source[:, None] < source
    squares = np.where(tried, gram(design.values, centres, residual) ** 2, 0)
    for pair in known_pairs:
        squares[pair] = 0
    threshold = 2 * np.log(max(tried.sum(), 50) / _FALSE_POSITIVES)
    # The variance is the larger of what the model expects and what the claims show, so that one
    # surprising or heavily weighted claim proves nothing.
    statistic = np.full(squares.shape, np.inf)
    for claim_variance in (expected, residual**2 / 2):
        variance = gram(design.values, centres, claim_variance, squared=True)
        statistic = np.minimum(statistic, squares / (variance + PAIR_PRIOR_SD**-2))
        if statistic.max() <= threshold:
            break
    found: list[tuple[int, int]] = []
    while len(found) < _AT_ONCE and statistic.max() > threshold:
        first, second = np.unravel_index(statistic.argmax(), statistic.shape)
        found.append((int(first), int(second)))
        # Other pairs of these columns may show the same interaction, so they wait for the next fit.
        related = np.isin(source, source[[first, second]])
        statistic[related] = statistic[:, related] = 0
    return found
