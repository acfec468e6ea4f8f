"""From claims to a model and its forecast."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.periods import time_label
from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.loading import Dataset
from claimsift.dataset.prepare import prepare
from claimsift.dataset.sample import Sample, weights_at_rate
from claimsift.errors import InputError
from claimsift.features.inputs import Features
from claimsift.findings import Finding
from claimsift.io.reader import Source
from claimsift.models.family import Candidate
from claimsift.models.fitting import Fitted, blend, fit_candidate
from claimsift.parallel.runner import open_runner
from claimsift.progress import stage
from claimsift.splits.rounds import schedule_for
from claimsift.training import evidence, verdicts
from claimsift.training.assembly import assemble, with_summary
from claimsift.training.backtest import Backtest, run_backtest
from claimsift.training.baseline import lookup_table
from claimsift.training.choosing import Choice, weighted_members
from claimsift.training.cutoff import Reference, referred_share, set_policy
from claimsift.training.fairness import backtest_fairness
from claimsift.training.fit_cache import FitCache
from claimsift.training.forecast import forecast_from, rate_change
from claimsift.training.one_class import is_one_class, train_one_class
from claimsift.training.procedure import Procedure
from claimsift.training.settings import TrainSettings, budget_for
from claimsift.wording import setting

# Choices and the backtest use a weighted sample of this many claims; the refit uses all.
_CLAIMS_FOR_CHOOSING = 120_000


def _fit(seed: int, sample: Sample, candidate: Candidate) -> Fitted:
    return fit_candidate(candidate, sample, seed)


def _refit(sample: Sample, choice: Choice, settings: TrainSettings) -> Fitted:
    parts = weighted_members(choice.winner.candidate)
    with open_runner(sample.keep(choice.columns), settings.jobs) as runner:
        fits = list(runner.map(partial(_fit, settings.seed), parts))
    return blend(fits, list(parts.values()))


def _with_unlabelled(
    reference: Reference, dataset: Dataset, features: Features, fit: Fitted, claims: LabelledClaims
) -> Reference:
    """Capacity is a share of all claims, also of those that no labelled claim stands for."""
    rows = np.flatnonzero(np.isnan(dataset.outcome))
    unrepresented = len(dataset) - claims.sample.weight.sum()
    if unrepresented < 0.02 * len(dataset) or not rows.size:
        return reference
    weight = reference.weight.sum() * unrepresented / claims.sample.weight.sum() / len(rows)
    amount = reference.amount
    if amount is not None and dataset.roles.amount:
        amount = np.r_[amount, dataset.columns[dataset.roles.amount].values[rows]]
    return Reference(
        np.r_[reference.score, fit.score(features.take(rows))],
        np.r_[reference.outcome, dataset.outcome[rows]],
        np.r_[reference.weight, np.full(len(rows), weight)],
        amount,
    )


def _findings(procedure: Procedure, dataset: Dataset, choice: Choice, fit: Fitted) -> list[Finding]:
    findings = list(choice.dropped.values())
    if dataset.roles.time and procedure.schedule.blocks is None:
        findings.append(verdicts.one_period(dataset.roles.time))
    if not fit.converged:
        findings.append(verdicts.not_converged(choice.winner.candidate.name))
    return findings


def _results(
    procedure: Procedure, dataset: Dataset, choice: Choice, test: Backtest, fit: Fitted
) -> dict[str, Any]:
    def label(rows: np.ndarray) -> str:
        if dataset.time is None or procedure.schedule.blocks is None:
            return "shuffled claims"
        return time_label(dataset.time, procedure.claims.rows[rows])

    history = procedure.schedule.final.history
    return {
        "validation": procedure.schedule.validation,
        "model": choice.winner.candidate.model,
        "history": label(history) if procedure.schedule.blocks is not None else None,
        "backtest": evidence.backtest_results(test, label),
        "candidates": evidence.candidate_results(choice),
        "baseline_columns": lookup_table(procedure.claims.sample, choice.columns, history)[1],
        "details": {key: v for part in fit.parts for key, v in part.learned.describe().items()},
    }


def train_model(source: Source, settings: TrainSettings) -> ModelArtifact:
    """Backtest the training procedure, run it on all claims, and forecast the next period."""
    if is_one_class(settings):
        return train_one_class(source, settings)
    if settings.target is None:
        raise InputError(
            "train needs to know which column says whether a claim was fraud.",
            "pass "
            + setting("target", "COL")
            + ". With no labels yet, pass "
            + setting("model", "profile-one-class")
            + ".",
        )
    prepared = prepare(source, settings, settings.true_rate)
    dataset, features, amount = prepared.dataset, prepared.features, prepared.amount
    everything, periods, last_period = (
        prepared.labelled,
        prepared.periods,
        prepared.last_period_claims,
    )
    claims = everything.thinned(_CLAIMS_FOR_CHOOSING, settings.seed)
    schedule = schedule_for(claims, settings.seed)
    budget = budget_for(settings, amount, last_period)

    with (
        open_runner(claims.sample, settings.jobs, settings.scheduler) as runner,
        stage("Backtesting and training", len(schedule.backtest) + 2) as advance,
    ):
        procedure = Procedure(
            FitCache(claims.sample, runner, settings.seed),
            claims,
            None if amount is None else amount[claims.rows],
            schedule,
            settings,
            budget,
            dataset.kept,
            last_period,
        )
        test = run_backtest(procedure, advance)
        choice = procedure.choose(schedule.final)
        advance()
        fit, features = _refit(everything.sample, choice, settings), features.keep(choice.columns)
        score = fit.score(claims.sample.features.keep(choice.columns))
        reference = procedure.reference(choice, schedule.final.history, score)
        reference = _with_unlabelled(reference, dataset, features, fit, claims)
        policy = set_policy(reference, choice.winner.slope, budget)
        share = referred_share(policy, reference)

        # The forecast is for today's fraud rate, which the probabilities also assume.
        today = replace(test, weight=weights_at_rate(test.fraud, test.weight, reference.fraud_rate))
        change = rate_change(claims.sample.fraud, claims.sample.weight, schedule.blocks)
        forecast = forecast_from(today, share, len(claims.rows), budget, change)
        unseen = policy.decide(reference.score).score, reference.weight
        model = assemble(dataset, features, fit, policy, share, forecast, settings, unseen)

    findings = _findings(procedure, dataset, choice, fit)
    findings += [*verdicts.backtest_findings(test), *verdicts.cutoff_findings(policy, share)]
    fairness, gaps = backtest_fairness(model, dataset, features, claims.rows[test.rows], test)
    findings += gaps
    results = _results(procedure, dataset, choice, test, fit) | {
        "fairness": fairness,
        "period": periods.unit if periods and not settings.period_claims else "period",
        "fraud_rate": reference.fraud_rate,
        "comparison": evidence.comparison(today, share, budget.period_claims, budget.money),
        "curves": evidence.curves(today, budget.period_claims, budget.money),
    }
    dropped = {finding.column: LeftOut(finding.code) for finding in choice.dropped.values()}
    unused = (name for name in dataset.usable if name not in features.names)
    reasons = {
        name: dropped.get(name, LeftOut("not-selected", settings.select or "")) for name in unused
    }
    dataset = replace(dataset, left_out=dataset.left_out | reasons)
    return with_summary(model, source, dataset, settings, findings, results)
