"""Putting a fit, its policy and its summary together as a model that is proven to load."""

import hashlib
import json
import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from claimsift.dataset.checks.sensitive import SENSITIVE
from claimsift.dataset.dataset import Dataset
from claimsift.dataset.overview import overview
from claimsift.dataset.repeats import content_keys
from claimsift.dataset.settings import ClaimSettings
from claimsift.files import json_text
from claimsift.findings import Finding, worst_first
from claimsift.models.fitting import FittedCandidate
from claimsift.reading.derived.operations import derivations_needed_for
from claimsift.reading.sources.kinds import single_file, source_name
from claimsift.reading.sources.reader import Source
from claimsift.scoring.model_file.forecast import Forecast
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.histogram import histogram
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.storage import model_files, model_from_files
from claimsift.training.drift_baseline import drift_baseline
from claimsift.training.fraud.reason_basis import reason_basis
from claimsift.training.fraud.report_tables import drivers
from claimsift.training.fraud.verdicts import holds_claims
from claimsift.training.settings import TrainSettings

_CLAIMS_CHECKED = 5_000
SAME_SCORE = 1e-9
_LIBRARIES = ("claimsift", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm")


def assemble(
    dataset: Dataset,
    fit: FittedCandidate,
    raw_score: np.ndarray,
    policy: Policy,
    share: float,
    forecast: Forecast | None,
    unseen: tuple[np.ndarray, np.ndarray] | None = None,
) -> FraudArtifact:
    """The model of a fit and its policy, checked to score the same once saved and loaded.

    The dataset's features are those that `fit` takes, and `raw_score` is for each of its rows.
    `unseen` has scores as new claims would get them, and their weights.
    """
    predictor, features, outcomes = fit.export(), dataset.features, dataset.outcomes
    counted = outcomes.outcome, outcomes.weight
    watched = [
        *features.names,
        *dataset.roles.fairness_columns,
        dataset.roles.time,
        dataset.roles.amount,
    ]
    watched += dataset.linking.columns if dataset.linking else []
    histograms = tuple(
        histogram(values, *counted, item, outcomes.row_weight)
        for item, values in zip(features.inputs, features.values.T, strict=True)
    )
    score = policy.decide(raw_score).score
    score_histogram = histogram(score, *counted, row_weight=outcomes.row_weight)
    sampled = np.argsort(content_keys(features.values.T, len(features)))[:_CLAIMS_CHECKED]
    some = features.take(sampled)
    model = FraudArtifact(
        labels=dataset.labels,
        roles=dataset.roles,
        types=dataset.types,
        derived=tuple(derivations_needed_for(dataset.derived, filter(None, watched))),
        inputs=features.inputs,
        linking=dataset.linking,
        texts=tuple(text for text in dataset.texts if text.column in features.names),
        histograms=histograms,
        score_histogram=score_histogram,
        reasons=reason_basis(dataset, sampled, predictor, policy, share),
        past=drift_baseline(dataset, histograms, score_histogram, score, unseen),
        referred_share=share,
        predictor=predictor,
        policy=policy,
        forecast=forecast,
        summary={},
    )
    saved, fitted = model_from_files(model_files(model), "The new model"), fit.score(some)
    gap = float(np.max(np.abs(saved.predictor.score(some.values) - fitted) / (1 + np.abs(fitted))))
    if not gap <= SAME_SCORE:
        raise RuntimeError(f"the saved model scores up to {gap:g} away from the fitted one")
    summary = {"drivers": drivers(saved, some.values), "saved_model_gap": gap}
    return model.model_copy(update={"summary": summary})


def _checksum(source: Source, dataset: Dataset) -> tuple[str | None, str]:
    """The source's name, and the hash of a file's bytes or else of the typed values."""
    if path := single_file(source):
        with path.open("rb") as file:
            return path.name, hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    for column in dataset.columns.values():
        digest.update(json.dumps([column.name, column.levels]).encode() + column.values.tobytes())
    return source_name(source), digest.hexdigest()


def training_record(
    source: Source, dataset: Dataset, settings: ClaimSettings, seed: int
) -> dict[str, Any]:
    """What an auditor needs to train the same model again."""
    name, checksum = _checksum(source, dataset)
    return {
        "file": name,
        "sha256": checksum,
        "seed": seed,
        # Where the work ran changes nothing in the model.
        "settings": settings.model_dump(
            mode="json", exclude_defaults=True, exclude={"jobs", "scheduler", "seed"}
        ),
        "versions": {"python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    }


def with_summary(
    model: FraudArtifact,
    source: Source,
    dataset: Dataset,
    settings: TrainSettings,
    findings: Sequence[Finding],
    results: dict[str, Any],
) -> FraudArtifact:
    """The model, with all that summary.json and the report say of it."""
    findings = [*dataset.findings, *findings, *holds_claims(model)]
    # A sensitive column that training went on to drop is no longer "used", as its finding says.
    dropped = {name for name, reason in dataset.left_out.items() if reason.code != SENSITIVE}
    findings = [f for f in findings if f.code != SENSITIVE or f.column not in dropped]
    dataset = replace(dataset, findings=tuple(worst_first(findings)))
    expected = {"claims": model.forecast.claims, "saving": None} if model.forecast else None
    summary = {
        **overview(dataset),
        "cutoff": model.policy.cutoff,
        "cutoff_on": model.policy.cutoff_on,
        "capacity": model.policy.capacity,
        "referred_share": model.referred_share,
        "money": model.policy.money,
        "amount": dataset.roles.amount,
        "holds_claims": model.holds_claims,
        "expected": expected and expected | model.expected,
        **results,
        **model.summary,
        "record": training_record(source, dataset, settings, settings.seed),
    }
    return model.with_summary(json.loads(json_text(summary)))
