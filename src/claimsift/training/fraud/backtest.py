"""The backtest of a fraud model: training is repeated on the past, and judged on later claims.

Each round makes all its own choices (columns, candidate, calibration and cutoff) on its history,
and then scores claims that none of those choices saw.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.sample import Sample
from claimsift.evaluation.folds import stratified_parts
from claimsift.evaluation.probability import loss_explained
from claimsift.evaluation.ranking import percentile_rank
from claimsift.parallel.runner import open_runner
from claimsift.training.fraud.baseline import lookup_table
from claimsift.training.fraud.cutoff import referred_share, set_policy
from claimsift.training.fraud.round_trainer import RoundTrainer
from claimsift.training.fraud.text_inputs import has_text, with_round_texts
from claimsift.training.rounds import Round, Schedule, as_known_then


@dataclass(frozen=True)
class Backtest:
    """The claims that the rounds held out and scored. Every array has one entry for each.

    Rounds have different models, so scores are compared as percentile ranks within a round.

    Attributes:
        rows: The claim's position among the labelled claims.
        stretch: The number of the stretch of time that it was judged in.
        fraud, weight, amount: Its outcome, how many claims it stands for, and its amount or NaN.
        log_odds: Its calibrated log-odds of fraud.
        risk: The rank of its probability of fraud.
        priority: The rank by which it is referred: that of its expected saving, if it has one.
        baseline: Its rank by the lookup table that the model is compared with.
        halved: Its rank by a fit on half of the round's history.
        history: The number of claims that its round trained on.
        refer: Whether the round's own cutoff referred it.
        planned: The share of claims that this cutoff was meant to refer.
        training_loss: The round's log loss on its own history, as a share of the loss of giving
            every claim the average.
        without_text: `risk` from a fit with no input from a text.
        without_either: `risk` from a fit with no input from a text or from a link's history.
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
        """Return the claims that a mask or an array of positions selects."""
        return Backtest(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def stretches(self) -> list["Backtest"]:
        """The backtest split by stretch of time, the earliest first."""
        return [self.take(self.stretch == stretch) for stretch in np.unique(self.stretch)]

    @property
    def fraud_rate(self) -> float:
        """The weighted share of frauds among the claims."""
        return float(np.average(self.fraud, weights=self.weight))


def _run_round(trainer: RoundTrainer, round_: Round, current: Sample) -> Backtest:
    """Train on the outcomes that the trainer knows, and score the round's held-out claims.

    `current` has the outcomes as they are known now, by which those claims are judged.
    """
    sample, rows = trainer.claims.sample, round_.judge
    choice = trainer.choose(round_)
    half_history = round_.history[
        stratified_parts(sample.fraud[round_.history], 2, trainer.fits.seed) == 0
    ]
    half_score, score = trainer.scores(choice, half_history, round_.history)
    reference = trainer.weighted_by_recency(trainer.reference(choice, round_.history, score))
    policy = set_policy(reference, choice.winner.slope, trainer.budget)

    weight, amount = current.weight[rows], trainer.amounts(rows)
    decided = policy.decide(score[rows], amount)
    training_log_odds = policy.decide(score[round_.history]).score
    baseline = lookup_table(sample, choice.columns, round_.history)[0][rows]
    if policy.money is not None:
        baseline = policy.money.saving(baseline, amount)
    loss = 1 - loss_explained(
        training_log_odds, sample.fraud[round_.history], sample.weight[round_.history]
    )

    def risk_without(*origins: str) -> np.ndarray:
        """Rank the held-out claims by a fit without the numeric inputs of these origins."""
        inputs = sample.features.inputs
        columns = tuple(
            column
            for column in choice.columns
            if inputs[column].is_category or inputs[column].origin not in origins
        )
        if not columns:
            return np.full(len(rows), 0.5)
        (reduced_score,) = trainer.scores(replace(choice, columns=columns), round_.history)
        return percentile_rank(policy.decide(reduced_score[rows]).score, weight)

    return Backtest(
        rows=rows,
        stretch=np.full(len(rows), round_.stretch),
        fraud=current.fraud[rows],
        weight=weight,
        amount=np.full(len(rows), np.nan) if amount is None else amount,
        log_odds=decided.score,
        risk=percentile_rank(decided.score, weight),
        priority=percentile_rank(decided.priority, weight),
        baseline=percentile_rank(baseline, weight),
        halved=percentile_rank(half_score[rows], weight),
        history=np.full(len(rows), len(round_.history)),
        refer=decided.refer,
        planned=np.full(len(rows), referred_share(policy, reference)),
        training_loss=np.full(len(rows), loss),
        without_text=risk_without("text"),
        without_either=risk_without("text", "link"),
    )


def rounds_as_known(
    claims: LabelledClaims, schedule: Schedule, seed: int
) -> list[tuple[LabelledClaims, Round]]:
    """Return the rounds that can be run on just the outcomes that were known at their start.

    Each comes with the claims as they were known then. The list is empty if outcomes have no dates.
    """
    if not (claims.maturing and claims.maturing.timeline) or schedule.blocks is None:
        return []
    rounds = (as_known_then(claims, round_, seed) for round_ in schedule.backtest)
    return [pair for pair in rounds if pair is not None]


def run_backtest(
    trainer: RoundTrainer,
    rounds: Iterable[tuple[LabelledClaims, Round]],
    advance: Callable[[], None],
) -> Backtest:
    """Train in each round on the claims that come with it, and score those that it holds out.

    `advance` is called after each round.
    """
    results = []
    dataset, settings, current = trainer.prepared.dataset, trainer.settings, trainer.claims.sample
    for known, round_ in rounds:
        if known is trainer.claims and not has_text(known.sample.features):
            results.append(_run_round(trainer, round_, current))
        else:
            # This round has its own outcomes or text scores, so it shares no fit with another
            # round, and later claims need no score.
            needed = np.arange(max(round_.history.max(), round_.judge.max()) + 1)
            claims = with_round_texts(dataset, known.take(needed), round_.history, settings.seed)
            with open_runner(claims.sample, settings.jobs, settings.scheduler) as runner:
                results.append(_run_round(trainer.for_claims(claims, runner), round_, current))
        advance()
    names = [field.name for field in fields(Backtest)]
    return Backtest(*(np.concatenate([getattr(part, name) for part in results]) for name in names))
