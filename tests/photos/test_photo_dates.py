from datetime import date, datetime

import pytest

from claimsift.photos.dates import check_photo_date

LOSS, POLICY_START = date(2025, 6, 10), date(2025, 3, 1)


@pytest.mark.parametrize(
    ("taken", "before", "days"),
    [
        ("2025-06-08 23:59", "loss", 2),
        ("2025-02-28 12:00", "loss", 102),
        ("2025-02-27 12:00", "policy", 2),
        ("2025-01-01 14:00", "policy", 59),
        ("2015-03-01 12:00", "policy", 3653),
    ],
)
def test_an_early_photo_is_reported(taken, before, days):
    early = check_photo_date(datetime.fromisoformat(taken), LOSS, POLICY_START)
    assert (early.before, early.days) == (before, days)


@pytest.mark.parametrize(
    "taken",
    [
        "2025-06-09 00:00",
        "2025-07-01 12:00",
        "1970-01-01 01:00",
        "2000-04-09 12:00",
        "2002-12-08 12:00",
        "2018-01-17 08:00",
        "2024-01-01 12:00",
        "2025-01-01 00:03",
    ],
)
def test_time_zones_later_photos_and_unset_clocks_are_no_sign(taken):
    assert check_photo_date(datetime.fromisoformat(taken), LOSS, POLICY_START) is None


def test_a_missing_time_or_day_is_no_sign():
    assert check_photo_date(None, LOSS, POLICY_START) is None
    assert check_photo_date(datetime(2020, 5, 5), None, None) is None


def test_a_renewal_after_the_loss_is_not_the_start_of_the_policy():
    assert check_photo_date(datetime(2025, 6, 11), LOSS, date(2025, 9, 1)) is None
