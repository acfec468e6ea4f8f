"""Run the backtest of a fraud model: training is repeated on the past, and judged on later claims.

Each round makes all its own choices (columns, candidate, calibration and cutoff) on its history,
and then scores claims that none of those choices saw.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.evaluation.folds import stratified_parts
from claimsift.evaluation.probability import relative_loss
from claimsift.evaluation.ranking import percentile_rank
from claimsift.training.fraud.backtest import Backtest
from claimsift.training.fraud.baseline import lookup_table
from claimsift.training.fraud.choosing import FraudChoice
from claimsift.training.fraud.cutoff import referred_share
from claimsift.training.fraud.partial.population import Population
from claimsift.training.fraud.round_model import RoundModel, corrected_model
from claimsift.training.fraud.round_trainer import RoundTrainer
from claimsift.training.fraud.text_inputs import has_text, with_round_texts
from claimsift.training.rounds import Round, Schedule, as_known_then


def _judge(model: RoundModel, choice: FraudChoice) -> Backtest:
    """Fit the round's choice on its history, set a cutoff, and score its held-out claims."""
    trainer, round_, sample = model.trainer, model.round_, model.known
    rows = round_.judge
    half_history = round_.history[
        stratified_parts(sample.fraud[round_.history], 2, trainer.fits.seed) == 0
    ]
    half_score, score = model.scores(choice, half_history, round_.history)
    policy, reference = model.policy(choice, score)

    judged_claims = model.judged_claims(choice)
    weight, amount = judged_claims["weight"], trainer.amounts(rows)
    decided = policy.decide(score[rows], amount)
    baseline = lookup_table(sample, choice.columns, round_.history)[0][rows]
    if policy.money is not None:
        baseline = policy.money.saving(baseline, amount)
    loss = relative_loss(
        policy.decide(score[round_.history]).score,
        sample.fraud[round_.history],
        sample.weight[round_.history],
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
        (reduced_score,) = model.scores(replace(choice, columns=columns), round_.history)
        return percentile_rank(policy.decide(reduced_score[rows]).score, weight)

    return Backtest(
        rows=rows,
        stretch=np.full(len(rows), round_.stretch),
        fraud=model.current.fraud[rows],
        amount=np.full(len(rows), np.nan) if amount is None else amount,
        log_odds=decided.score,
        risk=percentile_rank(decided.score, weight),
        priority=percentile_rank(decided.priority, weight),
        baseline=percentile_rank(baseline, weight),
        halved=percentile_rank(half_score[rows], weight),
        history=np.full(len(rows), model.learned_from),
        refer=decided.refer,
        planned=np.full(len(rows), referred_share(policy, reference)),
        training_loss=np.full(len(rows), loss),
        without_text=risk_without("text"),
        without_either=risk_without("text", "link"),
        **judged_claims,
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


def _run_round(trainer: RoundTrainer, round_: Round, current: LabelledClaims) -> Backtest:
    """Make a round's choices, and judge them by the `current` outcomes of its held-out claims."""
    return _judge(RoundModel(trainer, round_, current.sample), trainer.choose(round_))


def _run_corrected_round(
    trainer: RoundTrainer, round_: Round, known: LabelledClaims, population: Population
) -> Backtest:
    """Make a round's choices on the `known` outcomes, and judge it on unchecked claims too."""
    with corrected_model(trainer, round_, known, population) as model:
        return _judge(model, model.corrector.trainer.choose(round_))


def run_backtest(
    trainer: RoundTrainer,
    rounds: Iterable[tuple[LabelledClaims, Round]],
    population: Population | None,
    advance: Callable[[], None],
) -> Backtest:
    """Train in each round on the claims that come with it, and score those that it holds out.

    There is a `population` if only some claims were checked. The backtest's rows are then positions
    in it. `advance` is called after each round.
    """
    results = []
    dataset, settings, current = trainer.prepared.dataset, trainer.settings, trainer.claims
    for known, round_ in rounds:
        if population is not None:
            results.append(_run_corrected_round(trainer, round_, known, population))
        elif known is current and not has_text(known.sample.features):
            results.append(_run_round(trainer, round_, current))
        else:
            # This round has its own outcomes or text scores, so it shares no fit with another
            # round, and later claims need no score.
            needed = np.arange(max(round_.history.max(), round_.judge.max()) + 1)
            claims = with_round_texts(dataset, known.take(needed), round_.history, settings.seed)
            with trainer.for_claims(claims) as round_trainer:
                results.append(_run_round(round_trainer, round_, current))
        advance()
    names = [field.name for field in fields(Backtest)]
    return Backtest(*(np.concatenate([getattr(part, name) for part in results]) for name in names))
