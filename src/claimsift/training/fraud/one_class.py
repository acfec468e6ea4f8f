"""Training without labels: a ranking by how unusual a claim is, never called a probability."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.prepare import prepare
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.models.registry import model_name
from claimsift.progress import stage
from claimsift.reading.sources.reader import Source
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.policy import Policy
from claimsift.training.fraud import verdicts
from claimsift.training.fraud.assembly import assemble, with_summary
from claimsift.training.fraud.cutoff import capacity_cutoff
from claimsift.training.fraud.fairness import referral_fairness
from claimsift.training.settings import TrainSettings, budget_for
from claimsift.wording import join_messages, setting

ONE_CLASS = "profile-one-class"
_NEED_PROBABILITIES = ("amount", "review_cost", "fraud_cost", "recovery", "fraud_rate")
_NEED_FRAUDS = ("balance", "fraud_weight", "select", "text")
# These are about judging a model, which is not done here.
_IDLE_FINDINGS = ("too-few-frauds", "no-time-column", "only-investigated")


def is_one_class(settings: TrainSettings) -> bool:
    return settings.model is not None and model_name(settings.model) == ONE_CLASS


def _refuse_idle_settings(settings: TrainSettings) -> None:
    if settings.rules:
        raise InputError(
            setting("rules") + f" are judged in a backtest, and {ONE_CLASS} has none.",
            "leave them out here. score, serve and monitor take them with this model too.",
        )
    given = settings.model_dump(
        include={*_NEED_PROBABILITIES, *_NEED_FRAUDS}, exclude_defaults=True
    )
    if given:
        flags = join_messages(" and ", [setting(name) for name in given])
        lacks = "learns from no fraud"
        if given.keys() & _NEED_PROBABILITIES:
            lacks = "gives no fraud probability to weigh money by"
        raise InputError(
            flags + f" cannot be used with {ONE_CLASS}, which {lacks}.",
            "say how many claims to refer with "
            + setting("capacity")
            + ", or train another model with "
            + setting("target")
            + ".",
        )


def _label_findings(dataset: Dataset, refer: np.ndarray) -> Iterator[Finding]:
    if dataset.labels is None:
        return
    fraud = dataset.outcomes.outcome == 1
    frauds, caught = int(fraud.sum()), int(refer[fraud].sum())
    yield Finding(
        "labels-not-learned",
        "warning",
        dataset.labels.column,
        f'"{dataset.labels.column}" served only to keep its {frauds:,} frauds out of the profile. '
        f"The model would refer {caught:,} of them, and picking at random "
        f"{frauds * refer.mean():,.0f}.",
        "Leave out "
        + setting("model")
        + " to learn from the frauds, and to get probabilities and a forecast.",
        {"frauds": frauds, "frauds_caught": caught},
    )


def train_one_class(source: Source, settings: TrainSettings) -> FraudArtifact:
    """Learn the profile of every claim that is not known to be fraud."""
    _refuse_idle_settings(settings)
    prepared = prepare(source, settings, one_class=True, for_a_model=True)
    findings = tuple(f for f in prepared.dataset.findings if f.code not in _IDLE_FINDINGS)
    dataset = replace(prepared.dataset, findings=findings)
    claims, everyone = prepared.labelled, dataset.outcomes.counted * 1.0
    capacity = budget_for(settings, None, prepared.last_period_claims).capacity
    assert capacity is not None, "only a review cost lifts the capacity"

    with threadpool_limits(1), stage("Learning the profile"):
        fit = fit_candidate(settings.applied_to(Candidate(ONE_CLASS)), claims.sample, settings.seed)
        raw_score = fit.export().score(dataset.features.values)
        score = Policy(cutoff_on="score").decide(raw_score).score
        cutoff = capacity_cutoff(score, everyone, capacity)
        policy, refer = Policy(cutoff=cutoff, cutoff_on="score", capacity=capacity), score >= cutoff
        model = assemble(dataset, fit, raw_score, policy, float(refer.mean()), None)
        details = fit.parts[0].learned.describe()

    noticed = [*_label_findings(dataset, refer), *verdicts.cutoff_findings(policy, refer.mean())]
    if not fit.converged:
        noticed.append(verdicts.not_converged(ONE_CLASS))
    fairness, gaps = referral_fairness(model, dataset, refer)
    noticed += gaps
    results = {"validation": "none", "model": ONE_CLASS, "details": details, "fairness": fairness}
    return with_summary(model, source, dataset, settings, noticed, results)
