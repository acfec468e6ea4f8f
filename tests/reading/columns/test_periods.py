import numpy as np
import pandas as pd
import pytest

from claimsift import InputError
from claimsift.reading.columns.column import Column, ColumnType
from claimsift.reading.columns.periods import split_into_periods, time_values


def dates(first, last, *strays):
    days = np.r_[pd.date_range(first, last).to_numpy("M8[D]"), np.array(strays, "M8[D]")]
    return Column(ColumnType("when", "date"), days.astype(float))


def labels(*levels):
    return Column(ColumnType("when", "category"), np.arange(len(levels)), levels)


def last_claims(periods):
    return (periods.index == len(periods.labels) - 1).sum()


@pytest.mark.parametrize(
    ("first", "last", "unit", "latest", "claims"),
    [
        ("2022-01-01", "2024-12-31", "year", "2024", 366),
        ("2022-01-01", "2024-12-29", "year", "2024", 364),
        ("2022-01-01", "2025-01-10", "year", "2024-01-11 to 2025-01-10", 366),
        ("2024-01-01", "2024-12-31", "quarter", "2024-10-01 to 2024-12-31", 92),
        ("2024-01-01", "2024-04-30", "month", "2024-04-01 to 2024-04-30", 30),
        ("2024-01-01", "2024-02-09", "week", "2024-02-03 to 2024-02-09", 7),
    ],
)
def test_the_last_period_is_a_whole_one(first, last, unit, latest, claims):
    periods = split_into_periods(dates(first, last))
    assert (periods.unit, periods.labels[-1], last_claims(periods)) == (unit, latest, claims)


def test_mistyped_years_do_not_set_the_scale():
    periods = split_into_periods(dates("2024-01-01", "2024-12-31", "1924-05-01", "2204-05-01"))
    assert (periods.unit, len(periods.labels), last_claims(periods)) == ("quarter", 4, 93)


def test_period_labels_are_ordered_by_year_first():
    assert time_values(labels("Q1 2024", "Q2 2023", "Q4 2023")).tolist() == [2, 0, 1]


def test_labels_with_no_order_are_refused():
    with pytest.raises(InputError, match="no clear order"):
        time_values(labels("Apr", "Jan"))
