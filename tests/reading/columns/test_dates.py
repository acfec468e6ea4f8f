from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from claimsift.errors import InputError
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.periods import split_into_periods
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.sources.reader import read_table


def dates(first, count, step=1, written="%Y-%m-%d"):
    start = date.fromisoformat(first)
    return [(start + timedelta(step * n)).strftime(written) for n in range(count)]


def spelt(column):
    return np.floor(column.values).astype("datetime64[D]").astype(str).tolist()


CLAIMS, BIRTHS = dates("2022-01-01", 700), dates("1935-03-04", 700, 35)
PLACEHOLDERS = [
    *("9999-12-31", "2999-12-31", "2099-12-31", "2049-12-31", "2038-01-19", "1970-01-01"),
    *("1969-12-31 19:00:00", "1900-01-01 00:00:00", "1899-12-30", "1753-01-01", "0001-01-01"),
    *("9999-12-31T23:59:59.9999999-05:00", "99991231", "2958465", "0"),
]


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_a_placeholder_is_blank_in_training_and_alone(text_table, placeholder):
    typed = infer_columns(text_table(day=[placeholder, *CLAIMS, placeholder]))
    assert spelt(typed.columns["day"]) == ["NaT", *CLAIMS, "NaT"]
    (notice,) = typed.notices
    assert notice.code == "odd-dates"
    assert "rows 0, 701." in notice.message

    clean = infer_columns(text_table(day=CLAIMS)).columns["day"].type
    later = read_columns(text_table(day=[placeholder]), [clean])
    assert spelt(later.columns["day"]) == ["NaT"]
    assert [notice.code for notice in later.notices] == ["odd-dates"]


@pytest.mark.parametrize(
    "cells",
    [
        [*BIRTHS, "1970-01-01", "1950-01-01", "1912-05-06"],
        [*CLAIMS, "2035-12-31", "2040-01-01", "2062-03-04"],
        [f"{year}-01-01" for year in range(1935, 2005)] * 20,
    ],
)
def test_real_dates_stay(text_table, cells):
    typed = infer_columns(text_table(x=cells))
    assert (spelt(typed.columns["x"]), typed.notices) == (cells, ())


@pytest.mark.parametrize(("real", "odd"), [(BIRTHS, "1970-01-01"), (CLAIMS, "2077-07-07")])
def test_a_placeholder_that_only_its_frequency_shows_is_stored(text_table, real, odd):
    column = infer_columns(text_table(x=[*real, *[odd] * 40])).columns["x"]
    assert column.missing.sum() == 40
    assert read_columns(text_table(x=[odd]), [column.type]).columns["x"].missing.all()


def test_rows_of_placeholders_are_named_across_batches(text_table):
    kind = infer_columns(text_table(x=CLAIMS)).columns["x"].type
    table = text_table(x=["9999-12-31", *CLAIMS[:5], "1900-01-01"])
    (notice,) = next(iter(stream_columns(table, [kind], rows=3)))[1].notices
    assert "2 such cells, in rows 0, 6." in notice.message


def test_an_old_model_keeps_far_dates_and_they_have_periods(text_table):
    cells = ["0001-01-01", "2022-01-01", "9999-12-31 23:59:59"]
    column = read_columns(text_table(x=cells), [ColumnType("x", "date")]).columns["x"]
    assert split_into_periods(column).labels == ("0001-01-01", "2022-01-01", "9999-12-31")


@pytest.mark.parametrize(
    ("name", "real", "later", "meant"),
    [
        ("claim_date", CLAIMS, "28/12/26", "2026-12-28"),
        ("claim_date", dates("1994-01-01", 900), "28/12/31", "2031-12-28"),
        ("policy_end", dates("2025-01-13", 250, 30), "28/12/55", "2055-12-28"),
        ("holder", BIRTHS, "13/02/31", "1931-02-13"),
        ("dob", dates("1980-01-13", 200, 30), "13/02/35", "1935-02-13"),
        ("birth_date", dates("1926-01-13", 240, 30), "13/02/55", "1955-02-13"),
        ("birth_date", dates("2008-01-13", 200, 30), "13/02/26", "2026-02-13"),
    ],
)
@pytest.mark.parametrize("written", ["%d/%m/%y", "%d %b %y", "%Y-%m-%d"])
def test_the_column_settles_the_century(text_table, name, real, later, meant, written):
    cells = [date.fromisoformat(day).strftime(written) for day in real]
    options = ReadOptions(date_format=written)
    column = infer_columns(text_table(**{name: cells}), options).columns[name]
    assert spelt(column) == real
    typed = read_columns(
        text_table(**{name: [later]}), [column.type], ReadOptions(date_format="%d/%m/%y")
    )
    assert spelt(typed.columns[name]) == [meant]
    assert [notice.code for notice in typed.notices] == ["two-digit-years"]


def test_an_old_model_has_a_fixed_century(text_table):
    types = [ColumnType("day", "date"), ColumnType("dob", "date")]
    typed = read_columns(text_table(day=["28-Dec-33"], dob=["28-Dec-33"]), types)
    assert [spelt(column) for column in typed.columns.values()] == [["2033-12-28"], ["1933-12-28"]]


SECONDS = [1_609_913_241 + 86_011 * n for n in range(600)]


