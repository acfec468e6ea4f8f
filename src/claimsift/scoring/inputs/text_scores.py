"""Scoring texts for all of a model's outputs at once."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.text import TextModel, texts_at, token_weights, tokenise

_TEXTS_AT_ONCE = 10_000


def scores_of_texts(models: Sequence[TextModel], column: Column) -> np.ndarray:
    """Claims × models, which share their terms. A claim without words has NaN."""
    weights = np.column_stack([model.weights for model in models])
    scores = np.empty((len(column.values), len(models)))
    for start in range(0, len(scores), _TEXTS_AT_ONCE):
        rows = slice(start, start + _TEXTS_AT_ONCE)
        tokens = tokenise(texts_at(column, rows))
        parts = token_weights(tokens, models[0].places, weights)[tokens.code].T * tokens.scale
        totals = [np.bincount(tokens.text, part, len(tokens.words)) for part in parts]
        scores[rows] = np.where(tokens.words > 0, totals, np.nan).T
    return scores


def with_text_scores(
    values: np.ndarray, models: Sequence[TextModel], columns: Mapping[str, Column]
) -> np.ndarray:
    """The values of a model's inputs, followed by the score of each of its text `models`."""
    groups = groupby(models, lambda model: model.column)
    return np.hstack([values, *(scores_of_texts(list(of), columns[name]) for name, of in groups)])
