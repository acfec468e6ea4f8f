"""The whole procedure of training, in steps that the backtest and the final model share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.prepare import PreparedDataset
from claimsift.parallel.runner import open_runner
from claimsift.reading.columns.periods import time_values
from claimsift.training.fraud.candidates import scores_for
from claimsift.training.fraud.choosing import FraudChoice, choose
from claimsift.training.fraud.cutoff import Reference
from claimsift.training.fraud.fit_cache import FitCache
from claimsift.training.rounds import Round, shuffled_splits
from claimsift.training.settings import Budget, TrainSettings

# Past this gap in AUC, scores on training claims are no guide to scores on new ones.
_MEMORISES = 0.08


@dataclass(frozen=True)
class Procedure:
    """Training's steps, shared by the backtest and the final fit.

    `fits` is for the sample of `claims`, which may be fewer than `prepared` holds.
    """

    prepared: PreparedDataset
    claims: LabelledClaims
    settings: TrainSettings
    budget: Budget
    fits: FitCache

    def choose(self, round_: Round) -> FraudChoice:
        dataset = self.prepared.dataset
        return choose(self.fits, round_, dataset.kept, self.settings, dataset.linking)

    def scores(self, choice: FraudChoice, *training_rows: np.ndarray) -> list[np.ndarray]:
        return scores_for(self.fits, [choice.winner.candidate], choice.columns, training_rows)[0]

    def amounts(self, rows: np.ndarray) -> np.ndarray | None:
        amount = self.prepared.dataset.amount
        return None if amount is None else amount[self.claims.rows[rows]]

    def reference(self, choice: FraudChoice, rows: np.ndarray, score: np.ndarray) -> Reference:
        """The claims at `rows`, scored as new claims would be.

        `score` is for every claim, from the fit on `rows`.
        """
        if choice.winner.training_auc - choice.winner.auc > _MEMORISES:
            splits = shuffled_splits(self.claims, rows, 4, self.fits.seed)
            score = score.copy()
            refits = self.scores(choice, *(split.fit for split in splits))
            for split, unseen in zip(splits, refits, strict=True):
                score[split.judge] = unseen[split.judge]
        claims = self.claims
        return Reference(
            rows=claims.rows[rows],
            score=score[rows],
            top_score=score[rows],
            fraud=claims.sample.fraud[rows],
            weight=claims.sample.weight[rows],
            claims=claims.represented[rows],
            amount=self.amounts(rows),
        )

    def recent(self, reference: Reference) -> Reference:
        """The reference with recent claims counting most, where claims have a time."""
        time = self.prepared.dataset.time
        if time is None or time.missing[reference.rows].all():
            return reference
        return reference.with_recency(
            time_values(time)[reference.rows], self.prepared.last_period_claims
        )


@contextmanager
def open_procedure(
    prepared: PreparedDataset, claims: LabelledClaims, settings: TrainSettings, budget: Budget
) -> Iterator[Procedure]:
    with open_runner(claims.sample, settings.jobs, settings.scheduler) as runner:
        yield Procedure(
            prepared, claims, settings, budget, FitCache(claims.sample, runner, settings.seed)
        )
