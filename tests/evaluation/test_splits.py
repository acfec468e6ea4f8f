import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.dataset.sample import subsample_rows, weights_at_rate
from claimsift.evaluation.folds import forward_splits, stratified_splits, time_blocks


@given(st.integers(0, 10_000), st.integers(1, 60), st.floats(0.02, 0.5))
def test_forward_splits_never_look_ahead_or_split_a_moment(seed, moments, rate):
    random = np.random.default_rng(seed)
    time = random.integers(0, moments, 400).astype(float)
    time[:10] = np.nan
    fraud = random.random(400) < rate
    for split in forward_splits(time_blocks(time, fraud, most=5, fewest=8)):
        assert np.nanmax(time[split.fit]) < time[split.judge].min()
        assert min(fraud[split.fit].sum(), fraud[split.judge].sum()) >= 8


def test_a_period_without_fraud_joins_its_neighbour():
    time = np.repeat([1.0, 2, 3, 4], 100)
    fraud = (np.arange(400) % 10 == 0) & (time != 2)
    assert time_blocks(time, fraud, most=5, fewest=8)[::100].tolist() == [0, 1, 1, 2]


def test_stratified_folds_share_the_frauds_and_keep_copies_together():
    groups = np.arange(400) // 2
    fraud = groups < 20
    for split in stratified_splits(fraud, 4, seed=0, groups=groups):
        assert fraud[split.judge].sum() == 10
        assert not set(groups[split.fit]) & set(groups[split.judge])


@pytest.mark.parametrize("frauds", [10, 500, 990])
def test_thinning_keeps_the_totals(frauds):
    fraud = np.arange(1_000) < frauds
    rows, factor = subsample_rows(fraud, 300, seed=0)
    assert len(rows) == 300
    assert (factor.sum(), factor @ fraud[rows]) == pytest.approx((1_000, frauds))


def test_an_oversampled_file_is_weighted_back_to_the_true_rate():
    fraud = np.arange(100) < 50
    weight = weights_at_rate(fraud, np.ones(100), 0.05)
    assert (weight.sum(), weight @ fraud) == pytest.approx((100, 5))
