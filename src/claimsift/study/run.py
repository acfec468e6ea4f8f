"""Running a plan, stage by stage."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from claimsift.dataset.loading import overview
from claimsift.dataset.prepare import Prepared, prepare
from claimsift.findings import Finding
from claimsift.parallel.journal import JournalRun, run_resumable
from claimsift.parallel.runner import open_runner
from claimsift.study.comparison import Costs
from claimsift.study.folds import Coverage, coverage
from claimsift.study.notices import shuffled_time, stage_findings
from claimsift.study.plan import Plan, in_plan_words
from claimsift.study.stages import Entry, Stage
from claimsift.study.standings import Outcome, Ranking, best_first, rank
from claimsift.study.sweeps import WeightSweep, weight_sweeps
from claimsift.study.table import result_rows
from claimsift.study.trial import ROC_FALSE_ALARM_RATES, Evidence, Trial, judge
from claimsift.training.settings import budget_for


@dataclass(frozen=True)
class StageResult:
    """`claims` holds the mean size of each part. There is no `ranking` if every candidate failed.

    `seen_earlier` is the share of the judged claims that bore on an earlier stage's leader.
    """

    name: str
    protocol: str
    folds: int
    claims: dict[str, float]
    criterion: str
    leader: str | None
    ranking: Ranking | None
    sweeps: list[WeightSweep]
    failures: dict[str, str]
    seen_earlier: float


@dataclass(frozen=True)
class Study:
    """`summary` is summary.json, `rows` are results.csv, and `notices` are about this run alone."""

    summary: dict[str, Any]
    rows: list[dict[str, Any]]
    notices: list[Finding]


def _evidence(plan: Plan, prepared: Prepared) -> Evidence:
    claims = prepared.labelled
    amount = None if prepared.amount is None else prepared.amount[claims.rows]
    money = budget_for(plan.money_settings(), prepared.amount, len(claims.rows)).money
    gain = None if money is None else money.saving(claims.sample.fraud, amount)
    return Evidence(claims, money, gain, prepared.kept)


def _fingerprint(plan: Plan, evidence: Evidence) -> str:
    """Changes with the plan's meaning and the claims' values, and not with either file's name."""
    claims, sample = evidence.claims, evidence.claims.sample
    digest = hashlib.sha256(plan.model_dump_json(exclude={"claims", "title"}).encode())
    digest.update(ascii(sample.features.inputs).encode())
    for values in (
        *sample.features.values.T,
        sample.fraud,
        sample.weight,
        claims.time,
        evidence.gain,
    ):
        if values is not None:
            digest.update(values.tobytes())
    return digest.hexdigest()


def _trials(stage: Stage, entries: Sequence[Entry], folds: int) -> dict[str, Trial]:
    """Searches take longest, so they start first."""
    return {
        _key(entry, fold): Trial(entry, stage.protocol, fold)
        for entry in sorted(entries, key=lambda entry: entry.method is None)
        for fold in range(folds)
    }


def _key(entry: Entry, fold: int) -> str:
    return f"{entry.name}, fold {fold + 1}"


def _share_seen(own: Coverage, earlier: Sequence[Coverage]) -> float:
    if not earlier:
        return 0.0
    return float(np.any([other.informing for other in earlier], axis=0)[own.judged].mean())


def _ancestors(stage: Stage, stages: Sequence[Stage]) -> set[str]:
    """The stages whose choices reach this one, directly or through others."""
    names = set(stage.follows)
    for other in reversed(stages):
        if other.name in names:
            names.update(other.follows)
    return names


def _run_stages(
    stages: Sequence[Stage],
    covers: Mapping[str, Coverage],
    evidence: Evidence,
    fingerprint: str,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[list[Outcome], JournalRun]]:
    leaders: dict[str, Entry] = {}
    with open_runner(evidence, jobs, scheduler, processes=True) as runner:
        for stage in stages:
            entries, folds = stage.entries(leaders), covers[stage.name].folds
            trials = _trials(stage, entries, folds)
            done = run_resumable(
                runner, judge, trials, out, fingerprint, stage.name or "Candidates"
            )
            outcomes = [
                Outcome(entry, [done.results[_key(entry, fold)] for fold in range(folds)])
                for entry in entries
            ]
            if ranked := best_first(outcomes, stage.criterion):
                leaders[stage.name] = ranked[0].entry
            yield outcomes, done


def _stage_result(
    stage: Stage, outcomes: Sequence[Outcome], cover: Coverage, costs: Costs, seen: float
) -> StageResult:
    ranked = best_first(outcomes, stage.criterion)
    return StageResult(
        stage.name,
        stage.protocol.name,
        cover.folds,
        {"training": cover.training, "validation": cover.validation, "test": cover.test},
        stage.criterion,
        ranked[0].entry.name if ranked else None,
        rank(ranked, stage.criterion, stage.protocol, cover, costs) if ranked else None,
        weight_sweeps(outcomes, costs.fraud_rate),
        {own.entry.name: own.error for own in outcomes if own.error},
        seen,
    )


def _reuse(runs: Sequence[JournalRun]) -> list[Finding]:
    notices = [notice for run in runs for notice in run.notices]
    if reused := sum(run.reused for run in runs):
        total = sum(len(run.results) for run in runs)
        message = f"{reused:,} of {total:,} results were saved by an earlier run, and are reused."
        notices.append(Finding("resumed", "info", None, message))
    return notices


def run_study(
    plan: Plan,
    stages: Sequence[Stage],
    claims: Path,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Each result is saved in `out` as it arrives, and a later call goes on from there."""
    prepared = prepare(claims, plan, plan.money_settings().true_rate)
    dataset, evidence = prepared.dataset, _evidence(plan, prepared)
    sample = evidence.claims.sample
    covers = {
        stage.name: coverage(stage.protocol, evidence.claims, stage.name or dataset.source)
        for stage in stages
    }
    costs = Costs(sample.fraud_rate, plan.review_cost or 1.0, plan.period_claims or len(sample))
    fingerprint = _fingerprint(plan, evidence)
    runs = list(_run_stages(stages, covers, evidence, fingerprint, out, jobs, scheduler))

    results, rows = [], list[dict[str, Any]]()
    findings = [
        replace(own, message=in_plan_words(own.message), hint=in_plan_words(own.hint))
        for own in dataset.findings
    ]
    findings += shuffled_time(stages, dataset.roles.time)
    for number, (stage, (outcomes, _)) in enumerate(zip(stages, runs, strict=True)):
        cover = covers[stage.name]
        seen = _share_seen(cover, [covers[other.name] for other in stages[:number]])
        results.append(_stage_result(stage, outcomes, cover, costs, seen))
        inherited = _share_seen(cover, [covers[name] for name in _ancestors(stage, stages)])
        findings += stage_findings(stage, outcomes, inherited)
        rows += [r for own in outcomes for r in result_rows(own, stage.name, stage.protocol.name)]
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
    }
    return Study(summary, rows, _reuse([done for _, done in runs]))