@pytest.mark.parametrize("zeros", ["", ".0", "000", "000000", "000000000"])
def test_unix_time_is_a_date(text_table, zeros):
    cells = [f"{second}{zeros}" for second in SECONDS]
    column = infer_columns(text_table(createdAt=cells)).columns["createdAt"]
    assert column.kind == "date"
    assert_allclose(column.values * 86_400, SECONDS, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("policy", SECONDS),
        ("time_sheet_id", SECONDS),
        ("daytime_phone", SECONDS),
        ("reported", [2_125_550_000 + 977 * n for n in range(600)]),
    ],
)
def test_ids_and_phones_are_no_unix_time(text_table, name, numbers):
    table = text_table(**{name: list(map(str, numbers))})
    assert infer_columns(table).columns[name].kind == "number"


@pytest.mark.parametrize(
    "cells",
    [
        ["16:28", "00:05", ""],
        ["4:28 PM", "12:05 am", "?"],
        ["16:28:00", "0:05:00+02:00", "NA"],
        ["16h28", "0.05 Uhr", ""],
        ["1899-12-30 16:28:00", "1899-12-30T00:05:00", ""],
        [time(16, 28), time(0, 5), None],
    ],
)
def test_times_of_day(cells):
    column = infer_columns(read_table(pd.DataFrame({"x": cells}))).columns["x"]
    assert column.kind == "time"
    assert_allclose(column.values * 60, [988, 5, np.nan])


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [(["1628", "5"], [988, 5]), (["16", "5"], [960, 300]), (["0.5", "24:00"], [720, 0])],
)
def test_numbers_are_times_only_when_asked(text_table, cells, minutes):
    assert infer_columns(text_table(x=cells)).columns["x"].kind != "time"
    column = infer_columns(text_table(x=cells), kinds={"x": "time"}).columns["x"]
    assert_allclose(column.values * 60, minutes)
    alone = read_columns(text_table(x=cells[1:]), [column.type]).columns["x"]
    assert_array_equal(alone.values, column.values[1:])


def test_bands_and_durations_are_no_times_and_a_stray_is_named(text_table):
    table = text_table(
        band=["08:00-12:00", "12:00-16:00"] * 2, call=["45:10", "3:20", "71:02", "38:00"]
    )
    assert {column.kind for column in infer_columns(table).columns.values()} == {"category"}
    with pytest.raises(InputError, match=r'"25:61" in row 2, which is not a time of day'):
        infer_columns(text_table(x=["10:00", "11:30", "25:61"]))


@pytest.mark.parametrize("others", [[], [f"{day} 10:00" for day in CLAIMS]])
def test_a_timestamp_keeps_its_local_hour(text_table, others):
    cells = ["2022-04-03T01:30:00+02:00", "2022-04-03 4:15 PM", "2022-04-03", "2022-04-03 00:00:00"]
    column = infer_columns(text_table(x=[*cells, *others])).columns["x"]
    assert_array_equal(column.hours[:4], [1.5, 16.25, np.nan, np.nan])


@pytest.mark.parametrize("others", [[], [f"{day} 10:00" for day in CLAIMS]])
def test_a_time_with_an_offset_keeps_the_day_as_written(text_table, others):
    cells = ["2022-04-03T06:00:00+13:00", "2022-04-03 18:00-0800", "2022-04-03T12:00:00Z"]
    column = infer_columns(text_table(x=[*cells, "2022-04-02T24:00:00", *others])).columns["x"]
    day = np.datetime64("2022-04-03").astype(float)
    assert_array_equal(column.values[:4] - day, [0.25, 0.75, 0.5, 0])


@pytest.mark.parametrize("count", [2, 600])
@pytest.mark.parametrize(
    "zone",
    [
        " GMT+2",
        " GMT-11",
        " UTC+02:00",
        " UTC +5:30",
        " UTC\u221203:00",
        "+01:00[Europe/Paris]",
        "Z[UTC]",
        "-03:00[America/Argentina/Buenos_Aires]",
        " +01:00 Europe/Paris",
        " +0100 CET",
        " GMT+0100 (Central European Standard Time)",
    ],
)
def test_an_offset_is_read_however_it_is_written(text_table, zone, count):
    days = np.datetime64("2025-03-01") + np.arange(count)
    table = text_table(stamp=[f"{day} 00:45{zone}" for day in days], hour=[f"00:45{zone}"] * count)
    columns = infer_columns(table).columns
    assert_array_equal(columns["stamp"].values, days.astype(float) + 0.75 / 24)
    assert_array_equal(columns["hour"].values, [0.75] * count)


@pytest.mark.parametrize(
    ("cell", "meaning"), [("42077", "a spreadsheet's count of days"), ("1426291200", "Unix time")]
)
def test_a_number_that_is_read_as_a_date_is_reported(text_table, cell, meaning):
    typed = read_columns(text_table(day=["2015-03-13", cell]), [ColumnType("day", "date")])
    assert spelt(typed.columns["day"]) == ["2015-03-13", "2015-03-14"]
    (notice,) = typed.notices
    assert notice.code == "serial-dates"
    assert notice.evidence == {"cells": 1, "row": 1}
    assert f"read as {meaning}." in str(notice.message)
