"""Every choice of one round: the columns, the candidate and its calibration slope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.findings import Finding
from claimsift.measures.ranking import gains_curve
from claimsift.models.family import Candidate
from claimsift.models.fitting import averaged, gives_log_odds
from claimsift.models.registry import DEFAULT_MEMBERS, FAMILIES, model_name
from claimsift.selection.search import Search, run_search, search_candidate
from claimsift.splits.folds import Split
from claimsift.training.calibration import Judged, best_slope
from claimsift.training.carry_forward import unstable_columns
from claimsift.training.fit_cache import FitCache, scores_of
from claimsift.training.settings import TrainSettings

# The first candidate stands unless another beats it by this many standard errors.
_CLEAR_WIN = 1.5
_TIE_BREAKER, _TIE_WEIGHT = Candidate("logistic"), 1e-3


def ingredients(candidate: Candidate) -> dict[Candidate, float]:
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
    needed = list(dict.fromkeys(part for own in candidates for part in ingredients(own)))
    tasks = [fits.task(part, columns, rows) for rows in reversed(training_rows) for part in needed]
    scores = np.array(fits.run(scores_of, tasks)).reshape(len(training_rows), len(needed), -1)[::-1]
    mixes = [[ingredients(own).get(part, 0.0) for part in needed] for own in candidates]
    return [list(np.einsum("p,fpc->fc", mix, scores)) for mix in mixes]


@dataclass(frozen=True)
class Contender:
    """A candidate's showing on the inner splits. `losses` has one entry for each judged claim."""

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

    def clearly_beats(self, other: "Contender") -> bool:
        shares, saved = self.weight / self.weight.sum(), other.losses - self.losses
        mean = shares @ saved
        return bool(mean > _CLEAR_WIN * np.sqrt(shares**2 @ (saved - mean) ** 2))


def _contender(
    fits: FitCache, candidate: Candidate, scores: Sequence[np.ndarray], splits: Sequence[Split]
) -> Contender:
    def on(score: np.ndarray, rows: np.ndarray) -> Judged:
        return Judged(score[rows], fits.sample.fraud[rows], fits.sample.weight[rows])

    folds = [on(score, split.judge) for score, split in zip(scores, splits, strict=True)]
    slope = best_slope(folds, gives_log_odds(candidate))
    sweeps = [gains_curve(fold.score, fold.fraud, fold.weight) for fold in folds]
    seen = on(scores[-1], splits[-1].fit)
    return Contender(
        candidate,
        slope,
        np.concatenate([fold.losses(slope) for fold in folds]),
        np.concatenate([fold.weight for fold in folds]),
        float(np.mean([own.auc for own in sweeps])),
        float(np.mean([own.average_precision for own in sweeps])),
        gains_curve(seen.score, seen.fraud, seen.weight).auc,
    )


def _winner(contenders: Sequence[Contender]) -> Contender:
    better = [own for own in contenders[1:] if own.clearly_beats(contenders[0])]
    return min(better, key=lambda own: own.log_loss, default=contenders[0])


def _compare(
    fits: FitCache, columns: Sequence[int], splits: Sequence[Split], settings: TrainSettings
) -> list[Contender]:
    def contest(candidates: Sequence[Candidate]) -> list[Contender]:
        scores = scores_for(fits, candidates, columns, [split.fit for split in splits])
        return [_contender(fits, *pair, splits) for pair in zip(candidates, scores, strict=True)]

    name = model_name(settings.model or "average")
    family = FAMILIES.get(name)
    weights = family.fraud_weights if family and settings.balance == "none" else (1.0,)
    first, *others = (settings.fraud_weight,) if settings.fraud_weight else weights
    start = Candidate(name, balance=settings.balance, weight=first)
    if settings.model is None:
        return contest([start, *(replace(start, model=own) for own in DEFAULT_MEMBERS)])
    tuned = contest([replace(start, settings=own) for own in (family.tuning if family else [{}])])
    leader = _winner(tuned).candidate
    return tuned + (contest([replace(leader, weight=own) for own in others]) if others else [])


@dataclass(frozen=True)
class Choice:
    columns: tuple[int, ...]
    dropped: dict[int, Finding]
    contenders: list[Contender]
    winner: Contender


def choose(
    fits: FitCache,
    splits: Sequence[Split],
    forward: bool,
    kept: Sequence[str],
    settings: TrainSettings,
) -> Choice:
    """Sees the labels of `splits` and no others."""
    everything = range(len(fits.sample.features.inputs))
    dropped = unstable_columns(fits, everything, splits, kept) if forward else {}
    columns = tuple(column for column in everything if column not in dropped)
    if settings.select is not None:
        candidate = search_candidate(settings.model, settings.balance, settings.fraud_weight, "auc")
        staying = tuple(c for c in columns if fits.sample.features.names[c] in kept)
        search = Search(settings.select, candidate, kept=staying, excluded=tuple(dropped))
        columns = run_search(search, fits.sample, splits, fits.seed, fits.runner).columns
    contenders = _compare(fits, columns, splits, settings)
    return Choice(columns, dropped, contenders, _winner(contenders))
