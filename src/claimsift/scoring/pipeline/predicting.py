"""The one path to a predicted amount or class, for files, Python, HTTP and `monitor`."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.errors import InputError
from claimsift.reading.columns.column import Columns
from claimsift.reading.derived.operations import derivations_needed_for, derive
from claimsift.scoring.batch import Batch
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.inputs.features import build_features
from claimsift.scoring.inputs.text_scores import with_text_scores
from claimsift.scoring.linked_claims import linked_claim_names
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact, PredictionTarget
from claimsift.scoring.pipeline.novelties import Novelties, Novelty, find_novelties
from claimsift.scoring.pipeline.result_columns import (
    HIGH,
    LINKED_CLAIMS,
    LOW,
    PREDICTED,
    PROBABILITY_OF,
)
from claimsift.scoring.reasons.prediction import reasons_for
from claimsift.wording import setting


def result_names(kind: PredictionTarget) -> list[str]:
    """The figures that each claim gets."""
    return [PREDICTED, *([PROBABILITY_OF + name for name in kind.classes] or [LOW, HIGH])]


@dataclass(frozen=True)
class Prediction:
    """What a model says of some claims. `figures` has probabilities, or amounts with their ranges.

    `scores` are before calibration. `reasons` is None unless they were asked for.
    """

    kind: PredictionTarget
    batch: Batch
    scores: np.ndarray
    figures: np.ndarray
    reasons: np.ndarray | None
    novelties: Novelties

    @property
    def results(self) -> dict[str, np.ndarray]:
        """The figures by name."""
        columns = list(self.figures.T)
        if self.kind.classes:
            columns.insert(0, np.array(self.kind.classes, object)[self.figures.argmax(axis=1)])
        return dict(zip(result_names(self.kind), columns, strict=True))

    @property
    def links(self) -> dict[str, np.ndarray]:
        linked = self.batch.linked
        return {LINKED_CLAIMS.name: linked_claim_names(linked)} if linked else {}


def _time_novelties(model: PredictionArtifact, time: np.ndarray) -> Novelties:
    if not (model.scale and (name := model.trend_column)):
        return {}
    rows = np.flatnonzero(~(time <= model.scale.inflation.horizon))
    return {Novelty("beyond-the-trend", name): rows} if rows.size else {}


def predict(
    model: PredictionArtifact,
    columns: Columns,
    linked: LinkedClaims | None = None,
    *,
    reasons: bool = False,
    spellings: Columns | None = None,
) -> Prediction:
    """Predict for claims, as `assess` scores them for fraud, and with the same arguments."""
    columns = derive(columns, derivations_needed_for(model.derived, model.needed_names))
    features = build_features(columns, model.inputs, linked.inputs if linked else {})
    values = with_text_scores(features.values, model.texts, columns)
    time = (
        columns[model.trend_column].values if model.trend_column else np.full(len(values), np.nan)
    )
    scores = model.raw_scores(values)
    figures = model.predictions(scores, time)
    batch = Batch(columns, features, None, None, linked)
    quoted = replace(batch, columns=columns | (spellings or {}))
    chosen = figures[:, : model.target.outputs].argmax(axis=1)
    return Prediction(
        model.target,
        batch,
        scores,
        figures,
        reasons_for(model, quoted, values, chosen, time) if reasons else None,
        find_novelties(model, quoted) | _time_novelties(model, time),
    )


def refuse_fraud_settings(model: PredictionArtifact, **given: object) -> None:
    """Refuse the first of these settings that was given."""
    for name in (name for name, value in given.items() if value is not None and value is not False):
        raise InputError(
            setting(name)
            + f" needs a fraud model, and this one predicts {model.target.described}.",
            "leave it out.",
        )
