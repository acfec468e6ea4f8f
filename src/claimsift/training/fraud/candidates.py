"""Candidates fitted on the inner splits, and compared by their calibrated log loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.folds import Split
from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.variance import mean_variance
from claimsift.models.family import Candidate
from claimsift.models.fitting import gives_log_odds, member_weights
from claimsift.training.fraud.calibration import HeldOutScores, best_slope
from claimsift.training.fraud.fit_cache import FitCache, scores_of

_TIE_BREAKER, _TIE_WEIGHT = Candidate("logistic"), 1e-3


def weighted_members(candidate: Candidate) -> dict[Candidate, float]:
    """The fits whose weighted sum is the candidate's score in a stored model.

    Trees, neighbours and a linear SVM tie many claims, so a trace of a smooth score parts them.
    """
    weights = member_weights(candidate)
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

    def beats(self, other: "CandidateScore", standard_errors: float) -> bool:
        saved = other.losses - self.losses
        error = np.sqrt(mean_variance(saved, self.weight))
        return bool(np.average(saved, weights=self.weight) > standard_errors * error)


def _score(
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


def compare(
    fits: FitCache, candidates: Sequence[Candidate], columns: Sequence[int], splits: Sequence[Split]
) -> list[CandidateScore]:
    """Fit each candidate on each split, and judge it on the claims that the split holds out."""
    scores = scores_for(fits, candidates, columns, [split.fit for split in splits])
    return [_score(fits, *pair, splits) for pair in zip(candidates, scores, strict=True)]


def winner(scores: Sequence[CandidateScore], standard_errors: float = 1.5) -> CandidateScore:
    """The first candidate, unless another beats it by this many standard errors."""
    better = [scored for scored in scores[1:] if scored.beats(scores[0], standard_errors)]
    return min(better, key=lambda scored: scored.log_loss, default=scores[0])
