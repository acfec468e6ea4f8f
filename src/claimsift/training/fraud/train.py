"""From claims to a model and its forecast."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.labelled import LabelledClaims, labelled_claims
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.prepare import PreparedDataset, prepare
from claimsift.dataset.sample import Sample, weights_at_rate
from claimsift.errors import InputError
from claimsift.evaluation.ranking import gains_curve
from claimsift.models.family import Candidate
from claimsift.models.fitting import FittedCandidate, blend, fit_candidate
from claimsift.parallel.runner import open_runner
from claimsift.progress import stage
from claimsift.reading.columns.periods import time_label
from claimsift.reading.sources.reader import Source
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.predictor import SCORING_THREADS
from claimsift.scoring.rules.rule_file import load_rules
from claimsift.training.fraud import report_tables as evidence
from claimsift.training.fraud import verdicts
from claimsift.training.fraud.added_value import added_information
from claimsift.training.fraud.assembly import assemble, with_summary
from claimsift.training.fraud.backtest import Backtest, rounds_as_known, run_backtest
from claimsift.training.fraud.baseline import lookup_table
from claimsift.training.fraud.candidates import weighted_members
from claimsift.training.fraud.choosing import FraudChoice
from claimsift.training.fraud.cutoff import Reference, referred_share, set_policy
from claimsift.training.fraud.fairness import backtest_fairness
from claimsift.training.fraud.forecast import Forecaster, rate_change
from claimsift.training.fraud.linked_pairs import linked_pairs
from claimsift.training.fraud.one_class import is_one_class, train_one_class
from claimsift.training.fraud.procedure import Procedure, open_procedure
from claimsift.training.fraud.reach import Reach, audit_advice, with_audit_hint
from claimsift.training.fraud.rule_review import apply_to_dataset, backtest_rules
from claimsift.training.fraud.text_inputs import with_final_texts
from claimsift.training.rounds import Schedule, schedule_for
from claimsift.training.settings import TrainSettings, budget_for
from claimsift.wording import setting

# Choices and the backtest use a weighted sample: this share of the claims, but within these
# numbers. It keeps frauds first, which carry most of the information. The refit uses all claims.
_SHARE_FOR_CHOOSING, _CLAIMS_FOR_CHOOSING = 0.4, (40_000, 120_000)
_NEGLIGIBLE_SHARE = 0.02


def _fit(seed: int, sample: Sample, candidate: Candidate) -> FittedCandidate:
    return fit_candidate(candidate, sample, seed)


def _for_refit(prepared: PreparedDataset) -> LabelledClaims:
    """All claims with an outcome, without a second copy of their inputs.

    Referrals with no audit beside them would bias a backtest. They do not bias a fit, because
    their inputs alone picked them.
    """
    labelled, outcomes = prepared.labelled, prepared.dataset.outcomes
    if outcomes.referral_weight.any():
        labelled = labelled_claims(prepared.dataset, outcomes.with_referrals())
    return replace(labelled, sample=labelled.sample.keep(()))


def _refit(
    features: Features, labelled: LabelledClaims, choice: FraudChoice, settings: TrainSettings
) -> FittedCandidate:
    parts = weighted_members(choice.winner.candidate)
    sample = replace(labelled.sample, features=features.keep(choice.columns).take(labelled.rows))
    with open_runner(sample, settings.jobs) as runner:
        fits = list(runner.map(partial(_fit, settings.seed), parts))
    return blend(fits, list(parts.values()))


def _with_all_claims(reference: Reference, dataset: Dataset, score: np.ndarray) -> Reference:
    """Capacity is a share of all claims: those without an outcome too, each by its top row.

    `score` is for every row of the dataset.
    """
    outcomes = dataset.outcomes
    rows = np.flatnonzero(outcomes.counted & (outcomes.weight == 0))
    unrepresented = outcomes.row_weight.sum() - reference.claims.sum()
    if unrepresented < _NEGLIGIBLE_SHARE * outcomes.row_weight.sum():
        rows = rows[:0]
    everyone, unseen = np.r_[reference.rows, rows], np.r_[reference.score, score[rows]]
    top = np.full(outcomes.claim.max() + 1, -np.inf)
    np.maximum.at(top, outcomes.claim, score)
    return Reference(
        rows=everyone,
        score=unseen,
        top_score=unseen + (top[outcomes.claim] - score)[everyone],
        fraud=np.r_[reference.fraud, np.zeros(len(rows), bool)],
        weight=np.r_[reference.weight, np.zeros(len(rows))],
        claims=np.r_[reference.claims, np.full(len(rows), unrepresented / max(len(rows), 1))],
        amount=None if dataset.amount is None else dataset.amount[everyone],
    )


def _forecaster(
    procedure: Procedure, schedule: Schedule, test: Backtest, policy: Policy, reference: Reference
) -> Forecaster:
    """The backtest at today's fraud rate, which the probabilities also assume."""
    claims, scope = procedure.claims, procedure.prepared.dataset.scope
    reach, rate = Reach(), reference.fraud_rate()
    if scope is not None and not scope.like_checked.all():
        like_checked = scope.like_checked[reference.rows]
        priority = policy.decide(reference.top_score, reference.amount).priority
        reach = Reach(gains_curve(priority, like_checked, reference.claims))
        rate = reference.fraud_rate(like_checked)
    today = replace(test, weight=weights_at_rate(test.fraud, test.weight, rate))
    change = rate_change(claims.sample.fraud, claims.sample.weight, schedule.blocks)
    pairs = linked_pairs(procedure.prepared.dataset, claims.rows[test.rows])
    return Forecaster(
        today, len(claims.rows), procedure.budget, change, schedule.blocks is None, reach, pairs
    )


