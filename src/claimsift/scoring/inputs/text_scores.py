"""Score free text for a model of amounts or classes, for all of its outputs at once.

A text model is a linear model on the terms of one column: words, pairs of words and parts of words.
There is one for each output, which is a class or the amount.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.text import TextModel, text_scores


def scores_of_texts(models: Sequence[TextModel], column: Column) -> np.ndarray:
    """Return a column's scores as claims × models, with NaN for a claim without words.

    The models must all have the same terms.
    """
    weights = np.column_stack([model.weights for model in models])
    return text_scores(column, models[0].places, weights)


def with_text_scores(
    values: np.ndarray, models: Sequence[TextModel], columns: Mapping[str, Column]
) -> np.ndarray:
    """Return the input `values` with a column added for the score of each text model.

    Models of the same column must be next to each other. `columns` has the texts by name.
    """
    groups = groupby(models, lambda model: model.column)
    scores = [scores_of_texts(list(group), columns[name]) for name, group in groups]
    return np.hstack([values, *scores])
