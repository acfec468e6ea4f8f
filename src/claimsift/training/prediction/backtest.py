"""Choosing a candidate, and testing that whole procedure on claims that took no part in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from claimsift.evaluation.folds import Split
from claimsift.models.methods.registry import AVERAGE, BASELINE, METHODS
from claimsift.monitoring.prediction_figures import Judged, beats, joined
from claimsift.scoring.model_file.prediction_artifact import PredictionTarget
from claimsift.training.prediction.calibration import Unseen, calibrated
from claimsift.training.prediction.claims import SettledClaims
from claimsift.training.prediction.fitting import Fitter, MethodCandidate, members_of

NAIVE = MethodCandidate(BASELINE)

Block = dict[MethodCandidate, Unseen]


def candidates_for(kind: PredictionTarget, model: str | None) -> list[MethodCandidate]:
    """Those to choose from, the usual one first. Without a `model`, the baseline is one."""
    if model is None:
        return [MethodCandidate(AVERAGE), *members_of(MethodCandidate(AVERAGE), kind), NAIVE]
    if model in (AVERAGE, BASELINE):
        return [MethodCandidate(model)]
    tuning = METHODS[kind.task][model].tuning
    return [MethodCandidate(model, setting if len(tuning) > 1 else 0) for setting in tuning]


def score_block(
    candidates: Sequence[MethodCandidate], seed: int, claims: SettledClaims, split: Split
) -> Block:
    """Fit each candidate and the baseline on a split's earlier claims, and score the later."""
    fitter, later = Fitter(claims.take(split.fit), seed), claims.take(split.judge)
    values, block = fitter.values_of(later), {}
    for candidate in dict.fromkeys([*candidates, NAIVE]):
        fit = fitter.fit(candidate)
        block[candidate] = Unseen(
            fit.scores(values),
            fit.link,
            fit.present,
            fit.inflation,
            fit.level,
            later.time,
            later.target,
        )
    return block


@dataclass(frozen=True)
class PredictionChoice:
    """The winner, with the scores to calibrate it on, and each candidate's mean loss."""

    winner: MethodCandidate
    unseen: list[Unseen]
    losses: dict[MethodCandidate, float]


def choose(
    blocks: Sequence[Block], candidates: Sequence[MethodCandidate], kind: PredictionTarget
) -> PredictionChoice:
    """The usual candidate, unless another clearly beats it. It must clearly beat the baseline."""
    unseen = {candidate: [block[candidate] for block in blocks] for candidate in candidates}
    judged = {
        candidate: joined([calibrated(each, scored, kind) for each in scored])
        for candidate, scored in unseen.items()
    }
    losses = {candidate: float(found.loss.mean()) for candidate, found in judged.items()}
    usual = candidates[0]
    better = [each for each in candidates if each != NAIVE and beats(judged[each], judged[usual])]
    winner = min(better, key=losses.__getitem__, default=usual)
    if NAIVE in judged and not beats(judged[winner], judged[NAIVE]):
        winner = NAIVE
    return PredictionChoice(winner, unseen[winner], losses)


@dataclass(frozen=True)
class PredictionRound:
    """A block of claims, as predicted by the earlier blocks' winner and by the baseline."""

    winner: MethodCandidate
    model: Judged
    baseline: Judged


def backtest(
    blocks: Sequence[Block], candidates: Sequence[MethodCandidate], kind: PredictionTarget
) -> list[PredictionRound]:
    rounds = []
    for place, block in enumerate(blocks[1:], 1):
        choice, naive = (choose(blocks[:place], among, kind) for among in (candidates, [NAIVE]))
        model, baseline = (calibrated(block[c.winner], c.unseen, kind) for c in (choice, naive))
        rounds.append(PredictionRound(choice.winner, model, baseline))
    return rounds
