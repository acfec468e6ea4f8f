"""A few rounds of weighted k-means, for a kernel's landmarks and a profile's prototypes."""

import numpy as np
from scipy.sparse import csr_array


def sample_by_weight(weights: np.ndarray, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `size` distinct rows drawn by weight, and weights that make them stand for all."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    spacing = weights.sum() / size
    marks = (np.arange(size) + np.random.default_rng(seed).random()) * spacing
    hits = np.searchsorted(np.cumsum(weights)[:-1], marks)
    drawn, counts = np.unique(hits, return_counts=True)
    return drawn, counts * spacing


def cluster_centres(
    rows: np.ndarray, weights: np.ndarray, count: int, seed: int, rounds: int
) -> np.ndarray:
    """At most `count` centres. scikit-learn's KMeans would take longer than the fit it serves."""
    if len(rows) <= count:
        return rows
    origin = rows.mean(axis=0)
    shifted = rows - origin
    # Single precision is enough to tell which centre is nearest.
    scale = np.abs(shifted).max() or 1.0
    rough = (shifted / scale).astype(np.float32)
    arrival = np.random.default_rng(seed).exponential(size=len(rows)) / weights
    centres = shifted[np.argsort(arrival)[:count]]
    for _ in range(rounds):
        guide = (centres / scale).astype(np.float32)
        closeness = rough @ guide.T
        closeness -= np.einsum("ij,ij->i", guide, guide) / 2
        nearest = closeness.argmax(axis=1)
        members = csr_array((weights, (nearest, np.arange(len(rows)))))
        mass = np.bincount(nearest, weights)
        centres = (members @ shifted)[mass > 0] / mass[mass > 0, None]
    return centres + origin
