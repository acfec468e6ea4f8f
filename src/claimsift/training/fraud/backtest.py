"""The procedure, run on the past and judged on claims that none of its choices saw."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.sample import Sample
from claimsift.evaluation.folds import stratified_parts
from claimsift.evaluation.probability import loss_explained
from claimsift.evaluation.ranking import percentile_rank
from claimsift.training.fraud.baseline import lookup_table
from claimsift.training.fraud.cutoff import referred_share, set_policy
from claimsift.training.fraud.procedure import Procedure, open_procedure
from claimsift.training.fraud.text_inputs import has_text, with_round_texts
from claimsift.training.rounds import Round, Schedule, as_known_then


@dataclass(frozen=True)
class Backtest:
    """One entry for each judged claim.

    Rounds have different models, so `risk`, `priority`, `baseline` and `halved` are percentile
    ranks within a round. `halved` is from a fit on half of the round's `history` claims.
    `refer` follows the round's own cutoff, which was meant to refer the share
    `planned`. `training_loss` is the round's log loss on its own history, as a share of the loss
    of giving every claim the average. `without_text` is `risk` from a fit with no input from a
    text, and `without_either` from one with none from the history of a link either.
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
    without_text: np.ndarray
    without_either: np.ndarray

    def take(self, chosen: np.ndarray) -> "Backtest":
        return Backtest(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def stretches(self) -> list["Backtest"]:
        return [self.take(self.stretch == stretch) for stretch in np.unique(self.stretch)]

    @property
    def fraud_rate(self) -> float:
        return float(np.average(self.fraud, weights=self.weight))


def _judge(procedure: Procedure, round_: Round, today: Sample) -> Backtest:
    """Train on the procedure's outcomes, and judge by those that are known `today`."""
    sample, rows = procedure.claims.sample, round_.judge
    choice = procedure.choose(round_)
    half = round_.history[
        stratified_parts(sample.fraud[round_.history], 2, procedure.fits.seed) == 0
    ]
    halved, score = procedure.scores(choice, half, round_.history)
    reference = procedure.recent(procedure.reference(choice, round_.history, score))
    policy = set_policy(reference, choice.winner.slope, procedure.budget)

    weight, amount = today.weight[rows], procedure.amounts(rows)
    decided = policy.decide(score[rows], amount)
    seen = policy.decide(score[round_.history]).score
    baseline = lookup_table(sample, choice.columns, round_.history)[0][rows]
    if policy.money is not None:
        baseline = policy.money.saving(baseline, amount)
    loss = 1 - loss_explained(seen, sample.fraud[round_.history], sample.weight[round_.history])

    def risk_without(*origins: str) -> np.ndarray:
        inputs = sample.features.inputs
        left = tuple(
            column
            for column in choice.columns
            if inputs[column].is_category or inputs[column].origin not in origins
        )
        if not left:
            return np.full(len(rows), 0.5)
        (unaided,) = procedure.scores(replace(choice, columns=left), round_.history)
        return percentile_rank(policy.decide(unaided[rows]).score, weight)

    return Backtest(
        rows=rows,
        stretch=np.full(len(rows), round_.stretch),
        fraud=today.fraud[rows],
        weight=weight,
        amount=np.full(len(rows), np.nan) if amount is None else amount,
        log_odds=decided.score,
        risk=percentile_rank(decided.score, weight),
        priority=percentile_rank(decided.priority, weight),
        baseline=percentile_rank(baseline, weight),
        halved=percentile_rank(halved[rows], weight),
        history=np.full(len(rows), len(round_.history)),
        refer=decided.refer,
        planned=np.full(len(rows), referred_share(policy, reference)),
        training_loss=np.full(len(rows), loss),
        without_text=risk_without("text"),
        without_either=risk_without("text", "link"),
    )


def rounds_as_known(
    claims: LabelledClaims, schedule: Schedule, seed: int
) -> Iterator[tuple[LabelledClaims, Round]]:
    """Where outcomes have dates, the rounds that can be run on those known at their start."""
    if claims.maturing and claims.maturing.timeline and schedule.blocks is not None:
        yield from filter(
            None, (as_known_then(claims, round_, seed) for round_ in schedule.backtest)
        )


def run_backtest(
    procedure: Procedure,
    rounds: Iterable[tuple[LabelledClaims, Round]],
    advance: Callable[[], None],
) -> Backtest:
    """Train in each round on the claims that come with it, and score those that it holds out."""
    parts = []
    dataset, seed = procedure.prepared.dataset, procedure.settings.seed
    for known, round_ in rounds:
        claims = known
        if known is not procedure.claims or has_text(known.sample.features):
            # This round shares no fit with another, so later claims need no score.
            needed = np.arange(max(round_.history.max(), round_.judge.max()) + 1)
            claims = with_round_texts(dataset, known.take(needed), round_.history, seed)
        with ExitStack() as stack:
            then = procedure
            if claims is not procedure.claims:
                opened = open_procedure(
                    procedure.prepared, claims, procedure.settings, procedure.budget
                )
                then = stack.enter_context(opened)
            parts.append(_judge(then, round_, procedure.claims.sample))
        advance()
    return Backtest(
        *(
            np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(Backtest)
        )
    )
