import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.dataset.prepare import prepare
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.synthetic import make_claims
from claimsift.errors import InputError
from claimsift.evaluation.resampling import bootstrap_draws, holdout_parts
from claimsift.study.folds import Protocol, claim_usage

PROTOCOLS = [
    Protocol("holdout", 0),
    Protocol("k-fold", 0, folds=4),
    Protocol("repeated", 0, folds=3, repeats=2),
    Protocol("bootstrap", 0, repeats=3),
    Protocol("forward", 0, folds=3),
]


@pytest.fixture(scope="module")
def claims():
    return prepare(make_claims(1500).claims, ClaimSettings(target="fraud")).labelled


def test_the_holdout_is_70_15_15_in_claims_and_in_frauds():
    fraud = np.arange(15_100) < 892
    part = holdout_parts(fraud, seed=3)
    assert np.bincount(part).tolist() == [10_570, 2_265, 2_265]
    assert np.bincount(part, fraud) == pytest.approx([624.4, 133.8, 133.8], abs=1)


@given(st.integers(0, 10**6))
def test_copies_of_a_claim_stay_together(seed):
    random = np.random.default_rng(seed)
    groups, fraud = random.integers(0, 80, 200), random.random(200) < 0.1
    for way in (holdout_parts, bootstrap_draws):
        assert len(set(zip(groups, way(fraud, seed, groups), strict=True))) == len(set(groups))


def test_a_bootstrap_keeps_the_size_of_each_class():
    fraud = np.arange(5_000) < 300
    draws = bootstrap_draws(fraud, seed=0)
    assert (draws[fraud].sum(), draws.sum()) == (300, 5_000)
    assert (draws == 0).mean() == pytest.approx(np.exp(-1), abs=0.02)


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda protocol: protocol.name)
def test_no_choice_sees_a_claim_that_judges_it(claims, protocol):
    folds = [protocol.fold(claims, number) for number in range(protocol.count(claims))]
    assert len({fold.judge.tobytes() for fold in folds}) == protocol.folds * protocol.repeats
    for number, fold in enumerate(folds):
        rows = np.r_[fold.fit, fold.validation, fold.judge]
        assert len(set(rows)) == len(rows)
        for split in protocol.search_splits(claims, fold.fit, 3):
            assert not set(fold.fit[split.fit]) & set(fold.fit[split.judge])
        for other in protocol.selection_folds(number):
            assert not set(folds[other].judge) & set(fold.judge)


def test_forward_folds_and_their_searches_look_only_back(claims):
    protocol = PROTOCOLS[-1]
    fold = protocol.fold(claims, 2)
    time = claims.time[fold.fit]
    assert time.max() < claims.time[fold.judge].min()
    for split in protocol.search_splits(claims, fold.fit, 3):
        assert time[split.fit].max() < time[split.judge].min()


def test_a_fold_without_frauds_is_refused(claims):
    with pytest.raises(InputError, match="lacks one of the two"):
        claim_usage(Protocol("k-fold", 0, folds=int(claims.sample.fraud.sum()) + 1), claims, "plan")
