"""The whole procedure of training, in steps that the backtest and the final model share."""

from dataclasses import dataclass

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.splits.rounds import Round, Schedule, shuffled_splits
from claimsift.training.choosing import Choice, choose, scores_for
from claimsift.training.cutoff import Reference, recency
from claimsift.training.fit_cache import FitCache
from claimsift.training.settings import Budget, TrainSettings

# Past this gap in AUC, scores on training claims are no guide to scores on new ones.
_MEMORISES = 0.08


@dataclass(frozen=True)
class Procedure:
    """Training's steps, shared by the backtest and the final fit.

    `amount` follows the rows of `claims`. `last_period` is the number of claims in the last period.
    """

    fits: FitCache
    claims: LabelledClaims
    amount: np.ndarray | None
    schedule: Schedule
    settings: TrainSettings
    budget: Budget
    kept: tuple[str, ...]
    last_period: float

    def choose(self, round_: Round) -> Choice:
        forward = self.schedule.blocks is not None
        return choose(self.fits, round_.inner, forward, self.kept, self.settings)

    def scores(self, choice: Choice, *training_rows: np.ndarray) -> list[np.ndarray]:
        return scores_for(self.fits, [choice.winner.candidate], choice.columns, training_rows)[0]

    def amounts(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.amount is None else self.amount[rows]

    def reference(self, choice: Choice, rows: np.ndarray, score: np.ndarray) -> Reference:
        """The claims at `rows`, recent ones counting most, scored as new claims would be.

        `score` is for every claim, from the fit on `rows`.
        """
        if choice.winner.training_auc - choice.winner.auc > _MEMORISES:
            splits = shuffled_splits(self.claims, rows, 4, self.fits.seed)
            score = score.copy()
            refits = self.scores(choice, *(split.fit for split in splits))
            for split, unseen in zip(splits, refits, strict=True):
                score[split.judge] = unseen[split.judge]
        outcome, weight = self.claims.sample.fraud[rows] * 1.0, self.claims.sample.weight[rows]
        if self.claims.time is not None and self.schedule.blocks is not None:
            weight = weight * recency(self.claims.time[rows], outcome, weight, self.last_period)
        return Reference(score[rows], outcome, weight, self.amounts(rows))
