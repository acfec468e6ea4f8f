"""One contract for every method of the registry."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from claimsift.errors import InputError
from claimsift.evaluation.folds import Split, stratified_splits
from claimsift.evaluation.money import Money
from claimsift.models.family import Candidate
from claimsift.parallel.runner import open_runner
from claimsift.selection.criteria import CRITERIA
from claimsift.selection.fold import SearchFold
from claimsift.selection.methods.annealing import acceptance
from claimsift.selection.registry import METHODS, RANKERS
from claimsift.selection.search import (
    DEFAULT_CANDIDATE,
    Search,
    check_search,
    run_search,
    search_candidate,
)

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_finds_the_causes_and_fits_no_subset_twice(method, small, monkeypatch):
    sample, splits, causes = small
    fitted, scored = [], SearchFold.held_out_decisions
    monkeypatch.setattr(
        SearchFold,
        "held_out_decisions",
        lambda f, subset: fitted.append(subset) or scored(f, subset),
    )
    found = run_search(Search(method, DEFAULT_CANDIDATE), sample, splits, 0)
    assert set(causes) <= set(found.columns) and len(found.columns) <= 3
    assert len(fitted) == len(set(fitted))
    assert found.fits >= sum(bool(subset.columns) for subset in fitted)
    assert bool(found.trace) == bool(found.fits) == (method != "cfs") and not found.cut_short
    assert len(found.ranking) == (6 if method in RANKERS else 0)
    json.dumps([found.trace, found.ranking], allow_nan=False)


@every_method
def test_depends_on_neither_other_labels_nor_the_runner(method, small):
    sample, (split,), _ = small
    splits = [Split(split.fit, split.judge[::2])]
    fraud = sample.fraud.copy()
    fraud[split.judge[1::2]] ^= True
    search = pickle.loads(pickle.dumps(Search(method, Candidate("lda"), budget=16)))
    with open_runner(replace(sample, fraud=fraud), jobs=2) as runner:
        other = run_search(search, replace(sample, fraud=fraud), splits, 3, runner)
    assert other == run_search(search, sample, splits, 3)


@every_method
@pytest.mark.parametrize("budget", [2, 9])
def test_keeps_the_budget_and_the_kept_and_excluded_columns(method, budget, small):
    sample, _, causes = small
    idle = min(set(range(6)) - set(causes))
    search = Search(method, DEFAULT_CANDIDATE, budget=budget, kept=(idle,), excluded=causes[:1])
    splits = stratified_splits(sample.fraud, 2, 0)
    if (method, budget) == ("single", 2):
        with pytest.raises(InputError, match="takes 8 fits"):
            run_search(search, sample, splits, 0)
        return
    found = run_search(search, sample, splits, 0)
    assert found.fits <= budget
    assert idle in found.columns and causes[0] not in found.columns


@every_method
def test_selects_a_column_even_where_all_are_constant_in_the_split(method, small):
    sample, splits, _ = small
    sample = sample.keep([0, 1])
    flat = replace(sample.features, values=np.zeros_like(sample.features.values))
    found = run_search(Search(method, DEFAULT_CANDIDATE), replace(sample, features=flat), splits, 0)
    assert len(found.columns) == 1
    json.dumps([found.trace, found.ranking], allow_nan=False)


@pytest.mark.parametrize("method", RANKERS)
def test_top_takes_the_head_of_the_ranking(method, small):
    sample, splits, causes = small
    found = run_search(Search(method, DEFAULT_CANDIDATE, top=3), sample, splits, 0)
    head = [sample.features.names.index(entry["column"]) for entry in found.ranking[:3]]
    assert found.columns == tuple(sorted(head)) and set(head[:2]) == set(causes)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_any_criterion_leads_to_the_causes(criterion, small):
    sample, _, causes = small
    candidate = search_candidate(None, "none", None, criterion)
    search = Search("forward", candidate, criterion, money=Money(200, 1_000))
    found = run_search(search, sample, stratified_splits(sample.fraud, 3, 0), 0)
    # A figure at one cutoff is too noisy to be sure of both causes in so few claims.
    needed = 2 if criterion in ("auc", "average-precision") else 1
    assert len(set(causes) & set(found.columns)) >= needed and len(found.columns) <= 3
    first, last = found.trace[0]["value"], found.trace[-1]["value"]
    assert (last < first) == (criterion in ("e1", "e2"))


def test_annealing_starts_from_16_subsets_and_moves_c(small):
    sample, splits, _ = small
    candidate = Candidate("svm-linear", weight="balanced")
    found = run_search(Search("annealing", candidate), sample, splits, 0)
    assert 10 < found.trace[0]["fits"] <= 16
    assert found.trace[0]["value"] == found.trace[0]["best"]
    assert len({step["C"] for step in found.trace}) > 2
    assert found.candidate.settings["C"] == found.trace[-1]["C"]


@pytest.mark.parametrize(
    ("gain", "temperature", "chance"),
    [
        (-27, 10, 0.062973),
        (-7, 10, 0.331812),
        (13, 10, 0.785835),
        (43, 10, 0.986613),
        (13, 1, 0.999998),
        (13, 5, 0.930862),
        (13, 20, 0.657010),
        (-1e9, 0.1, 0),
    ],
)
def test_acceptance(gain, temperature, chance):
    assert acceptance(gain, temperature) == pytest.approx(chance, abs=5e-7)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"method": "anealing"}, 'did you mean "annealing"'),
        ({"criterion": "average_precison"}, 'did you mean "average-precision"'),
        ({"candidate": Candidate("svm-liner")}, 'did you mean "svm-linear"'),
        ({"criterion": "money"}, "`fraud_cost`"),
        ({"budget": 0}, "`budget` is 0"),
        ({"top": 2}, "forward gives none"),
    ],
)
def test_a_wrong_search_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        check_search(replace(Search("forward", DEFAULT_CANDIDATE), **change))
