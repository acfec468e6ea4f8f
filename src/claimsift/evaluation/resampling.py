"""Draw stratified holdout splits and bootstrap samples, for studies that compare models.

`groups`, if given, holds a label for each claim. Claims with the same label stay together, and a
group counts as a fraud if it holds one.
"""

import numpy as np

TRAINING, VALIDATION, TEST = range(3)
_HOLDOUT_CUTS = (0.70, 0.85)  # Where the training part and the validation part end.


def group_numbers(claims: int, groups: np.ndarray | None) -> np.ndarray:
    """Number each claim's group from 0. Without `groups`, each claim is a group of its own."""
    return np.arange(claims) if groups is None else np.unique(groups, return_inverse=True)[1]


def holdout_parts(fraud: np.ndarray, seed: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Assign each claim to TRAINING, VALIDATION or TEST, at random in shares of 70, 15 and 15%.

    The parts have equal fraud rates, and a group stays in one part.
    """
    group = group_numbers(len(fraud), groups)
    size, has_fraud = np.bincount(group), np.bincount(group, fraud) > 0
    random = np.random.default_rng(seed)
    # Each class is spread evenly along one line, so that any stretch of it has both in proportion.
    position = np.empty(len(size))
    for members in (has_fraud, ~has_fraud):
        shuffled = random.permutation(np.flatnonzero(members))
        position[shuffled] = (size[shuffled].cumsum() - size[shuffled] / 2) / size[shuffled].sum()
    order = np.argsort(position, kind="stable")
    cuts = np.round(np.multiply(_HOLDOUT_CUTS, len(fraud)))
    part = np.empty(len(size), np.intp)
    part[order] = np.searchsorted(cuts, size[order].cumsum())
    return part[group]


def bootstrap_draws(fraud: np.ndarray, seed: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Return how often each claim is drawn, with replacement in its class. Groups stay whole."""
    group = group_numbers(len(fraud), groups)
    has_fraud = np.bincount(group, fraud) > 0
    random = np.random.default_rng(seed)
    classes = np.flatnonzero(has_fraud), np.flatnonzero(~has_fraud)
    drawn = np.concatenate([random.choice(members, len(members)) for members in classes])
    return np.bincount(drawn, minlength=len(has_fraud))[group]
