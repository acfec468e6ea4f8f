"""The procedure, run on the past and judged on claims that none of its choices saw."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from claimsift.measures.probability import loss_explained
from claimsift.measures.ranking import percentile_rank
from claimsift.splits.folds import stratified_parts
from claimsift.splits.rounds import Round
from claimsift.training.baseline import lookup_table
from claimsift.training.cutoff import referred_share, set_policy
from claimsift.training.procedure import Procedure


@dataclass(frozen=True)
class Backtest:
    """One entry for each judged claim.

    Rounds have different models, so `risk`, `priority`, `baseline` and `halved` are standings from
    0 to 1 within a round. `halved` is from a fit on half of the round's `history` claims.
    `refer` follows the round's own cutoff, which was meant to refer the share
    `planned`. `training_loss` is the round's log loss on its own history, as a share of the loss
    of giving every claim the average.
    """

    rows: np.ndarray
    stretch: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    amount: np.ndarray
    log_odds: np.ndarray
    risk: np.ndarray
    priority: np.ndarray
    baseline: np.ndarray
    halved: np.ndarray
    history: np.ndarray
    refer: np.ndarray
    planned: np.ndarray
    training_loss: np.ndarray

    def take(self, chosen: np.ndarray) -> "Backtest":
        return Backtest(*(getattr(self, own.name)[chosen] for own in fields(self)))

    @property
    def stretches(self) -> list["Backtest"]:
        return [self.take(self.stretch == own) for own in np.unique(self.stretch)]

    @property
    def fraud_rate(self) -> float:
        return float(np.average(self.fraud, weights=self.weight))


def _judge(procedure: Procedure, own: Round) -> Backtest:
    sample, rows = procedure.claims.sample, own.judge
    choice = procedure.choose(own)
    half = own.history[stratified_parts(sample.fraud[own.history], 2, procedure.fits.seed) == 0]
    halved, score = procedure.scores(choice, half, own.history)
    reference = procedure.reference(choice, own.history, score)
    policy = set_policy(reference, choice.winner.slope, procedure.budget)

    weight, amount = sample.weight[rows], procedure.amounts(rows)
    decided = policy.decide(score[rows], amount)
    seen = policy.decide(score[own.history]).score
    rival = lookup_table(sample, choice.columns, own.history)[0][rows]
    if policy.money is not None:
        rival = policy.money.saving(rival, amount)
    loss = 1 - loss_explained(seen, sample.fraud[own.history], sample.weight[own.history])
    return Backtest(
        rows=rows,
        stretch=np.full(len(rows), own.stretch),
        fraud=sample.fraud[rows],
        weight=weight,
        amount=np.full(len(rows), np.nan) if amount is None else amount,
        log_odds=decided.score,
        risk=percentile_rank(decided.score, weight),
        priority=percentile_rank(decided.priority, weight),
        baseline=percentile_rank(rival, weight),
        halved=percentile_rank(halved[rows], weight),
        history=np.full(len(rows), len(own.history)),
        refer=decided.refer,
        planned=np.full(len(rows), referred_share(policy, reference)),
        training_loss=np.full(len(rows), loss),
    )


def run_backtest(procedure: Procedure, advance: Callable[[], None]) -> Backtest:
    parts = []
    for own in procedure.schedule.backtest:
        parts.append(_judge(procedure, own))
        advance()
    return Backtest(
        *(np.concatenate([getattr(part, own.name) for part in parts]) for own in fields(Backtest))
    )
