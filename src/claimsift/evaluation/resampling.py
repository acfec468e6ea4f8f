"""The holdout and the bootstrap, as studies use them."""

import numpy as np

TRAINING, VALIDATION, TEST = range(3)
_HOLDOUT_CUTS = (0.70, 0.85)


def _numbered(claims: int, groups: np.ndarray | None) -> np.ndarray:
    return np.arange(claims) if groups is None else np.unique(groups, return_inverse=True)[1]


def holdout_parts(fraud: np.ndarray, seed: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Each claim's part of a random 70/15/15 split with equal fraud rates.

    A group stays in one part.
    """
    group = _numbered(len(fraud), groups)
    size, has_fraud = np.bincount(group), np.bincount(group, fraud) > 0
    random = np.random.default_rng(seed)
    # Each class is spread evenly along one line, so that any stretch of it has both in proportion.
    place = np.empty(len(size))
    for members in (has_fraud, ~has_fraud):
        shuffled = random.permutation(np.flatnonzero(members))
        place[shuffled] = (size[shuffled].cumsum() - size[shuffled] / 2) / size[shuffled].sum()
    order = np.argsort(place, kind="stable")
    cuts = np.round(np.multiply(_HOLDOUT_CUTS, len(fraud)))
    part = np.empty(len(size), np.intp)
    part[order] = np.searchsorted(cuts, size[order].cumsum())
    return part[group]


def bootstrap_draws(fraud: np.ndarray, seed: int, groups: np.ndarray | None = None) -> np.ndarray:
    """How often each claim is drawn, with replacement, within its class. A group is drawn whole."""
    group = _numbered(len(fraud), groups)
    has_fraud = np.bincount(group, fraud) > 0
    random = np.random.default_rng(seed)
    classes = np.flatnonzero(has_fraud), np.flatnonzero(~has_fraud)
    drawn = np.concatenate([random.choice(members, len(members)) for members in classes])
    return np.bincount(drawn, minlength=len(has_fraud))[group]
