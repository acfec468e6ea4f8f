"""A category with many values, such as a zip code, as each value's shrunken fraud rate."""

import numpy as np

from claimsift.evaluation.probability import logit
from claimsift.models.encodings.building import Source
from claimsift.scoring.inputs.features import Input

MAX_INDICATORS = 40
_FOLDS = 10
_STRENGTHS = (5.0, 1_000.0)


def has_many_values(source: Source) -> bool:
    return int(np.count_nonzero(source.slot_counts)) > MAX_INDICATORS


def has_indicators(item: Input) -> bool:
    """Whether an input has so few values that it gets indicators, with blanks and rare ones."""
    return item.is_category and len(item.levels) + 2 <= MAX_INDICATORS


def _prior_strength(frauds: np.ndarray, claims: np.ndarray, rate: float) -> float:
    """Bühlmann's credibility constant: variance within a value over variance between values."""
    frauds, claims = frauds[claims > 0], claims[claims > 0]
    within = rate * (1 - rate)
    excess = claims @ (frauds / claims - rate) ** 2 - (len(claims) - 1) * within
    between = excess / (claims.sum() - claims @ claims / claims.sum())
    return float(np.clip(within / max(between, 1e-12), *_STRENGTHS))


def rate_effects(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Log-odds above the average: for each slot, and for each claim from the other folds."""
    sample, size = source.sample, len(source.input.levels) + 2
    # Copies of one claim, as balancing makes them, share a fold, so that no label leaks.
    jitter = np.random.default_rng(source.seed).random(len(sample.features.inputs))
    content = np.zeros(len(sample))
    for values, factor in zip(sample.features.values.T, jitter, strict=True):
        content += np.nan_to_num(values.astype(np.float32), copy=False) * factor
    _, distinct = np.unique(content.astype(np.float32), return_inverse=True)
    if distinct.max() < 2 * size:
        distinct = np.arange(len(sample))
    fold = np.random.default_rng(source.seed).integers(_FOLDS, size=len(sample))[distinct]

    cell = fold * size + source.slots
    claims, frauds = (
        np.bincount(cell, weight, _FOLDS * size).reshape(_FOLDS, size)
        for weight in (sample.weight, sample.weight * sample.fraud)
    )
    rate = sample.fraud_rate
    strength = _prior_strength(frauds.sum(axis=0), claims.sum(axis=0), rate)

    def effect(frauds: np.ndarray, claims: np.ndarray) -> np.ndarray:
        return logit((frauds + strength * rate) / (claims + strength)) - logit(rate)

    others = effect(frauds.sum(axis=0) - frauds, claims.sum(axis=0) - claims)
    return effect(frauds.sum(axis=0), claims.sum(axis=0)), others.ravel()[cell]
