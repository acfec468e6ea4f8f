import pytest

from claimsift.evaluation.ranges import normal_range
from claimsift.monitoring.delivered import _total


def test_an_error_that_two_counts_share_does_not_shrink_in_their_sum():
    total = _total(normal_range(100, 5**2), normal_range(300, 15**2), shared_error=0.05)
    expected = normal_range(400, 20**2)
    assert (total.low, total.high) == pytest.approx((expected.low, expected.high))
