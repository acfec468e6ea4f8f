"""Columns of a model that stand in for a protected one."""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.ranking import effective_count
from claimsift.monitoring.groups import Groups
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact

_NOTABLE = 0.2
_MAX_NAMED = 5
# In standard errors: chance should name no column, however many there are.
_CRITICAL_Z = 5.0


@dataclass(frozen=True)
class StandIn:
    """A proxy column. `strength` is bias-corrected Cramér's V: 1 where it tells the group."""

    column: str
    strength: float


def _strength(groups: np.ndarray, bins: np.ndarray, row_weight: np.ndarray) -> float:
    claims, width = effective_count(row_weight), bins.max() + 1
    table = np.bincount(groups * width + bins, row_weight, (groups.max() + 1) * width)
    table = table.reshape(-1, width) / row_weight.sum()
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0.0
    unrelated = np.outer(table.sum(axis=1), table.sum(axis=0))
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    excess = claims * ((table - unrelated) ** 2 / unrelated).sum() - freedom
    if excess < _CRITICAL_Z * math.sqrt(2 * freedom) + _CRITICAL_Z:
        return 0.0
    return math.sqrt(excess / max(claims * (min(table.shape) - 1) - freedom, excess))


def stand_ins(
    model: FraudArtifact, features: Features, groups: Groups, row_weight: np.ndarray
) -> list[StandIn]:
    found = [
        StandIn(item.name, _strength(groups.index, histogram.bins(values), row_weight))
        for item, histogram, values in zip(
            model.inputs, model.histograms, features.values.T, strict=True
        )
    ]
    notable = [column for column in found if column.strength >= _NOTABLE]
    return sorted(notable, key=lambda column: -column.strength)[:_MAX_NAMED]
