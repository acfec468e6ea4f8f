"""The figures that a search rests on, against independent calculations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from claimsift.demo.synthetic import make_causes
from claimsift.evaluation.folds import stratified_splits
from claimsift.evaluation.money import Money
from claimsift.evaluation.variance import auc_variance
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.models.svm.estimator import SVM
from claimsift.selection.criteria import CRITERIA, HeldOutDecisions, criterion_for
from claimsift.selection.fold import SearchFold
from claimsift.selection.methods.margins import norm_changes
from claimsift.selection.precoded import Precoded
from claimsift.selection.search import DEFAULT_CANDIDATE, Search, run_search
from claimsift.selection.subsets import Subset


@pytest.fixture
def scored():
    random = np.random.default_rng(0)
    fraud = random.random(200) < 0.3
    return HeldOutDecisions(
        (fraud + random.normal(size=200)).round(1), -1.0, fraud, random.uniform(1, 2, 200)
    )


@pytest.mark.parametrize("name", CRITERIA)
def test_influence_is_the_derivative_in_the_claims_weight(name, scored):
    criterion = criterion_for(name, Money(1, 3), None)
    value, influence = criterion.measure(scored)
    for claim in range(0, 200, 9):
        nudged = scored.weight * np.where(np.arange(200) == claim, 1 + 1e-6, 1)
        moved = criterion.measure(replace(scored, weight=nudged))[0] - value
        assert influence[claim] == pytest.approx(moved / 1e-6, abs=1e-7)


def test_the_influence_on_the_auc_gives_delongs_variance(scored):
    influence = criterion_for("auc", None, None).measure(scored)[1]
    assert influence @ influence == pytest.approx(
        auc_variance(scored.decision, scored.fraud, scored.weight)
    )


@pytest.mark.parametrize(
    ("offset", "capacity", "saved"), [(0, None, 16), (-3.5, None, 9), (0, 0.25, 9), (None, None, 8)]
)
def test_money_refers_what_pays_up_to_capacity(offset, capacity, saved):
    claims = HeldOutDecisions(
        np.array([2, 1, -0.5, -1.0]), offset, np.array([1, 0, 1, 0]) > 0, np.ones(4)
    )
    assert criterion_for("money", Money(1, 10), capacity).measure(claims)[0] == saved / 4


@pytest.mark.parametrize(
    "candidate",
    [
        Candidate("svm-linear", {"C": 1.0}, weight=6.0),
        Candidate("svm-linear", balance="50/50"),
        Candidate("ridge", balance="20/80", weight=2.0),
        Candidate("logistic"),
    ],
    ids=lambda candidate: candidate.name,
)
def test_the_fast_way_gives_the_scores_of_a_plain_fit(candidate, sample_of):
    frame, _ = make_causes(1_200, seed=2, causes=4, columns=6)
    frame.iloc[::7, 0] = frame.iloc[::11, 1] = None
    sample = sample_of(frame)
    training, judged = sample.take(np.arange(1_200) % 3 > 0), sample.take(np.arange(0, 1_200, 3))
    fast = Precoded(candidate, training, judged.features, 5)
    for columns in [(1,), (1, 3, 5), (0, 2), tuple(range(6))]:
        fit = fit_candidate(candidate, training.keep(columns), 5)
        plain = fit.decide(judged.features.keep(columns))
        assert fast.decide(candidate, columns) == pytest.approx(plain, abs=1e-5)
        assert candidate.model == "svm-linear" or fast.offset == pytest.approx(fit.offset)


def test_solver_noise_ranks_no_claim(sample_of):
    """Without a fraud weight the best plane is flat, and only noise differs between claims."""
    random = np.random.default_rng(0)
    value = random.normal(size=2_000)
    fraud = random.random(2_000) < 0.04 + 0.04 * (value > 0)
    sample = sample_of(pd.DataFrame({"value": value.round(2), "fraud": fraud}))
    candidate, split = Candidate("svm-linear"), stratified_splits(sample.fraud, 2, 0)[0]
    assert np.ptp(fit_candidate(candidate, sample.take(split.fit), 0).decide(sample.features)) > 0
    assert (
        np.ptp(
            SearchFold(sample, split, candidate, 0)
            .held_out_decisions(Subset((0,), candidate))
            .decision
        )
        == 0
    )


def test_filters_give_the_textbook_values(small):
    sample, splits, causes = small
    values = dict(zip(sample.features.names, sample.features.values.T, strict=True))

    def scores(method):
        found = run_search(Search(method, DEFAULT_CANDIDATE, top=1), sample, splits, 0)
        return {entry["column"]: entry["score"] for entry in found.ranking}

    correlations = scores("pearson")
    for name in ("column_01", "column_03", "column_04"):
        expected = abs(np.corrcoef(values[name], sample.fraud)[0, 1])
        assert correlations[name] == pytest.approx(expected)
    category = values["column_02"].astype(int)
    nats = max(mutual_info_score(category, sample.fraud) - 3 / (2 * len(sample)), 0)
    assert 1 in causes or nats > 0
    assert scores("mutual-information")["column_02"] == pytest.approx(nats / np.log(2))
    assert scores("gain-ratio")["column_02"] == pytest.approx(
        nats / mutual_info_score(category, category)
    )


def test_a_kernel_that_is_linear_gives_the_linear_changes_in_norm():
    random = np.random.default_rng(0)
    rows = random.normal(size=(150, 4))
    fraud, source = rows @ [1, 0.5, -1, 0] + random.normal(size=150) > 0, np.array([0, 0, 1, 2])
    linear, kernel = SVM().fit(rows, fraud), SVM("polynomial", degree=1, gamma=1.0).fit(rows, fraud)
    assert norm_changes(kernel, source, range(3)) == pytest.approx(
        norm_changes(linear, source, range(3)), abs=0.01
    )


def test_radial_elimination_finds_columns_that_tell_only_together(sample_of):
    values = np.random.default_rng(0).normal(size=(700, 5)).round(2)
    frame = pd.DataFrame(values, columns=list("abcde")).assign(
        fraud=values[:, 1] * values[:, 3] > 0.3
    )
    sample = sample_of(frame)
    search = Search("svm-rfe", Candidate("svm-radial"))
    assert run_search(search, sample, stratified_splits(sample.fraud, 2, 0), 0).columns == (1, 3)


def test_of_two_copies_of_a_cause_one_stays(small):
    sample, splits, causes = small
    doubled = sample.keep([*causes, *causes])
    found = run_search(
        Search("backward", Candidate("logistic", {"shrink": False})), doubled, splits, 0
    )
    assert sorted(column % 2 for column in found.columns) == [0, 1]
