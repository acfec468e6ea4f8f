"""The overlap experiment: how classifiers fare as two classes slide into one another."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from claimsift.evaluation.rates import confusion
from claimsift.findings import Finding
from claimsift.models.fitting import fit_candidate
from claimsift.parallel.journal import run_resumable
from claimsift.parallel.runner import open_runner
from claimsift.study.overlap_plan import SETTINGS, Experiment, Scenario
from claimsift.study.overlap_squares import best_rule, draw_points, least_error

FRESH_POINTS = 1_000
_PICTURED_POINTS = 500


@dataclass(frozen=True)
class _Draw:
    scenario: Scenario
    overlap: float
    repeat: int

    @property
    def name(self) -> str:
        return f"{self.scenario.name} {self.overlap} {self.repeat}"


def _counts(size: int, scenario: Scenario) -> tuple[int, int]:
    minority = round(size * scenario.minority)
    return size - minority, minority


def _fit_models(experiment: Experiment, draw: _Draw) -> dict[str, Any]:
    """Each model's errors on one draw. All draws of a repeat share their random numbers."""
    random = np.random.default_rng([experiment.seed, draw.repeat])
    shape = experiment.points
    fresh = draw_points(shape, draw.overlap, FRESH_POINTS, FRESH_POINTS, random)
    training = draw_points(shape, draw.overlap, *_counts(experiment.size, draw.scenario), random)
    seed = int(random.integers(2**31 - 1))
    errors = {}
    for model in experiment.models:
        fitted = fit_candidate(draw.scenario.candidate(model), training, seed)
        counts = confusion(fitted.decide(fresh.features) > 0, fresh.fraud)
        errors[model] = counts.miss_rate, counts.false_alarm_rate, fitted.converged
    return errors


def _spreads(scenario: Scenario, fits: list[list[float]]) -> dict[str, Any]:
    minority, majority, converged = np.array(fits).T
    errors = {
        "total_error": scenario.minority * minority + (1 - scenario.minority) * majority,
        "minority_error": minority,
        "majority_error": majority,
        "balanced_error": (minority + majority) / 2,
    }
    spreads = {
        name: {"min": float(values.min()), "mean": float(values.mean()), "max": float(values.max())}
        for name, values in errors.items()
    }
    return spreads | {"not_converged": int((converged == 0).sum())}


def _best_possible(shape: str, scenario: Scenario, overlap: float) -> dict[str, float | None]:
    """The least total and balanced errors, and each class's error under the rule aimed at."""
    minority_weight = 0.5 if scenario.weighted else scenario.minority
    minority, majority = best_rule(shape, overlap, minority_weight)
    # Where the weighted densities are equal over a stretch, every cut in it is as good.
    tied = minority_weight == 0.5 and overlap > 0 and (shape == "uniform" or overlap == 1)
    return {
        "total_error": least_error(shape, overlap, scenario.minority),
        "minority_error": None if tied else minority,
        "majority_error": None if tied else majority,
        "balanced_error": least_error(shape, overlap, 0.5),
    }


def _rows(experiment: Experiment, results: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for scenario, overlap in product(experiment.scenarios, experiment.overlaps):
        best = _best_possible(experiment.points, scenario, overlap)
        repeats = [results[_Draw(scenario, overlap, k).name] for k in range(experiment.repeats)]
        for model in experiment.models:
            spreads = _spreads(scenario, [repeat[model] for repeat in repeats])
            place = {"scenario": scenario.name, "overlap": overlap, "model": model}
            yield place | spreads | {"best_possible": best}


def _example(experiment: Experiment, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The overlap nearest to a half: each scenario's results there, and a picture of its points."""
    overlap = min(experiment.overlaps, key=lambda value: abs(value - 0.5))
    pictures = {}
    for scenario in experiment.scenarios[:2]:
        counts = _counts(min(experiment.size, _PICTURED_POINTS), scenario)
        random = np.random.default_rng(experiment.seed)
        sample = draw_points(experiment.points, overlap, *counts, random)
        points = sample.features.values.round(3)
        pictures[scenario.name] = {
            "majority": points[~sample.fraud].tolist(),
            "minority": points[sample.fraud].tolist(),
        }
    there = pd.json_normalize([row for row in rows if row["overlap"] == overlap])
    recall = 1 - there.groupby("scenario", sort=False)["minority_error.mean"].median()
    return {"overlap": overlap, "median_minority_recall": recall.to_dict(), "points": pictures}


def _closest(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The model whose mean total error on balanced classes strays least above the best possible."""
    table = pd.json_normalize([row for row in rows if row["scenario"] == "balanced"])
    excess = table["total_error.mean"] - table["best_possible.total_error"]
    widest = excess.groupby(table["model"], sort=False).max()
    return {"model": widest.idxmin(), "largest_excess": float(widest.min())}


def _not_converged(experiment: Experiment, rows: list[dict[str, Any]]) -> Iterator[Finding]:
    for model in experiment.models:
        counts = [row["not_converged"] for row in rows if row["model"] == model]
        if sum(counts):
            yield Finding(
                "not-converged",
                "info",
                None,
                f"{sum(counts):,} of {len(counts) * experiment.repeats:,} fits of {model} stopped "
                "at their cap on steps.",
                "They count as they stood.",
            )


def run_experiment(
    experiment: Experiment, folder: Path, jobs: int | None = None, scheduler: str | None = None
) -> dict[str, Any]:
    """Run the experiment and return its summary. Results saved in `folder` are reused."""
    # Repeat by repeat, so that the progress bar moves evenly.
    draws = [
        _Draw(scenario, overlap, repeat)
        for repeat in range(experiment.repeats)
        for scenario, overlap in product(experiment.scenarios, experiment.overlaps)
    ]
    settings = {model: SETTINGS.get(model, {}) for model in experiment.models}
    # More repeats or overlaps change no result that is already there.
    fingerprint = repr((replace(experiment, repeats=0, overlaps=()), settings))
    with open_runner(experiment, jobs, scheduler, processes=True) as runner:
        tasks = {draw.name: draw for draw in draws}
        done = run_resumable(runner, _fit_models, tasks, folder, fingerprint, "Fitting")
    rows = list(_rows(experiment, done.results))
    return asdict(experiment) | {
        "fresh_points": 2 * FRESH_POINTS,
        "settings": settings,
        "scenarios": [asdict(scenario) for scenario in experiment.scenarios],
        "sets": len(draws),
        "reused": done.reused,
        "findings": [*done.notices, *_not_converged(experiment, rows)],
        "closest": _closest(rows),
        "results": rows,
        "example": _example(experiment, rows),
        "inputs": asdict(experiment),
    }


def results_csv(summary: dict[str, Any]) -> str:
    """A row for each scenario, overlap and model."""
    table = pd.json_normalize(summary["results"], sep="_")
    table["not_converged"] = table.pop("not_converged")
    return table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
