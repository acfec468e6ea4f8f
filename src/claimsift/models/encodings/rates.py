"""Target encoding: a category of many values, such as a zip code, as shrunken fraud rates.

A `source` is one input column with its training values. It has a slot for each common value
(`levels`), one for all rare values, and one for blanks.
"""

import numpy as np

from claimsift.evaluation.probability import logit
from claimsift.models.encodings.building import TrainingInput
from claimsift.scoring.inputs.features import Input

# A category with more values than this is encoded by fraud rates, and not by indicators.
MAX_INDICATORS = 40
# A training claim is encoded by the rates in the other nine of ten folds.
_FOLDS = 10
# The least and greatest strength of the prior, as a number of claims at the overall fraud rate.
_STRENGTHS = (5.0, 1_000.0)


def has_many_values(source: TrainingInput) -> bool:
    """Return whether a category has too many values in training for an indicator each."""
    return int(np.count_nonzero(source.slot_counts)) > MAX_INDICATORS


def has_indicators(item: Input) -> bool:
    """Return whether an input is a category that gets indicators in any sample of the claims."""
    return item.is_category and len(item.levels) + 2 <= MAX_INDICATORS


def _prior_strength(frauds: np.ndarray, claims: np.ndarray, rate: float) -> float:
    """Return Bühlmann's credibility constant: variance within values over that between them."""
    frauds, claims = frauds[claims > 0], claims[claims > 0]
    within = rate * (1 - rate)
    excess = claims @ (frauds / claims - rate) ** 2 - (len(claims) - 1) * within
    between = excess / (claims.sum() - claims @ claims / claims.sum())
    return float(np.clip(within / max(between, 1e-12), *_STRENGTHS))


def rate_effects(source: TrainingInput) -> tuple[np.ndarray, np.ndarray]:
    """Return (an effect for each slot, an out-of-fold effect for each training claim).

    An effect is the log-odds of a value's shrunken fraud rate, minus those of the overall rate.
    """
    sample, size = source.sample, len(source.input.levels) + 2
    # Copies of one claim, as balancing makes them, share a fold, so that no label leaks.
    multipliers = np.random.default_rng(source.seed).random(len(sample.features.inputs))
    row_hash = np.zeros(len(sample))
    for values, factor in zip(sample.features.values.T, multipliers, strict=True):
        row_hash += np.nan_to_num(values.astype(np.float32), copy=False) * factor
    _, distinct = np.unique(row_hash.astype(np.float32), return_inverse=True)
    # With so few distinct rows, equal rows are different claims, and keeping them together would
    # hold out whole values. Each row then gets its own fold at random.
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

    out_of_fold = effect(frauds.sum(axis=0) - frauds, claims.sum(axis=0) - claims)
    return effect(frauds.sum(axis=0), claims.sum(axis=0)), out_of_fold.ravel()[cell]
