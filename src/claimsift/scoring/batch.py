"""From typed columns to the inputs of a trained model."""

from dataclasses import dataclass

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.column import Columns
from claimsift.features.derived import derive, needed_for
from claimsift.features.inputs import Features, features_from


@dataclass(frozen=True)
class Batch:
    """Claims as a model reads them. `columns` includes the derived ones."""

    columns: Columns
    features: Features
    amount: np.ndarray | None


def build_batch(model: ModelArtifact, columns: Columns) -> Batch:
    """Derive the model's inputs from `columns`, which has at least `model.needed_types`."""
    columns = derive(columns, needed_for(model.derived, model.needed_names))
    amount = columns[model.roles.amount].values if model.roles.amount else None
    return Batch(columns, features_from(columns, model.inputs), amount)
