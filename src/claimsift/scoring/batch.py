"""Turn typed claims into the numbers that a trained model takes as its inputs.

Typed claims have had their cells parsed as numbers, dates or categories. A link is a column, such
as a phone number, whose shared values tie claims together. A derived column is computed from
others, as the days between two dates are.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from claimsift.reading.columns.column import Columns
from claimsift.reading.columns.typed_claims import TypedClaims
from claimsift.reading.derived.operations import derivations_needed_for, derive
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.inputs.features import Features, build_features
from claimsift.scoring.inputs.text_scores import with_text_scores
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact, FraudArtifact


@dataclass(frozen=True)
class Batch:
    """A model's inputs for some claims.

    `columns` has the model's columns, derived ones included, for reasons and notices to quote.
    `values` is the matrix that the model scores, with a row for each claim. It has the `features`,
    followed in a model of amounts or classes by the scores of its texts.
    `linked` places the claims among earlier ones, if the model has links.

    `amount` and `counted_amount` are None unless this is a fraud model with an amount column.
    `amount` is the amount claimed, as written. `counted_amount` is used for money, and has extreme
    amounts capped: one placeholder such as 9999999 would otherwise outweigh all the other claims.
    """

    columns: Columns
    features: Features
    values: np.ndarray
    linked: LinkedClaims | None
    amount: np.ndarray | None = None
    counted_amount: np.ndarray | None = None

    @property
    def text_scores(self) -> dict[str, np.ndarray]:
        """A copy of each input that is the score of a text column, by that column's name."""
        pairs = zip(self.features.inputs, self.features.values.T, strict=True)
        return {item.name: values.copy() for item, values in pairs if item.origin == "text"}


def cap_extreme_amounts(amount: np.ndarray, span: tuple[float, float] | None) -> np.ndarray:
    """Cap the amounts that lie far outside `span`, the least and greatest amount in training.

    An amount is far outside if it is below twice the least (or below 0, if none was negative), or
    if it exceeds the greatest by more than the width of the span above 0. It is then clipped to the
    span, widened to include 0.
    """
    if span is None:
        return amount
    least, greatest = min(span[0], 0), max(span[1], 0)
    is_extreme = (amount < 2 * least) | (amount > 2 * greatest - max(span[0], 0))
    return np.where(is_extreme, amount.clip(least, greatest), amount)


def build_batch(
    model: BaseArtifact,
    claims: TypedClaims,
    linked: LinkedClaims | None,
    text_scores: Mapping[str, np.ndarray] | None = None,
) -> Batch:
    """Compute the model's inputs. `claims` has at least the columns in `model.needed_types`.

    Pass the `text_scores` of an earlier batch of the same claims to avoid scoring texts again.
    """
    columns = {needed.name: claims.columns[needed.name] for needed in model.needed_types}
    columns = derive(columns, derivations_needed_for(model.derived, model.needed_names))
    # Messages quote a value as its own claim spelt it, where reading kept that spelling.
    as_spelt = columns | claims.spellings
    link_inputs = linked.inputs if linked else {}
    if not isinstance(model, FraudArtifact):
        features = build_features(columns, model.inputs, link_inputs)
        values = with_text_scores(features.values, model.texts, columns)
        return Batch(as_spelt, features, values, linked)
    if not text_scores:
        text_scores = {text.column: text.score(columns[text.column]) for text in model.texts}
    features = build_features(columns, model.inputs, {**text_scores, **link_inputs})
    amount = counted = None
    if name := model.roles.amount:
        amount = columns[name].values
        counted = cap_extreme_amounts(amount, model.facts.span(name))
    return Batch(as_spelt, features, features.values, linked, amount, counted)
