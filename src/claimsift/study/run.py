"""Run a study plan, stage by stage.

A plan is a TOML file. Each of its stages ranks some candidates (pipelines: a model, with any search
for columns), and the best is its leader, on which a later stage may build. A stage's protocol
splits the claims into folds, and a trial runs one candidate on one fold. An outcome here is a
`CandidateFolds`: one candidate's results on all folds.

The journal is a file of finished trials, from which a stopped study resumes. Findings and notices
are messages for the user.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from claimsift.dataset.overview import overview
from claimsift.dataset.prepare import PreparedDataset, prepare
from claimsift.dataset.sample import Sample, subsample
from claimsift.findings import Finding
from claimsift.models.registry import check_columns
from claimsift.parallel.journal import JournalRun, run_resumable
from claimsift.parallel.runner import open_runner
from claimsift.reading.sources.kinds import Source
from claimsift.study.bias_variance import MAX_TRACKED
from claimsift.study.comparison import ErrorCosts
from claimsift.study.folds import ClaimUsage, claim_usage
from claimsift.study.notices import shuffled_time_findings, stage_findings
from claimsift.study.plan import StudyPlan, as_plan_key
from claimsift.study.ranking import CandidateFolds, StageRanking, best_first, rank
from claimsift.study.stages import Pipeline, Stage
from claimsift.study.sweeps import WeightSweep, weight_sweeps
from claimsift.study.table import result_rows
from claimsift.study.trial import (
    ROC_FALSE_ALARM_RATES,
    StudyData,
    Trial,
    results_by_fold,
    run_trial,
)
from claimsift.training.settings import budget_for


@dataclass(frozen=True)
class StageResult:
    """The results of one stage.

    `claims` holds the mean size of each part. There is no `ranking` if every candidate failed.
    `seen_earlier` is the share of the judged claims that helped to pick an earlier stage's leader.
    """

    name: str
    protocol: str
    folds: int
    claims: dict[str, float]
    criterion: str
    leader: str | None
    ranking: StageRanking | None
    sweeps: list[WeightSweep]
    failures: dict[str, str]
    seen_earlier: float


@dataclass(frozen=True)
class Study:
    """A finished study: summary.json, the rows of results.csv, and notices about this run."""

    summary: dict[str, Any]
    rows: list[dict[str, Any]]
    notices: list[Finding]


def _study_data(plan: StudyPlan, prepared: PreparedDataset) -> StudyData:
    """Gather what every worker needs: the labelled claims, and what referring each one saves."""
    claims = prepared.labelled
    amount = None if prepared.dataset.amount is None else prepared.dataset.amount[claims.rows]
    money = budget_for(plan.money_settings(), prepared.dataset.amount, len(claims.rows)).money
    gain = None if money is None else money.saving(claims.sample.fraud, amount)
    return StudyData(claims, money, gain, prepared.kept)


def _fingerprint(plan: StudyPlan, data: StudyData) -> str:
    """Return a hash of the plan's settings and the claims' values, but of neither file's name.

    The journal's results are reused only while this stays the same.
    """
    claims, sample = data.claims, data.claims.sample
    digest = hashlib.sha256(plan.model_dump_json(exclude={"claims", "title"}).encode())
    digest.update(ascii(sample.features.inputs).encode())
    for values in (*sample.features.values.T, sample.fraud, sample.weight, claims.time, data.gain):
        if values is not None:
            digest.update(values.tobytes())
    return digest.hexdigest()


def _checked_pipelines(
    stage: Stage, leaders: Mapping[str, Pipeline], data: StudyData
) -> list[Pipeline]:
    """Return a stage's pipelines, and refuse any that names a column that the claims lack."""
    pipelines = stage.pipelines(leaders)
    for pipeline in pipelines:
        check_columns(pipeline.candidate, data.claims.sample.features.inputs)
    return pipelines


def _trials(stage: Stage, pipelines: Sequence[Pipeline], folds: int) -> dict[str, Trial]:
    """Return a named trial for each pipeline and fold. Searches are slowest, so they go first."""
    return {
        _trial_name(pipeline, fold): Trial(pipeline, stage.protocol, fold)
        for pipeline in sorted(pipelines, key=lambda pipeline: pipeline.method is None)
        for fold in range(folds)
    }


def _trial_name(pipeline: Pipeline, fold: int) -> str:
    return f"{pipeline.name}, fold {fold + 1}"


def _share_seen(usage: ClaimUsage, earlier: Sequence[ClaimUsage]) -> float:
    """Return the share of a stage's test claims that helped to pick an `earlier` stage's leader."""
    if not earlier:
        return 0.0
    return float(np.any([other.choosing for other in earlier], axis=0)[usage.judged].mean())


def _ancestors(stage: Stage, stages: Sequence[Stage]) -> set[str]:
    """Return the names of the stages whose leaders this one builds on, directly or not."""
    names = set(stage.follows)
    for other in reversed(stages):
        if other.name in names:
            names.update(other.follows)
    return names


