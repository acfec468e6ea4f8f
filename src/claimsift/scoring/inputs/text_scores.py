"""Scores free text for a model of amounts or classes, for all of its outputs at once."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.text import TextModel, texts_at, token_weights, tokenise

_TEXTS_AT_ONCE = 10_000


def scores_of_texts(models: Sequence[TextModel], column: Column) -> np.ndarray:
    """Return a column's scores as claims × models, with NaN for a claim without words.

    The models must all have the same terms.
    """
    weights = np.column_stack([model.weights for model in models])
    scores = np.empty((len(column.values), len(models)))
    for start in range(0, len(scores), _TEXTS_AT_ONCE):
        rows = slice(start, start + _TEXTS_AT_ONCE)
        tokens = tokenise(texts_at(column, rows))
        # Models × tokens: what each token adds to the score of its text.
        parts = token_weights(tokens, models[0].places, weights)[tokens.code].T * tokens.scale
        totals = [np.bincount(tokens.text, part, len(tokens.words)) for part in parts]
        scores[rows] = np.where(tokens.words > 0, totals, np.nan).T
    return scores


def with_text_scores(
    values: np.ndarray, models: Sequence[TextModel], columns: Mapping[str, Column]
) -> np.ndarray:
    """Return the input `values` with a column added for the score of each text model.

    Models of the same column must be next to each other. `columns` has the texts by name.
    """
    groups = groupby(models, lambda model: model.column)
    return np.hstack(
        [
            values,
            *(
                scores_of_texts(list(column_models), columns[name])
                for name, column_models in groups
            ),
        ]
    )
