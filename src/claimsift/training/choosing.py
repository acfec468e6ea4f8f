"""Every choice of one round: the columns, the candidate and its calibration slope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.features.links.linking import Linking
from claimsift.findings import Finding
from claimsift.measures.ranking import gains_curve
from claimsift.measures.variance import mean_variance
from claimsift.models.family import Candidate
from claimsift.models.fitting import averaged, gives_log_odds
from claimsift.models.registry import DEFAULT_MEMBERS, FAMILIES, check_columns, model_name
from claimsift.selection.search import Search, run_search, search_candidate
from claimsift.splits.folds import Split
from claimsift.training.calibration import HeldOutScores, best_slope
from claimsift.training.carry_forward import unstable_columns
from claimsift.training.fit_cache import FitCache, scores_of
from claimsift.training.idle_inputs import idle_inputs
from claimsift.training.settings import TrainSettings

# The first candidate stands unless another beats it by this many standard errors.
_CLEAR_WIN = 1.5
_TIE_BREAKER, _TIE_WEIGHT = Candidate("logistic"), 1e-3


def weighted_members(candidate: Candidate) -> dict[Candidate, float]:
    """The fits whose weighted sum is the candidate's score in a stored model.

    Trees, neighbours and a linear SVM tie many claims, so a trace of a smooth score parts them.
    """
    weights = averaged(candidate)
    if all(member.model != _TIE_BREAKER.model for member in weights):
        weights[_TIE_BREAKER] = _TIE_WEIGHT
    return weights


def scores_for(
    fits: FitCache,
    candidates: Sequence[Candidate],
    columns: Sequence[int],
    training_rows: Sequence[np.ndarray],
) -> list[list[np.ndarray]]:
    """For each candidate and each set of training rows, the score of every claim."""
    needed = list(
        dict.fromkeys(part for candidate in candidates for part in weighted_members(candidate))
    )
    tasks = [fits.task(part, columns, rows) for rows in reversed(training_rows) for part in needed]
    scores = np.array(fits.run(scores_of, tasks)).reshape(len(training_rows), len(needed), -1)[::-1]
    mixes = [
        [weighted_members(candidate).get(part, 0.0) for part in needed] for candidate in candidates
    ]
    return [list(np.einsum("p,fpc->fc", mix, scores)) for mix in mixes]


@dataclass(frozen=True)
class CandidateScore:
    """How a candidate did on the inner splits. `losses` has one entry for each judged claim."""

    candidate: Candidate
    slope: float
    losses: np.ndarray
    weight: np.ndarray
    auc: float
    average_precision: float
    training_auc: float

    @property
    def log_loss(self) -> float:
        return float(np.average(self.losses, weights=self.weight))

    def clearly_beats(self, other: "CandidateScore") -> bool:
        saved = other.losses - self.losses
        error = np.sqrt(mean_variance(saved, self.weight))
        return bool(np.average(saved, weights=self.weight) > _CLEAR_WIN * error)


def _score_candidate(
    fits: FitCache, candidate: Candidate, scores: Sequence[np.ndarray], splits: Sequence[Split]
) -> CandidateScore:
    def on(score: np.ndarray, rows: np.ndarray) -> HeldOutScores:
        return HeldOutScores(score[rows], fits.sample.fraud[rows], fits.sample.weight[rows])

    folds = [on(score, split.judge) for score, split in zip(scores, splits, strict=True)]
    slope = best_slope(folds, gives_log_odds(candidate))
    curves = [gains_curve(fold.score, fold.fraud, fold.weight) for fold in folds]
    seen = on(scores[-1], splits[-1].fit)
    return CandidateScore(
        candidate,
        slope,
        np.concatenate([fold.losses(slope) for fold in folds]),
        np.concatenate([fold.weight for fold in folds]),
        float(np.mean([curve.auc for curve in curves])),
        float(np.mean([curve.average_precision for curve in curves])),
        gains_curve(seen.score, seen.fraud, seen.weight).auc,
    )


def _winner(candidate_scores: Sequence[CandidateScore]) -> CandidateScore:
    better = [
        scored for scored in candidate_scores[1:] if scored.clearly_beats(candidate_scores[0])
    ]
    return min(better, key=lambda scored: scored.log_loss, default=candidate_scores[0])


def _compare(
    fits: FitCache, columns: Sequence[int], splits: Sequence[Split], settings: TrainSettings
) -> list[CandidateScore]:
    def compare(candidates: Sequence[Candidate]) -> list[CandidateScore]:
        candidates = list(dict.fromkeys(map(settings.applied_to, candidates)))
        scores = scores_for(fits, candidates, columns, [split.fit for split in splits])
        return [
            _score_candidate(fits, *pair, splits) for pair in zip(candidates, scores, strict=True)
        ]

    name = model_name(settings.model or "average")
    family = FAMILIES.get(name)
    weights = family.fraud_weights if family and settings.balance == "none" else (1.0,)
    first, *others = (settings.fraud_weight,) if settings.fraud_weight else weights
    start = Candidate(name, balance=settings.balance, weight=first)
    if settings.model is None:
        return compare([start, *(replace(start, model=member) for member in DEFAULT_MEMBERS)])
    tuned = compare(
        [replace(start, settings=values) for values in (family.tuning if family else [{}])]
    )
    leader = _winner(tuned).candidate
    return tuned + (
        compare([replace(leader, weight=weight) for weight in others]) if others else []
    )


@dataclass(frozen=True)
class Choice:
    """What one round chose. `dropped` has the finding for each column that is not stable."""

    columns: tuple[int, ...]
    dropped: dict[int, Finding]
    candidate_scores: list[CandidateScore]
    winner: CandidateScore


def choose(
    fits: FitCache,
    splits: Sequence[Split],
    time: np.ndarray | None,
    kept: Sequence[str],
    settings: TrainSettings,
    linking: Linking | None = None,
) -> Choice:
    """Choose the columns and the candidate, from the labels of `splits` and no others.

    `time` is given where the splits are forward.
    """
    fixed = settings.applied_to(Candidate(model_name(settings.model or "average")))
    kept = [*kept, *check_columns(fixed, fits.sample.features.inputs)]
    everything = range(len(fits.sample.features.inputs))
    idle = idle_inputs(fits, np.union1d(splits[-1].fit, splits[-1].judge), linking)
    columns = tuple(column for column in everything if column not in idle)
    dropped = {} if time is None else unstable_columns(fits, columns, splits, time, kept)
    columns = tuple(column for column in columns if column not in dropped)
    if settings.select is not None:
        candidate = search_candidate(settings.model, settings.balance, settings.fraud_weight, "auc")
        candidate = settings.applied_to(candidate)
        staying = tuple(c for c in columns if fits.sample.features.names[c] in kept)
        search = Search(settings.select, candidate, kept=staying, excluded=(*idle, *dropped))
        columns = run_search(search, fits.sample, splits, fits.seed, fits.runner).columns
    candidate_scores = _compare(fits, columns, splits, settings)
    return Choice(columns, dropped, candidate_scores, _winner(candidate_scores))
