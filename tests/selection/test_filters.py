"""What the forest's ranking and the search without a model each do that others do not."""

import numpy as np
import pytest
from scipy.stats.contingency import association, crosstab

from claimsift.dataset.sample import Sample
from claimsift.evaluation.folds import stratified_splits
from claimsift.scoring.inputs.features import Features, Input
from claimsift.selection.methods.correlation_search import cramers_v, merit
from claimsift.selection.search import DEFAULT_CANDIDATE, Search, run_search


def search(method, columns, fraud, **settings):
    inputs = tuple(Input(name=name, kind="number") for name in columns)
    features = Features(np.array([*columns.values()], float).T, inputs)
    sample, splits = Sample(features, fraud, np.ones(len(fraud))), stratified_splits(fraud, 2, 0)
    found = run_search(Search(method, DEFAULT_CANDIDATE, **settings), sample, splits, 0)
    return {features.names[column] for column in found.columns}, found


def test_cramers_v_and_the_merit_have_their_textbook_values():
    first, noise = np.random.default_rng(0).integers(4, size=(2, 500))
    second = (first + noise) // 3
    found = cramers_v(first, second, np.full(500, 1 / 500), np.inf)
    assert found == pytest.approx(association(crosstab(first, second).count))
    # k·r / √(k + k(k − 1)·ρ)
    assert merit([0, 1, 2], lambda a, b: 0.4 if a < 0 else 0.5) == pytest.approx(1.2 / 6**0.5)


def test_cfs_takes_one_of_two_copies_and_fits_nothing():
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 3_000))
    fraud = 1.3 * a + b + random.normal(size=3_000) > 2
    names, found = search("cfs", {"a": a, "twice a": 2 * a, "b": b, "noise": noise}, fraud)
    assert (names, found.fits) == ({"a", "b"}, 0)


def test_the_forest_sees_columns_that_only_work_together_and_not_those_of_many_values():
    random = np.random.default_rng(0)
    (a, b), noise = random.integers(2, size=(2, 3_000)), random.normal(size=(3, 3_000))
    fraud = random.random(3_000) < np.where(a == b, 0.05, 0.4)
    columns = {"a": a, "b": b, **{f"noise {k}": values for k, values in enumerate(noise)}}
    names, found = search("forest-importance", columns, fraud, top=2)
    assert names == {"a", "b"}
    assert found.ranking[0]["score"] == 100 > 2 * found.ranking[2]["score"]
