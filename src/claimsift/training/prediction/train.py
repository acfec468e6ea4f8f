"""From claims to a model of their amounts or classes, and its forecast."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.overview import overview
from claimsift.dataset.prepare import period_claims, require_inputs
from claimsift.errors import InputError
from claimsift.evaluation.folds import Split
from claimsift.files import json_text
from claimsift.findings import Finding, worst_first
from claimsift.models.methods.registry import method_name
from claimsift.monitoring.prediction_figures import beats, joined, outlooks
from claimsift.parallel.runner import open_runner
from claimsift.progress import stage
from claimsift.reading.columns.periods import split_into_periods, time_label
from claimsift.reading.derived.operations import derivations_needed_for
from claimsift.reading.sources.reader import Source
from claimsift.scoring.model_file.histogram import histogram
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact, forecasts_for_batch
from claimsift.scoring.model_file.storage import any_model_from_files, model_files
from claimsift.scoring.reasons.prediction import explained_inputs, parts_of
from claimsift.training.drift_baseline import drift_baseline
from claimsift.training.fraud.assembly import SAME_SCORE, training_record
from claimsift.training.fraud.verdicts import backtest_saw_late_outcomes, holds_claims
from claimsift.training.prediction import verdicts
from claimsift.training.prediction.backtest import (
    NAIVE,
    PredictionChoice,
    PredictionRound,
    backtest,
    candidates_for,
    choose,
    score_block,
)
from claimsift.training.prediction.calibration import amount_scale, class_calibration
from claimsift.training.prediction.claims import (
    SettledClaims,
    as_known_then,
    sampled,
    settled_claims,
    splits_for,
)
from claimsift.training.prediction.fitting import Fit, Fitter
from claimsift.training.task_settings import PredictionSettings
from claimsift.wording import setting

# Choices and the backtest use a sample of this many claims; the final fit uses all.
_CLAIMS_FOR_CHOOSING, _CLAIMS_CHECKED = 120_000, 2_000


def _assemble(
    dataset: Dataset, fitter: Fitter, fit: Fit, choice: PredictionChoice, **forecast: Any
) -> PredictionArtifact:
    """The model of a fit, with what `monitor` needs to know of the claims that it learned from."""
    claims, kind = fitter.claims, fitter.kind
    watched = [*dataset.features.names, dataset.roles.time]
    watched += dataset.linking.columns if dataset.linking else []
    fields: dict[str, Any] = forecast | {
        "roles": dataset.roles,
        "types": dataset.types,
        "derived": tuple(derivations_needed_for(dataset.derived, filter(None, watched))),
        "inputs": claims.features.inputs,
        "linking": dataset.linking,
        "texts": tuple(fitter.texts),
        "target": kind,
        "link": fit.link,
        "outputs": fit.export(),
        "scale": None
        if kind.classes
        else amount_scale(choice.unseen, kind, fit.inflation, fit.level),
        "calibration": class_calibration(choice.unseen) if kind.classes else None,
    }
    unfinished = PredictionArtifact.model_construct(**fields)
    score = unfinished.watched_score(unfinished.raw_scores(fitter.features.values))
    unknown, ones = np.full(len(claims), np.nan), np.ones(len(claims))
    columns = zip(claims.features.values.T, claims.features.inputs, strict=True)
    histograms = tuple(histogram(values, unknown, ones, item) for values, item in columns)
    scores = histogram(score, unknown, ones)
    learned = replace(
        dataset,
        columns={name: column.take(claims.rows) for name, column in dataset.columns.items()},
        outcomes=dataset.outcomes.take(claims.rows),
        features=claims.features,
    )
    past = drift_baseline(learned, histograms, scores, score, None)
    return PredictionArtifact(
        **fields, histograms=histograms, score_histogram=scores, past=past, summary={}
    )


def _checked(model: PredictionArtifact, fit: Fit, values: np.ndarray) -> dict[str, Any]:
    """Prove that the saved model scores as the libraries do, and find what drives its scores."""
    saved, fitted = any_model_from_files(model_files(model), "The new model"), fit.scores(values)
    assert isinstance(saved, PredictionArtifact)
    gap = float(np.max(np.abs(saved.raw_scores(values) - fitted) / (1 + np.abs(fitted))))
    if not gap <= SAME_SCORE:
        raise RuntimeError(f"the saved model scores up to {gap:g} away from the fitted one")
    movement = np.abs(parts_of(saved, values, fitted.argmax(axis=1))).mean(axis=0)
    drivers = [
        {"column": item.name, "label": item.label, "share": moved / movement.sum()}
        for item, moved in zip(explained_inputs(saved), movement, strict=True)
        if moved
    ]
    return {"drivers": sorted(drivers, key=lambda each: -each["share"]), "saved_model_gap": gap}


def _backtest_results(
    dataset: Dataset,
    claims: SettledClaims,
    splits: list[Split],
    rounds: list[PredictionRound],
    forward: bool,
) -> dict[str, Any]:
    history, labels = None, [f"random block {at}" for at in range(len(splits))]
    if dataset.time and forward:
        history = time_label(dataset.time, claims.rows)
        labels = [time_label(dataset.time, claims.rows[split.judge]) for split in splits]
    judged = joined([each.model for each in rounds])
    return {
        "validation": "forward" if forward else "shuffled",
        "history": history,
        "backtest": [
            {"period": label, "model": each.winner.model, "trained_on": len(split.fit)}
            | each.model.results
            | {"baseline": each.baseline.results}
            for label, split, each in zip(labels[1:], splits[1:], rounds, strict=True)
        ],
        "judged": judged.results,
        **judged.tables,
    }


def _splits(
    dataset: Dataset, claims: SettledClaims, seed: int
) -> tuple[list[Split], bool, list[Finding]]:
    splits, forward = splits_for(claims, seed)
    if not forward:
        return splits, False, [verdicts.shuffled(dataset)]
    findings = list(verdicts.late_classes(claims, splits))
    if dataset.target and dataset.target.timeline:
        known = as_known_then(claims, splits)
        return known or splits, True, findings + [backtest_saw_late_outcomes()] * (known is None)
    return splits, True, findings


def train_prediction(source: Source, settings: PredictionSettings) -> PredictionArtifact:
    """Backtest the training procedure, run it on all claims, and forecast the next period."""
    if settings.target is None:
        message = "train needs to know which column to predict."
        raise InputError(message, "pass " + setting("target", "COL") + ".")
    dataset, seed = load_dataset(source, settings), settings.seed
    everything, findings = settled_claims(dataset)
    kind, name = everything.kind, settings.model and method_name(settings.task, settings.model)
    verdicts.require_enough(dataset, everything)
    verdicts.require_fitting_amounts(dataset, everything, name)
    require_inputs(dataset)
    claims, candidates = everything.at_most(_CLAIMS_FOR_CHOOSING, seed), candidates_for(kind, name)
    splits, forward, on_splits = _splits(dataset, claims, seed)
    with (
        open_runner(claims, settings.jobs, settings.scheduler) as runner,
        stage("Backtesting and training", len(splits) + 1) as advance,
    ):
        blocks = []
        for block in runner.map(partial(score_block, candidates, seed), splits):
            blocks.append(block)
            advance()
        rounds, choice = backtest(blocks, candidates, kind), choose(blocks, candidates, kind)
        fitter = Fitter(everything, seed)
        fit = fitter.fit(choice.winner)

    periods = None if dataset.time is None else split_into_periods(dataset.time)
    count = settings.period_claims or period_claims(dataset, periods)
    tested, naive = [each.model for each in rounds], [each.baseline for each in rounds]
    model = _assemble(
        dataset,
        fitter,
        fit,
        choice,
        outlooks=outlooks(tested, forward),
        period_claims=count,
        delay=settings.delay_days,
    )
    yearly = None if kind.classes else verdicts.yearly_inflation(dataset, fit.inflation)
    findings += [*on_splits, *verdicts.negative_amounts(everything), *holds_claims(model)]
    findings += verdicts.falling_amounts(kind.column, yearly)
    if name != NAIVE.model and (choice.winner == NAIVE or not beats(joined(tested), joined(naive))):
        findings.append(verdicts.no_better(kind.column, choice.winner == NAIVE))
    summary = {
        **{
            key: value
            for key, value in overview(dataset).items()
            if key not in ("frauds", "positive")
        },
        "findings": worst_first([*dataset.findings, *findings]),
        "task": kind.task,
        "classes": kind.classes or None,
        "power": None if kind.classes else kind.power,
        "model": choice.winner.model,
        "trained_on": len(fitter.claims),
        "period": periods.unit if periods and not settings.period_claims else "period",
        "expected": {"claims": count, **model.expected},
        "baseline": forecasts_for_batch(outlooks(naive, forward), count),
        "inflation": None
        if kind.classes
        else {"is_measured": claims.is_scale, "rate": fit.inflation.rate, "yearly": yearly},
        **_backtest_results(dataset, claims, splits, rounds, forward),
        "candidates": [
            {"name": each.name, "loss": loss, "chosen": each == choice.winner}
            for each, loss in choice.losses.items()
        ],
        "holds_claims": model.holds_claims,
        **_checked(
            model, fit, fitter.features.values[sampled(len(fitter.claims), _CLAIMS_CHECKED, seed)]
        ),
        "record": training_record(source, dataset, settings, seed),
    }
    return model.with_summary(json.loads(json_text(summary)))
