"""Columns that help on shuffled claims and harm on later ones: they describe a passing wave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.checks.time_proxy import time_proxies
from claimsift.dataset.sample import Sample
from claimsift.evaluation.folds import Split, stratified_splits
from claimsift.findings import Finding
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.scoring.model_file.predictor import Predictor
from claimsift.training.fraud.calibration import HeldOutScores, best_slope
from claimsift.training.fraud.fit_cache import FitCache, FitTask
from claimsift.wording import setting

_PROBE = Candidate("logistic")
_SHUFFLED_FOLDS = 3
_MAX_PASSES = 3
# In standard errors.
_HELPS, _HARMS, _DIFFERS, _PROXY_HELPS = 1.0, 0.5, 2.5, 1.5


@dataclass(frozen=True)
class _Gains:
    """For each column, the log loss that it saves on an average claim, and the standard error."""

    mean: np.ndarray
    error: np.ndarray


def _probe(sample: Sample, task: FitTask) -> Predictor:
    fit = fit_candidate(task.candidate, sample.keep(task.columns).take(task.rows), task.seed)
    return fit.export()


def _gains(fits: FitCache, columns: Sequence[int], splits: Sequence[Split]) -> _Gains:
    probes = fits.run(_probe, [fits.task(_PROBE, columns, split.fit) for split in splits])
    savings, weights = [], []
    for probe, split in zip(probes, splits, strict=True):
        judged = fits.sample.take(split.judge).keep(columns)
        # Who was checked changes no claim's odds, and heavy audit weights would swamp the test.
        judged = replace(judged, weight=np.minimum(judged.weight, 1))
        score, parts = probe.score(judged.features.values), probe.explain(judged.features.values)
        whole = HeldOutScores(score, judged.fraud, judged.weight)
        # A fit that is too sure of itself would gain from the loss of any column, however sound.
        slope = min(best_slope([whole], True), 1)
        without = [replace(whole, score=score - part).losses(slope) for part in parts.T]
        savings.append(np.column_stack(without) - whole.losses(slope)[:, None])
        weights.append(judged.weight)
    saving, weight = np.vstack(savings), np.concatenate(weights)
    shares = weight / weight.sum()
    mean = shares @ saving
    return _Gains(mean, np.sqrt(shares**2 @ (saving - mean) ** 2))


def _shuffled(fits: FitCache, rows: np.ndarray) -> list[Split]:
    splits = stratified_splits(fits.sample.fraud[rows], _SHUFFLED_FOLDS, fits.seed)
    return [Split(rows[split.fit], rows[split.judge]) for split in splits]


def _finding(name: str, shuffled: _Gains, forward: _Gains, position: int, harms: bool) -> Finding:
    evidence: dict[str, float | str] = {
        "shuffled_gain": float(shuffled.mean[position]),
        "shuffled_error": float(shuffled.error[position]),
        "forward_gain": float(forward.mean[position]),
        "forward_error": float(forward.error[position]),
    }
    helps, later = (
        f"{abs(gains.mean[position]) * 1000:.1f} ± {gains.error[position] * 1000:.1f}"
        for gains in (shuffled, forward)
    )
    message = (
        f'"{name}" does not carry forward: per 1,000 claims it lowers the log loss by {helps} '
        f"on shuffled claims, and raises it by {later} on later ones."
    )
    if not harms:
        message = f'"{name}" mostly tells when a claim came in, and does not help on later claims.'
    hint = "It is left out; pass " + setting("keep") + " if you know that the pattern will last."
    return Finding("does-not-carry-forward", "warning", name, message, hint, evidence)


def unstable_columns(
    fits: FitCache,
    columns: Sequence[int],
    splits: Sequence[Split],
    kept: Sequence[str],
) -> dict[int, Finding]:
    """Those of the `columns` to drop, judged on the forward `splits` alone.

    A column goes if it helps on shuffled claims and harms on later ones. One that stands in for
    the time can learn any wave, so it goes unless it helps on later claims. The test repeats,
    since a wave can hide behind a stronger column that carries the same one.
    """
    features, seen = fits.sample.features, np.r_[splits[-1].fit, splits[-1].judge]
    assert fits.sample.time is not None, "forward splits follow a time"
    proxies = time_proxies(features.take(seen), fits.sample.time[seen])
    dropped: dict[int, Finding] = {}
    for _ in range(_MAX_PASSES):
        left = [column for column in columns if column not in dropped]
        free = np.array([features.names[column] not in kept for column in left])
        forward = _gains(fits, left, splits)
        harmful = free & (forward.mean < -_HARMS * forward.error)
        idle_proxy = free & np.isin(left, proxies) & (forward.mean <= _PROXY_HELPS * forward.error)
        if not (harmful | idle_proxy).any():
            break
        shuffled = _gains(fits, left, _shuffled(fits, splits[-1].fit))
        differs = shuffled.mean - forward.mean > _DIFFERS * np.hypot(shuffled.error, forward.error)
        harms = harmful & differs & (shuffled.mean > _HELPS * shuffled.error)
        found = np.flatnonzero(harms | idle_proxy).tolist()
        if len(found) in (0, len(left)):
            break
        for at in found:
            dropped[left[at]] = _finding(features.names[left[at]], shuffled, forward, at, harms[at])
    return dropped
