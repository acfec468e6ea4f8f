"""Find a model's inputs that are proxies ("stand-ins") for a protected column such as sex."""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.ranking import effective_count
from claimsift.monitoring.groups import Groups
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact

# An input is reported if its Cramér's V is at least this. Only the strongest five are.
_MIN_STRENGTH = 0.2
_MAX_NAMED = 5
# The association must be this many standard errors, so that chance names no input even among many.
_CRITICAL_Z = 5.0


@dataclass(frozen=True)
class StandIn:
    """A proxy input. `strength` is bias-corrected Cramér's V, from 0 (no link) to 1 (exact)."""

    column: str
    strength: float


def _cramers_v(groups: np.ndarray, bins: np.ndarray, row_weight: np.ndarray) -> float:
    """Return the bias-corrected Cramér's V between two sets of codes, or 0 if it may be chance."""
    claims = effective_count(row_weight)
    width = bins.max() + 1
    # The share of claims in each pair of group and bin, without empty rows or columns.
    table = np.bincount(groups * width + bins, row_weight, (groups.max() + 1) * width)
    table = table.reshape(-1, width) / row_weight.sum()
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    degrees_of_freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    # Pearson's chi-squared, less its mean under independence.
    excess = claims * ((table - expected) ** 2 / expected).sum() - degrees_of_freedom
    if excess < _CRITICAL_Z * math.sqrt(2 * degrees_of_freedom) + _CRITICAL_Z:
        return 0.0
    return math.sqrt(excess / max(claims * (min(table.shape) - 1) - degrees_of_freedom, excess))


def stand_ins(
    model: FraudArtifact, features: Features, groups: Groups, row_weight: np.ndarray
) -> list[StandIn]:
    """Return the inputs that tell most about the claims' `groups`, the strongest first."""
    candidates = [
        StandIn(item.name, _cramers_v(groups.index, histogram.bins(values), row_weight))
        for item, histogram, values in zip(
            model.inputs, model.histograms, features.values.T, strict=True
        )
    ]
    notable = [column for column in candidates if column.strength >= _MIN_STRENGTH]
    return sorted(notable, key=lambda column: -column.strength)[:_MAX_NAMED]
