"""Find inputs that say the same thing: an age and its band, or a total and its main part."""

from itertools import permutations

import numpy as np
import pandas as pd

from claimsift.scoring.inputs.features import Features

# One input determines another if it saves this share of the errors in guessing the other, or if
# their rank correlation is this strong.
_MIN_ERRORS_SAVED = 0.7
_MIN_RANK_CORRELATION = 0.9
# A comparison needs this many claims with both values, or this many errors to save.
_MIN_CLAIMS = 20
# Only this many of a column's commonest values are compared.
_MAX_VALUES = 300
# A number with more distinct values than this is cut into this many quantile bins.
_NUMBER_BINS = 60


def _codes(values: np.ndarray, is_category: bool) -> np.ndarray:
    """Return a small whole number for each value or bin. A blank or an uncommon value is -1."""
    column = pd.Series(values)
    if not is_category and column.nunique() > _NUMBER_BINS:
        column = column.rank(pct=True) * _NUMBER_BINS // 1
    return column.value_counts().index[:_MAX_VALUES].get_indexer(pd.Index(column))


def _predicts(given: np.ndarray, other: np.ndarray) -> bool:
    """Return whether knowing the codes `given` saves most errors in guessing the codes `other`.

    This is Goodman and Kruskal's lambda. Each claim is left out of its own guess, or a column of
    many values would predict any other.
    """
    both = (given >= 0) & (other >= 0)
    given, other = given[both], other[both]
    blind_errors = len(other) - np.bincount(other, minlength=1).max()
    if blind_errors < _MIN_CLAIMS:
        return False
    width = other.max() + 1
    table = np.bincount(given * width + other, minlength=(given.max() + 1) * width)
    # For each given value, the counts of the two commonest other values. The guess is right for
    # the claims of the commonest, if it still leads with one of them left out.
    second, first = np.partition(table.reshape(-1, width), -2, axis=1)[:, -2:].T
    errors = len(other) - first[first - 1 > second].sum()
    return bool(errors <= (1 - _MIN_ERRORS_SAVED) * blind_errors)


def redundant_groups(features: Features) -> list[list[int]]:
    """Return groups of positions, each of one input and those that it all but determines."""
    is_category = np.array([item.is_category for item in features.inputs])
    ranks = pd.DataFrame(np.where(is_category, np.nan, features.values)).rank()
    determines = ranks.corr(min_periods=_MIN_CLAIMS).abs().to_numpy() >= _MIN_RANK_CORRELATION
    np.fill_diagonal(determines, True)
    codes = list(map(_codes, features.values.T, is_category))
    for given, other in permutations(range(len(codes)), 2):
        determines[given, other] |= _predicts(codes[given], codes[other])

    groups = []
    ungrouped = np.ones(len(codes), bool)
    # The input that determines most others heads the first group, and no input joins two groups.
    for head in np.argsort(-determines.sum(axis=1), kind="stable"):
        members = np.flatnonzero(determines[head] & ungrouped)
        if ungrouped[head] and len(members) > 1:
            groups.append(members.tolist())
            ungrouped[members] = False
    return groups
