"""The one scoring path: typed columns in, decisions out. Files, Python and HTTP all use it."""

from dataclasses import dataclass

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.artifact.policy import Decisions
from claimsift.columns.column import Columns
from claimsift.features.derived import derive, needed_for
from claimsift.features.inputs import Features, features_from


@dataclass(frozen=True)
class Batch:
    """Claims as a model reads them. `columns` includes the derived ones."""

    columns: Columns
    features: Features
    amount: np.ndarray | None


def prepare(model: ModelArtifact, columns: Columns) -> Batch:
    """`columns` has at least `model.needed_types`."""
    columns = derive(columns, needed_for(model.derived, model.needed_names))
    amount = columns[model.roles.amount].values if model.roles.amount else None
    return Batch(columns, features_from(columns, model.inputs), amount)


def decide(model: ModelArtifact, batch: Batch) -> Decisions:
    return model.policy.decide(model.predictor.score(batch.features.values), batch.amount)