def _run_stages(
    stages: Sequence[Stage],
    usages: Mapping[str, ClaimUsage],
    data: StudyData,
    fingerprint: str,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[list[CandidateFolds], JournalRun]]:
    """Run the stages in order. Yield each one's results by candidate, and its journal's record."""
    leaders: dict[str, Pipeline] = {}
    with open_runner(data, jobs, scheduler, processes=True) as runner:
        for stage in stages:
            pipelines = _checked_pipelines(stage, leaders, data)
            folds = stage.protocol.tasks(usages[stage.name].folds)
            trials = _trials(stage, pipelines, folds)
            done = run_resumable(
                runner, run_trial, trials, out, fingerprint, stage.name or "Candidates"
            )
            outcomes = []
            for pipeline in pipelines:
                results = [done.results[_trial_name(pipeline, fold)] for fold in range(folds)]
                by_fold = results_by_fold(data, stage.protocol, results)
                outcomes.append(CandidateFolds(pipeline, by_fold))
            if ranked := best_first(outcomes, stage.criterion):
                leaders[stage.name] = ranked[0].pipeline
            yield outcomes, done


def _stage_result(
    stage: Stage,
    outcomes: Sequence[CandidateFolds],
    usage: ClaimUsage,
    costs: ErrorCosts,
    seen: float,
    tracked: Sample,
) -> StageResult:
    """Rank a stage's candidates, and collect its weight sweeps and failures."""
    ranked = best_first(outcomes, stage.criterion)
    return StageResult(
        stage.name,
        stage.protocol.name,
        usage.folds,
        {"training": usage.training, "validation": usage.validation, "test": usage.test},
        stage.criterion,
        ranked[0].pipeline.name if ranked else None,
        rank(ranked, stage.criterion, stage.protocol, usage, costs, tracked) if ranked else None,
        weight_sweeps(outcomes, costs.fraud_rate),
        {outcome.pipeline.name: outcome.error for outcome in outcomes if outcome.error},
        seen,
    )


def _resume_notices(runs: Sequence[JournalRun]) -> list[Finding]:
    """Return the journals' notices, and say how many results came from an earlier run."""
    notices = [notice for run in runs for notice in run.notices]
    if reused := sum(run.reused for run in runs):
        total = sum(len(run.results) for run in runs)
        message = f"{reused:,} of {total:,} results were saved by an earlier run, and are reused."
        notices.append(Finding("resumed", "info", column=None, message=message))
    return notices


def run_study(
    plan: StudyPlan,
    stages: Sequence[Stage],
    claims: Source,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Run each stage. Results are saved in `out` as they arrive, so that a later call resumes.

    `jobs` is the number of cores, all by default. `scheduler` is a Dask cluster's address.
    """
    prepared = prepare(claims, plan, plan.money_settings().true_rate)
    dataset, data = prepared.dataset, _study_data(plan, prepared)
    sample = data.claims.sample
    usages = {
        stage.name: claim_usage(stage.protocol, data.claims, stage.name or dataset.source)
        for stage in stages
    }
    # Check the column names of every stage now, so that a mistake in a late one wastes no fits.
    for stage in stages:
        _checked_pipelines(stage, leaders={}, data=data)
    period_claims = plan.period_claims or len(sample)
    # Without a review cost, all costs are counted in false alarms.
    costs = ErrorCosts(sample.fraud_rate, plan.review_cost or 1.0, period_claims)
    fingerprint = _fingerprint(plan, data)
    runs = list(_run_stages(stages, usages, data, fingerprint, out, jobs, scheduler))

    # These are the claims whose predictions each bootstrap trial saved, for bias and variance.
    tracked = subsample(sample, MAX_TRACKED, plan.seed)
    results: list[StageResult] = []
    rows: list[dict[str, Any]] = []
    findings = [finding.rendered(as_plan_key) for finding in dataset.findings]
    findings += shuffled_time_findings(stages, dataset.roles.time)
    for number, (stage, (outcomes, _)) in enumerate(zip(stages, runs, strict=True)):
        usage = usages[stage.name]
        seen = _share_seen(usage, [usages[other.name] for other in stages[:number]])
        results.append(_stage_result(stage, outcomes, usage, costs, seen, tracked))
        inherited = _share_seen(usage, [usages[name] for name in _ancestors(stage, stages)])
        findings += stage_findings(stage, outcomes, inherited)
        for outcome in outcomes:
            rows += result_rows(outcome, stage.name, stage.protocol.name)
    summary = overview(dataset) | {
        "findings": findings,
        "title": plan.title,
        "source": dataset.source,
        "seed": plan.seed,
        "leader": results[-1].leader,
        "review_cost": plan.review_cost,
        "period_claims": costs.claims,
        "fraud_rate": costs.fraud_rate,
        "roc_false_alarm_rates": ROC_FALSE_ALARM_RATES,
        "stages": results,
        "inputs": plan.model_dump(mode="json", exclude_defaults=True)
        | {"claims": dataset.source, "seed": plan.seed},
    }
    return Study(summary, rows, _resume_notices([done for _, done in runs]))
