"""Every choice of one round: the columns, the candidate and its calibration slope."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.evaluation.folds import Split
from claimsift.findings import Finding
from claimsift.links.linking import Linking
from claimsift.models.family import Candidate
from claimsift.models.registry import DEFAULT_MEMBERS, FAMILIES, check_columns, model_name
from claimsift.selection.search import Search, run_search, search_candidate
from claimsift.training.fraud.candidates import CandidateScore, compare, winner
from claimsift.training.fraud.carry_forward import unstable_columns
from claimsift.training.fraud.fit_cache import FitCache
from claimsift.training.fraud.idle_inputs import idle_inputs
from claimsift.training.rounds import Round
from claimsift.training.settings import TrainSettings

_RECENCY_PROBE = Candidate("logistic")
# As shares of the claims, from the mildest.
_HALF_LIVES = (0.5, 0.2)
# In standard errors. Giving up old claims needs as much proof as dropping a column.
_CLEAR_DRIFT = 2.5
_OF_TREES, _LARGER_TREES = ("forest", "boosting"), {"leaves": 48}


def _first_candidate(settings: TrainSettings) -> Candidate:
    name = model_name(settings.model or "average")
    weight = _fraud_weights(settings)[0]
    return settings.applied_to(Candidate(name, balance=settings.balance, weight=weight))


def _fraud_weights(settings: TrainSettings) -> Sequence[float | str]:
    if settings.fraud_weight:
        return (settings.fraud_weight,)
    family = FAMILIES.get(model_name(settings.model or "average"))
    return family.fraud_weights if family and settings.balance == "none" else (1.0,)


def _better_kept(
    fits: FitCache,
    candidate: Candidate,
    columns: Sequence[int],
    dropped: Collection[int],
    splits: Sequence[Split],
) -> bool:
    """Whether columns that each failed the linear test are worth having together."""
    if len(dropped) < 2:
        return False
    left = [column for column in columns if column not in dropped]
    (with_them,), (without,) = (
        compare(fits, [candidate], some, splits) for some in (columns, left)
    )
    return with_them.log_loss < without.log_loss


def _half_life(fits: FitCache, columns: Sequence[int], splits: Sequence[Split]) -> float | None:
    """How fast old claims should lose weight. They lose none unless that clearly helps."""
    tried = compare(fits, [_RECENCY_PROBE], columns, splits)
    for half_life in _HALF_LIVES:
        tried += compare(fits, [replace(_RECENCY_PROBE, half_life=half_life)], columns, splits)
        if tried[-1].log_loss >= tried[-2].log_loss:
            break
    return winner(tried, _CLEAR_DRIFT).candidate.half_life


def _searched(
    fits: FitCache,
    settings: TrainSettings,
    splits: Sequence[Split],
    kept: Collection[str],
    excluded: tuple[int, ...],
) -> tuple[int, ...]:
    """The columns that the search of `settings.select` finds."""
    assert settings.select is not None
    candidate = search_candidate(settings.model, settings.balance, settings.fraud_weight, "auc")
    names = fits.sample.features.names
    staying = tuple(c for c, name in enumerate(names) if name in kept and c not in excluded)
    search = Search(
        settings.select, settings.applied_to(candidate), kept=staying, excluded=excluded
    )
    return run_search(search, fits.sample, splits, fits.seed, fits.runner).columns


def _candidate_scores(
    fits: FitCache,
    start: Candidate,
    columns: Sequence[int],
    splits: Sequence[Split],
    settings: TrainSettings,
) -> list[CandidateScore]:
    def scored(candidates: Iterable[Candidate]) -> list[CandidateScore]:
        distinct = list(dict.fromkeys(map(settings.applied_to, candidates)))
        return compare(fits, distinct, columns, splits) if distinct else []

    if settings.model is None:
        usual = scored([start, *(replace(start, model=member) for member in DEFAULT_MEMBERS)])
        # The linear model is the first member, so it wins unless trees clearly beat it.
        if winner(usual[1:]).candidate.model not in _OF_TREES:
            return usual
        # Where small trees win, the columns act together, and larger trees may see more of that.
        return usual + scored([replace(start, model="boosting", settings=_LARGER_TREES)])
    family = FAMILIES.get(start.model)
    tuned = scored(
        replace(start, settings=values) for values in (family.tuning if family else [{}])
    )
    leader = winner(tuned).candidate
    return tuned + scored(replace(leader, weight=weight) for weight in _fraud_weights(settings)[1:])


@dataclass(frozen=True)
class FraudChoice:
    """What one round chose. `dropped` has the finding for each column that is not stable."""

    columns: tuple[int, ...]
    dropped: dict[int, Finding]
    candidate_scores: list[CandidateScore]
    winner: CandidateScore


def choose(
    fits: FitCache,
    round_: Round,
    kept: Sequence[str],
    settings: TrainSettings,
    linking: Linking | None = None,
) -> FraudChoice:
    """Choose the columns and the candidate, from the labels of the inner splits and no others."""
    start, splits = _first_candidate(settings), round_.inner
    kept = [*kept, *check_columns(start, fits.sample.features.inputs)]
    everything = range(len(fits.sample.features.inputs))
    idle = idle_inputs(fits, np.union1d(splits[-1].fit, splits[-1].judge), linking)
    usable = tuple(column for column in everything if column not in idle)

    def without(dropped: dict[int, Finding]) -> FraudChoice:
        columns = tuple(column for column in usable if column not in dropped)
        if settings.select is not None:
            columns = _searched(fits, settings, splits, kept, excluded=(*idle, *dropped))
        first = start
        if round_.forward and settings.model is None:
            first = replace(start, half_life=_half_life(fits, columns, splits))
        candidate_scores = _candidate_scores(fits, first, columns, splits, settings)
        return FraudChoice(columns, dropped, candidate_scores, winner(candidate_scores))

    unstable = unstable_columns(fits, usable, splits, kept) if round_.forward else {}
    if _better_kept(fits, start, usable, unstable, splits):
        return without({})
    choice = without(unstable)
    # Trees can find a lasting use for columns that failed a linear test.
    leader = min(choice.candidate_scores, key=lambda each: each.log_loss).candidate
    if leader.model in _OF_TREES and _better_kept(fits, leader, usable, unstable, splits):
        return without({})
    return choice