def _results(
    procedure: Procedure,
    schedule: Schedule,
    choice: FraudChoice,
    test: Backtest,
    fit: FittedCandidate,
) -> dict[str, Any]:
    dataset, periods = procedure.prepared.dataset, procedure.prepared.periods

    def label(rows: np.ndarray) -> str:
        if dataset.time is None or schedule.blocks is None:
            return "shuffled claims"
        return time_label(dataset.time, procedure.claims.rows[rows])

    history = schedule.final.history
    return {
        "validation": schedule.validation,
        "model": choice.winner.candidate.model,
        "history": label(history) if schedule.blocks is not None else None,
        "period": periods.unit if periods and not procedure.settings.period_claims else "period",
        "backtest": evidence.backtest_results(test, label),
        "candidates": evidence.candidate_results(choice),
        "baseline_columns": lookup_table(procedure.claims.sample, choice.columns, history)[1],
        "details": {key: v for part in fit.parts for key, v in part.learned.describe().items()},
        "development": evidence.outcome_development(dataset, periods),
    }


def _with_unused(dataset: Dataset, choice: FraudChoice, settings: TrainSettings) -> Dataset:
    """The dataset with the columns that the choice dropped left out too."""
    inputs = dataset.features.inputs
    reasons = {
        name: LeftOut(choice.dropped[position].code)
        if position in choice.dropped
        else LeftOut(
            "no-sign" if inputs[position].is_computed else "not-selected", settings.select or ""
        )
        for position, name in enumerate(dataset.features.names)
        if position not in choice.columns
    }
    return replace(
        dataset, left_out=dataset.left_out | reasons, features=dataset.features.keep(choice.columns)
    )


def train_model(source: Source, settings: TrainSettings) -> FraudArtifact:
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
    rules = load_rules(settings.rules) if settings.rules else None
    prepared = prepare(source, settings, settings.true_rate, for_a_model=True)
    applied = apply_to_dataset(rules, prepared.dataset, settings.reading) if rules else None
    prepared = with_final_texts(prepared, settings.seed)
    most = np.clip(_SHARE_FOR_CHOOSING * len(prepared.labelled.rows), *_CLAIMS_FOR_CHOOSING)
    claims = prepared.labelled.thinned(int(most), settings.seed)
    labelled = _for_refit(prepared)
    prepared = replace(prepared, labelled=claims)
    schedule = schedule_for(claims, settings.seed)
    budget = budget_for(settings, prepared.dataset.amount, prepared.last_period_claims)
    as_known = list(rounds_as_known(claims, schedule, settings.seed))
    rounds = as_known or [(claims, round_) for round_ in schedule.backtest]

    with (
        open_procedure(prepared, claims, settings, budget) as procedure,
        stage("Backtesting and training", len(rounds) + 2) as advance,
    ):
        test = run_backtest(procedure, rounds, advance)
        choice = procedure.choose(schedule.final)
        advance()
        fit = _refit(prepared.dataset.features, labelled, choice, settings)
        dataset = _with_unused(prepared.dataset, choice, settings)
        if dataset.scope is not None:
            test = test.take(dataset.scope.like_checked[claims.rows[test.rows]])
        score = fit.export().score(dataset.features.values, settings.jobs or SCORING_THREADS)
        reference = procedure.reference(choice, schedule.final.history, score[claims.rows])
        reference = procedure.recent(_with_all_claims(reference, dataset, score))
        policy = set_policy(reference, choice.winner.slope, budget)
        share = referred_share(policy, reference)
        forecaster = _forecaster(procedure, schedule, test, policy, reference)
        forecast = forecaster.forecast(share)
        unseen = policy.decide(reference.score).score, reference.claims
        model = assemble(dataset, fit, score, policy, share, forecast, unseen)

    inputs = prepared.dataset.features.inputs
    findings = [each for at, each in choice.dropped.items() if inputs[at].origin != "link"]
    findings += verdicts.backtest_findings(test)
    findings += verdicts.cutoff_findings(policy, share)
    if dataset.roles.time and schedule.blocks is None:
        findings.append(verdicts.one_period(dataset.roles.time))
    elif claims.maturing and claims.maturing.timeline and not as_known:
        findings.append(verdicts.backtest_saw_late_outcomes())
    if not fit.converged:
        findings.append(verdicts.not_converged(choice.winner.candidate.name))
    fairness, gaps = backtest_fairness(model, dataset, claims.rows[test.rows], test)
    today, reach = forecaster.test, forecaster.reach
    results: dict[str, Any] = _results(procedure, schedule, choice, test, fit) | {
        "fairness": fairness,
        "fraud_rate": today.fraud_rate,
        "comparison": evidence.comparison(today, share, budget, reach),
        "curves": evidence.curves(today, forecast, budget, reach),
        "checked": None,
        "added": added_information(test, prepared.dataset, dataset, share),
    }
    within = float(reach.referred(share))
    results["rules"], on_rules = backtest_rules(applied, model, dataset, claims, test, within)
    findings += on_rules
    if scope := dataset.scope:
        results["checked"] = advice = audit_advice(scope, reach, share, budget, today.fraud_rate)
        advised = with_audit_hint(scope.finding, advice, results["period"])
        others = (finding for finding in dataset.findings if finding is not scope.finding)
        dataset = replace(dataset, findings=(advised, *others))
    return with_summary(model, source, dataset, settings, [*findings, *gaps], results)
