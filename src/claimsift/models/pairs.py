"""Finding two columns that say more together than apart."""

import numpy as np

from claimsift.artifact.terms import sources
from claimsift.models.family import Design

PAIR_SPREAD = 1.5
_AT_ONCE = 3
# At most this many pairs pass by luck, on average.
_FALSE_FINDS = 0.1


def telling_pairs(
    design: Design, probability: np.ndarray, centres: np.ndarray, taken: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """The design columns whose product best explains what `probability` still gets wrong.

    Each product gets a score test, and must pass a bar that allows for the number of pairs tried.
    """
    source = sources(design.terms)
    centred = (design.values - centres).astype(np.float32)
    residual = (design.weight * (design.fraud - probability)).astype(np.float32)
    pull = (centred.T * residual) @ centred
    # The variance is the larger of what the model expects and what the claims show, so that one
    # surprising or heavily weighted claim proves nothing.
    centred **= 2
    expected = (design.weight * probability * (1 - probability)).astype(np.float32)
    variance = np.maximum(*((centred.T * own) @ centred for own in (expected, residual**2 / 2)))
    tried = source[:, None] < source
    evidence = np.where(tried, pull**2 / (variance + PAIR_SPREAD**-2), 0)
    for pair in taken:
        evidence[pair] = 0
    bar = 2 * np.log(max(tried.sum(), 50) / _FALSE_FINDS)
    found: list[tuple[int, int]] = []
    while len(found) < _AT_ONCE and evidence.max() > bar:
        first, second = np.unravel_index(evidence.argmax(), evidence.shape)
        found.append((int(first), int(second)))
        # Other pairs of these columns may tell the same story; they wait for the next fit.
        related = np.isin(source, source[[first, second]])
        evidence[related] = evidence[:, related] = 0
    return found
