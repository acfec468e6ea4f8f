"""Signs that claims beyond one model's referrals were marked honest without a check."""

import math

import numpy as np

from claimsift.evaluation.ranking import percentile_rank
from claimsift.monitoring.comparison.reading import Pair, Side

# The share of frauds that may lie anywhere, and the least share that must be due below the rest.
_STRAY_SHARE, _LEAST_SHARE_DUE = 0.02, 0.2
_BY_CHANCE = 0.001
# Just past the referrals, this many frauds must be due, and at most this share of them be found.
_MIN_DUE, _MAX_FOUND = 15, 0.2


def _none_below(fraud: np.ndarray, due: np.ndarray, priority: np.ndarray) -> bool:
    """Whether the frauds end at some rank, although many more are due below it."""
    below = percentile_rank(priority, fraud * 1.0) < _STRAY_SHARE
    share = float(due[below].sum() / due.sum())
    return share >= _LEAST_SHARE_DUE and math.pow(1 - share, fraud.sum()) < _BY_CHANCE


def _fall_past(
    referred: np.ndarray, fraud: np.ndarray, due: np.ndarray, priority: np.ndarray
) -> bool:
    """Whether frauds become rare right after the referrals, as when only tip-offs find them."""
    if not due[referred].any():
        return False
    others = np.flatnonzero(~referred)
    nearest = others[np.argsort(-priority[others], kind="stable")[: 2 * referred.sum()]]
    expected = due[nearest].sum() * fraud[referred].sum() / due[referred].sum()
    return bool(expected >= _MIN_DUE and fraud[nearest].sum() <= _MAX_FOUND * expected)


def frauds_stop_short(side: Side, pair: Pair) -> bool:
    """Whether frauds end abruptly down this model's ranking, as if nobody looked further.

    Outcomes count without audit weights: a small audit may well hold no fraud.
    """
    shared, probability = pair.shared, side.batch.assessment.decisions.probability
    judged = shared.weight > 0
    fraud = shared.outcome[judged] == 1
    # Frauds also end abruptly for a model that has learned these claims by heart.
    if probability is None or not fraud.any() or side.seen[judged].any():
        return False
    due, priority = (probability * shared.outcomes.maturity)[judged], pair.priority(side)[judged]
    return _none_below(fraud, due, priority) or _fall_past(
        side.batch.refer[judged], fraud, due, priority
    )
