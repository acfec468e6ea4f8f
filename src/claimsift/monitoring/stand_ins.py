"""Columns of a model that stand in for a protected one."""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.features.inputs import Features
from claimsift.measures.ranking import effective_count
from claimsift.monitoring.groups import Groups

_NOTABLE = 0.2
_MOST_NAMED = 5
# In standard errors: luck should name no column, however many there are.
_CLEAR = 5.0


@dataclass(frozen=True)
class StandIn:
    """`strength` is Cramér's V, less its luck: 0 for no link, and 1 where it tells the group."""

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
    if excess < _CLEAR * math.sqrt(2 * freedom) + _CLEAR:
        return 0.0
    return math.sqrt(excess / max(claims * (min(table.shape) - 1) - freedom, excess))


def stand_ins(
    model: ModelArtifact, features: Features, groups: Groups, row_weight: np.ndarray
) -> list[StandIn]:
    found = [
        StandIn(own.name, _strength(groups.index, seen.bins(values), row_weight))
        for own, seen, values in zip(model.inputs, model.histograms, features.values.T, strict=True)
    ]
    notable = [own for own in found if own.strength >= _NOTABLE]
    return sorted(notable, key=lambda own: -own.strength)[:_MOST_NAMED]
