"""Finding inputs that say one thing, such as an age and its band, or a total and its main part."""

from itertools import permutations

import numpy as np
import pandas as pd

from claimsift.scoring.inputs.features import Features

_LEAST_ERRORS_SAVED = 0.7
_LEAST_RANK_CORRELATION = 0.9
_MIN_CLAIMS = 20
_MAX_VALUES, _NUMBER_BINS = 300, 60


def _codes(values: np.ndarray, is_category: bool) -> np.ndarray:
    """Small whole numbers for the values. A blank or an uncommon category is −1."""
    column = pd.Series(values)
    if not is_category and column.nunique() > _NUMBER_BINS:
        column = column.rank(pct=True) * _NUMBER_BINS // 1
    return column.value_counts().index[:_MAX_VALUES].get_indexer(pd.Index(column))


def _predicts(given: np.ndarray, other: np.ndarray) -> bool:
    """Whether knowing `given` saves most errors in guessing `other` (Goodman and Kruskal's λ).

    Each claim is left out of its own guess, or a column of many values would predict any other.
    """
    both = (given >= 0) & (other >= 0)
    given, other = given[both], other[both]
    blind_errors = len(other) - np.bincount(other, minlength=1).max()
    if blind_errors < _MIN_CLAIMS:
        return False
    width = other.max() + 1
    table = np.bincount(given * width + other, minlength=(given.max() + 1) * width)
    second, first = np.partition(table.reshape(-1, width), -2, axis=1)[:, -2:].T
    errors = len(other) - first[first - 1 > second].sum()
    return bool(errors <= (1 - _LEAST_ERRORS_SAVED) * blind_errors)


def redundant_groups(features: Features) -> list[list[int]]:
    """Groups of positions, each of one input and those that it all but determines."""
    is_category = np.array([item.is_category for item in features.inputs])
    ranks = pd.DataFrame(np.where(is_category, np.nan, features.values)).rank()
    tells = ranks.corr(min_periods=_MIN_CLAIMS).abs().to_numpy() >= _LEAST_RANK_CORRELATION
    np.fill_diagonal(tells, True)
    codes = list(map(_codes, features.values.T, is_category))
    for given, other in permutations(range(len(codes)), 2):
        tells[given, other] |= _predicts(codes[given], codes[other])

    groups, free = [], np.ones(len(codes), bool)
    for head in np.argsort(-tells.sum(axis=1), kind="stable"):
        members = np.flatnonzero(tells[head] & free)
        if free[head] and len(members) > 1:
            groups.append(members.tolist())
            free[members] = False
    return groups
