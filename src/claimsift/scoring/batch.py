"""From typed columns to the inputs of a trained model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from claimsift.reading.columns.column import Columns
from claimsift.reading.derived.operations import derivations_needed_for, derive
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.inputs.features import Features, build_features
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact


@dataclass(frozen=True)
class Batch:
    """Claims as a model reads them. `columns` includes the derived ones.

    `amount` is as the claims have it. `counted_amount` is for money, and differs where the amount
    is odd: one placeholder such as 9999999 would otherwise outweigh all the other claims.
    """

    columns: Columns
    features: Features
    amount: np.ndarray | None
    counted_amount: np.ndarray | None
    linked: LinkedClaims | None = None

    @property
    def text_scores(self) -> dict[str, np.ndarray]:
        pairs = zip(self.features.inputs, self.features.values.T, strict=True)
        return {item.name: values.copy() for item, values in pairs if item.origin == "text"}


def counted_amount(amount: np.ndarray, span: tuple[float, float] | None) -> np.ndarray:
    """The amounts, with those far outside the `span` of training's taken as its ends."""
    if span is None:
        return amount
    least, greatest = min(span[0], 0), max(span[1], 0)
    odd = (amount < 2 * least) | (amount > 2 * greatest - max(span[0], 0))
    return np.where(odd, amount.clip(least, greatest), amount)


def build_batch(
    model: FraudArtifact,
    columns: Columns,
    linked: LinkedClaims | None = None,
    text_scores: Mapping[str, np.ndarray] | None = None,
) -> Batch:
    """Derive the model's inputs from `columns`, which has at least `model.needed_types`.

    A model with links also needs the claims' places in its history. `text_scores` from an
    earlier batch of the same claims spare reading their texts again.
    """
    columns = derive(columns, derivations_needed_for(model.derived, model.needed_names))
    computed = dict(text_scores or {t.column: t.score(columns[t.column]) for t in model.texts})
    features = build_features(columns, model.inputs, computed | (linked.inputs if linked else {}))
    if not (name := model.roles.amount):
        return Batch(columns, features, None, None, linked)
    amount = columns[name].values
    return Batch(columns, features, amount, counted_amount(amount, model.facts.span(name)), linked)
