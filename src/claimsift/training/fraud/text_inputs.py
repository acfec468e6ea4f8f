"""Each text's score as an input, fitted on one round's history and on no other claims."""

from dataclasses import replace

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.prepare import PreparedDataset
from claimsift.models.text import cross_fit_text
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.inputs.text import TextModel

_FOLDS = 5


def _with_scores(
    features: Features, rows: np.ndarray, dataset: Dataset, history: LabelledClaims, seed: int
) -> tuple[Features, list[TextModel]]:
    """`features`, which are of the dataset's `rows`, with each text's score, and the models.

    Claims are in order of time, so each fold is a stretch of it, and a passing turn of phrase does
    not look better than it will do.
    """
    place = np.empty(len(dataset), np.intp)
    place[rows] = np.arange(len(rows))
    at = place[history.rows]
    # Fitting takes claims in the order given, which must not be the file's.
    order = np.r_[at, np.setdiff1d(np.arange(len(rows)), at)]
    others = (0, len(rows) - len(at))
    fold = np.pad(np.arange(len(at)) * _FOLDS // len(at), others, constant_values=-1)
    fraud, weight = np.pad(history.sample.fraud, others), np.pad(history.sample.weight, others)
    values, models = features.values.copy(order="F"), []
    for position, item in enumerate(features.inputs):
        if item.origin == "text":
            column = dataset.columns[item.name].take(rows[order])
            model, values[order, position] = cross_fit_text(column, fraud, weight, fold, seed)
            models.append(model)
    return Features(values, features.inputs), models


def has_text(features: Features) -> bool:
    return any(item.origin == "text" for item in features.inputs)


def with_round_texts(
    dataset: Dataset, claims: LabelledClaims, history: np.ndarray, seed: int
) -> LabelledClaims:
    """The claims with text scores that only the outcomes at `history` have shaped."""
    if not has_text(dataset.features):
        return claims
    sample = claims.sample
    features, _ = _with_scores(sample.features, claims.rows, dataset, claims.take(history), seed)
    return replace(claims, sample=replace(sample, features=features))


def with_final_texts(prepared: PreparedDataset, seed: int) -> PreparedDataset:
    """The dataset with text scores that all its outcomes have shaped, and with their models."""
    dataset, claims = prepared.dataset, prepared.labelled
    if not has_text(dataset.features):
        return prepared
    features, models = _with_scores(
        dataset.features, np.arange(len(dataset)), dataset, claims, seed
    )
    return replace(
        prepared,
        dataset=replace(dataset, features=features, texts=tuple(models)),
        labelled=replace(
            claims, sample=replace(claims.sample, features=features.take(claims.rows))
        ),
    )
