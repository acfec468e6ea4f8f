import numpy as np
import pytest
from scipy.stats import ttest_rel

from claimsift.evaluation.difference import Difference
from claimsift.evaluation.ranges import normal_range, range_of_difference, wilson_range


def test_folds_that_share_no_claims_give_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 8))
    difference, test = Difference.from_folds(a - b, test_to_training=0), ttest_rel(a, b)
    assert difference.z_score == pytest.approx(test.statistic)
    ends = difference.range(0.95)
    assert (ends.low, ends.high) == pytest.approx(test.confidence_interval(0.95))


def test_a_mean_over_claims_is_weighted():
    difference = Difference.from_claims(np.array([0.0, 4.0]), np.array([1.0, 3.0]))
    assert (difference.value, difference.variance) == (3, 2 * 0.75**2)
    assert difference.range() == normal_range(3, 2 * 0.75**2)


def test_a_gap_is_exceeded_only_in_its_direction():
    gap = Difference(5, 9).minus(Difference(-5, 16))
    assert gap.exceeds(1.9)
    assert not gap.exceeds(2)
    assert not (-gap).exceeds(0)
    assert not Difference(0, 0).exceeds(1)


def test_one_jackknife_group_gives_no_range():
    ends = Difference.from_jackknife(0.5, np.array([0.4])).range()
    assert ends.value == 0.5
    assert np.isnan([ends.low, ends.high]).all()


def test_a_difference_of_two_shares_has_newcombes_range():
    gap = range_of_difference(wilson_range(56 / 70, 70, 1.96), wilson_range(48 / 80, 80, 1.96))
    assert (gap.low, gap.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
