"""Outcomes as they stood on one day, weighted for the frauds that were still to be confirmed."""

from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.collapse import MOSTLY_SETTLED
from claimsift.evaluation.development import Development, chain_ladder, exposure_weight
from claimsift.evaluation.ranking import percentile_rank
from claimsift.links.timeline import Timeline

_AGE_GROUPS, _OLDEST_GROUPS, _OLD_ENOUGH = 12, 3, 0.9
# A file with under this share of the open claims that its delays imply lists closed ones only.
_FEW_OPEN = 0.2


@dataclass(frozen=True)
class KnownOutcomes:
    """`outcome` is 1, 0 or NaN. A `pending` claim is still open, and has 0: no fraud so far.

    `weight` lets a young claim count only as far as a fraud in it would have shown by now.
    """

    outcome: np.ndarray
    weight: np.ndarray
    pending: np.ndarray
    development: Development | None = None


def settled(outcome: np.ndarray) -> KnownOutcomes:
    return KnownOutcomes(outcome, np.ones(len(outcome)), np.zeros(len(outcome), bool))


def _still_open(undecided: np.ndarray, age: np.ndarray, developed: np.ndarray) -> np.ndarray:
    """The chance that an undecided claim is open, and not one that never gets an outcome.

    The oldest claims show how many never do, if they are old enough.
    """
    rank = percentile_rank(-age, np.ones(len(age)))
    _, group = np.unique((rank * _AGE_GROUPS).astype(int), return_inverse=True)
    oldest, chance = group < _OLDEST_GROUPS, np.ones(len(age))
    if developed[oldest].mean() >= _OLD_ENOUGH:
        share = np.bincount(group, undecided) / np.bincount(group)
        chance = np.where(oldest, 0, 1 - undecided[oldest].mean() / share[group].clip(1e-9))
    return chance.clip(0) * (developed < 1)


def _presence_of_honest(timeline: Timeline, honest: np.ndarray) -> np.ndarray:
    """The chance that an honest claim is in the file: 1, unless it lists closed claims only."""
    honest = honest & ~np.isnan(timeline.delay)
    if honest.any():
        closed = chain_ladder(timeline.delay[honest], timeline.age[honest]).at(timeline.age)
        due = np.sum(1 / closed[honest] - 1)
        if np.sum(~timeline.outcome_known & (timeline.age >= 0)) < _FEW_OPEN * due:
            return closed.clip(1e-9)
    return np.ones(len(honest))


def known_outcomes(
    outcome: np.ndarray,
    timeline: Timeline,
    development: Development | None = None,
    weight: np.ndarray | None = None,
) -> KnownOutcomes:
    """What was known of `outcome` on the timeline's day. No later outcome is looked at.

    The `development` is estimated from the frauds confirmed by then, unless it is given.
    """
    known, age = timeline.outcome_known, timeline.age
    weight = np.ones(len(age)) if weight is None else weight
    fraud = known & (outcome == 1)
    if development is None:
        if not (dated := fraud & ~np.isnan(timeline.delay)).any():
            return settled(np.where(known, outcome, np.nan))
        development = chain_ladder(timeline.delay[dated], age[dated])
    developed, present = np.where(age < 0, 0, development.at(age)), age >= 0
    counted = known * 1.0
    if present.any():
        still_open = _still_open(~known[present], age[present], developed[present])
        counted[present] = np.maximum(counted[present], still_open)
    exposure = counted * developed / _presence_of_honest(timeline, known & ~fraud)
    rate = min(weight[fraud].sum() / max(weight @ exposure, 1e-9), 0.5)
    maturity = np.where(
        fraud, 1, exposure * exposure_weight(developed, rate) / developed.clip(1e-9)
    )
    return KnownOutcomes(
        np.where(maturity > 0, fraud, np.nan), maturity, ~known & (maturity > 0), development
    )


def settled_part(
    outcome: np.ndarray, age: np.ndarray, development: Development, trusted: bool
) -> KnownOutcomes:
    """The outcomes of the claims that are old enough, where no outcome has a date.

    A `trusted` development comes from a long history, and lets young claims count too.
    """
    developed = development.at(age)
    outcome = np.where(developed >= (1e-9 if trusted else MOSTLY_SETTLED), outcome, np.nan)
    rate = float(np.mean(outcome == 1))
    weight = np.where(outcome == 0, exposure_weight(developed, rate), 1)
    return KnownOutcomes(outcome, weight, np.zeros(len(age), bool), development)
