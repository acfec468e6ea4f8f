from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from claimsift.errors import InputError
from claimsift.reading.cells.names import category_key
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.sources.reader import read_table, table_from_records

AMOUNTS = [str(100 + 7 * n) for n in range(40)]


def days(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)) / timedelta(days=1)


def codes(typed):
    return [notice.code for notice in typed.notices]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["1 234,5", "1\u00a0000", "1\u202f000"], [1234.5, 1000, 1000]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["$67,349 ", "$0 "], [67349, 0]),
        (["1.234 €", "EUR 5", "5,- €"], [1234, 5, 5]),
        (["(1,200.50)", "7-", "−3", "-$4", "$-5", "($6)"], [-1200.5, -7, -3, -4, -5, -6]),
        (["12%", "7.1 %"], [0.12, 0.071]),
        (["1.407E+03", ".5", "１２"], [1407, 0.5, 12]),
        (["5", "?", "NA", " n/a ", "", "NULL", "-"], [5, *[np.nan] * 6]),
        (["1994", "1995"], [1994, 1995]),
        ([*AMOUNTS, "0500"], [*map(int, AMOUNTS), 500]),
    ],
)
def test_numbers(text_table, cells, values):
    column = infer_columns(text_table(x=cells)).columns["x"]
    assert column.kind == "number"
    assert_array_equal(column.values, values)


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["03/04/2015", "13/04/2015"], (2015, 4, 3)),
        (["03/04/2015", "4/13/2015"], (2015, 3, 4)),
        (["3.4.15", "25.4.15", "?"], (2015, 4, 3)),
        (["2015/04/03", "0000-00-00"], (2015, 4, 3)),
        (["16-Mar-99"], (1999, 3, 16)),
        (["Friday, April 3rd, 2015"], (2015, 4, 3)),
        (["3. März 2015", "1er août 2015", "3 de abril de 2015"], (2015, 3, 3)),
        (["03APR2015:10:30:00"], (2015, 4, 3, 10, 30)),
        (["2015年4月3日"], (2015, 4, 3)),
        (["2015-03", "2015-04"], (2015, 3, 1)),
        (["Mar 2015", "04/2015"], (2015, 3, 1)),
        (["4/13/2015 12:30 AM", "4/13/2015 1:00:05 PM"], (2015, 4, 13, 0, 30)),
        (["2015-04-03T01:30:00+02:00", "2015-04-03 10:00:00.5Z"], (2015, 4, 3, 1, 30)),
        ([f"2015{month:02}03" for month in range(1, 13)], (2015, 1, 3)),
    ],
)
def test_dates(text_table, cells, first):
    column = infer_columns(text_table(x=cells)).columns["x"]
    assert column.kind == "date"
    assert_allclose(column.values[0], days(*first), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("ClaimDate", ["20150403", "20150404"], "date"),
        ("claim_date", ["42097", "42098"], "date"),
        ("policy", ["20150403", "20150404"], "number"),
        ("paid_to_date", ["42097", "42098"], "number"),
        ("x", ["07030", "10001", "94110"], "category"),
        ("x", ["07030", *map(str, [10001, 94110, 60601] * 20)], "category"),
        ("x", ["none", "1", "2 to 4"], "category"),
        ("x", ["none", "1", "1", "none"], "category"),
        ("x", ["92x", "93", "A3", "95"], "category"),
        ("x", ["250/500", "100/300"], "category"),
        ("x", ["25/50/25", "10/20/10", "50/100/50"], "category"),
        ("x", ["0", "1", "2"] * 50 + ["3+"], "category"),
        ("x", ["Jan", "Feb"], "category"),
        ("x", ["", ""], "category"),
        ("x", [*AMOUNTS, "None"], "number"),
        ("x", [f"CL{n}" for n in range(30)], "text"),
        ("x", [f"{n}0000000000000001" for n in range(1, 30)], "text"),
        ("x", [f"hit a post near house {n % 25}" for n in range(50)], "text"),
    ],
)
def test_kinds(text_table, name, cells, kind):
    for order in (cells, cells[::-1]):
        assert infer_columns(text_table(**{name: order})).columns[name].kind == kind


@pytest.mark.parametrize("others", [AMOUNTS, ["0", "1", "2"] * 20, AMOUNTS[:5]])
@pytest.mark.parametrize("stray", ["twelve", "inf", "-Infinity", "1e39", "12..5", "####"])
def test_a_stray_among_numbers_is_named(text_table, others, stray):
    table = text_table(amount=[*others[:3], stray, *others[3:]])
    with pytest.raises(InputError, match='kind="amount=category"') as training:
        infer_columns(table)
    with pytest.raises(InputError) as scoring:
        read_columns(table, [ColumnType("amount", "number")])
    for refusal in (training.value, scoring.value):
        assert (refusal.column, refusal.row) == ("amount", 3)
        assert stray in refusal.message
    assert stray in infer_columns(table, kinds={"Amount": "category"}).columns["amount"].levels


@pytest.mark.parametrize(
    "stray", ["2015-02-30", "soon", "2015-02-03 25:00", "2015-02-03 10:00 EST"]
)
def test_a_stray_among_dates_is_named(text_table, stray):
    with pytest.raises(InputError, match="not a date") as refusal:
        infer_columns(text_table(x=["2015-01-01", "2015-01-02", "2015-01-03", stray]))
    assert refusal.value.row == 3


@pytest.mark.parametrize(
    ("cells", "flag", "options", "value"),
    [
        (["1,234", "950"], 'decimal=","', {"decimal": ","}, 1.234),
        (["1.234"], 'decimal="."', {"decimal": "."}, 1.234),
        (["03-04-2015"], '"%m-%d-%Y"', {"date_format": "%m-%d-%Y"}, days(2015, 3, 4)),
        (["15-03-01", "15-04-28"], '"%y-%m-%d"', {"date_format": "%y-%m-%d"}, days(2015, 3, 1)),
    ],
)
def test_two_readings_are_asked_about(text_table, cells, flag, options, value):
    with pytest.raises(InputError) as refusal:
        infer_columns(text_table(x=cells))
    assert flag in refusal.value.hint
    assert (
        infer_columns(text_table(x=cells), ReadOptions(**options)).columns["x"].values[0] == value
    )


@pytest.mark.parametrize(
    "cells", [["1.5", "2.25", "3,5"], ["13/01/2015", "14/01/2015", "01/15/2015"]]
)
def test_a_column_written_in_two_ways_is_refused(text_table, cells):
    with pytest.raises(InputError, match="another way") as refusal:
        infer_columns(text_table(x=cells))
    assert refusal.value.row == 2


@pytest.mark.parametrize(
    "options", [{"decimal": ","}, {"decimal": ";"}, {"date_format": "dd/mm/yyyy"}]
)
def test_a_flag_that_does_not_fit_is_named(text_table, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`|{next(iter(options))}="):
        infer_columns(text_table(x=["12.5"]), ReadOptions(**options))


def test_an_unusual_date_format_is_stored_for_scoring(text_table):
    typed = infer_columns(text_table(x=["Mar-15", "Apr-15"]), ReadOptions(date_format="%b-%y"))
    later = read_columns(text_table(x=["May-15", "2015-06-01"]), [typed.columns["x"].type])
    assert later.columns["x"].values.tolist() == [days(2015, 5, 1), days(2015, 6, 1)]


def test_spellings_of_a_category_are_one_level(text_table):
    cells = ["saab", "Saab ", "Saab", "None", "NA", " ", "Citroe\u0308n", "CITROËN", "Citroën"]
    column = infer_columns(text_table(x=cells)).columns["x"]
    assert column.levels == ("Citroën", "NA", "None", "Saab")
    assert column.values.tolist() == [3, 3, 3, 2, 1, -1, 0, 0, 0]


def test_numeric_categories_match_across_files():
    assert {category_key(text) for text in ("07030", "7030", "7030.0", " 7030,00")} == {"7030"}
    assert len({category_key(text) for text in ("1", "10", "1.5", "1.05", "-1", "1,000", "0")}) == 7


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["1", "#N/A"], "error-cells"),
        (["Saab", "#REF!"], "error-cells"),
        (["$5", "€6"], "mixed-units"),
        ([*AMOUNTS, "unknown"], "words-as-missing"),
        (["1", "2", "3", "4"] * 5 + ["5+"], "mixed-column"),
        (["0012", "0400"], "number-codes"),
    ],
)
def test_a_doubtful_reading_is_told(text_table, cells, code):
    assert codes(infer_columns(text_table(x=cells))) == [code]


MODEL = [ColumnType("Amount", "number", ","), ColumnType("Day", "date", None, "%d/%m/%Y")]


def test_one_doubtful_claim_takes_the_stored_conventions(text_table):
    typed = read_columns(text_table(day=["03/04/2015"], more=["x"], AMOUNT=["1,234"]), MODEL)
    values = {name: column.values[0] for name, column in typed.columns.items()}
    assert list(values.items()) == [("Amount", 1.234), ("Day", days(2015, 4, 3))]
    assert codes(typed) == ["stored-convention"] * 2


def test_a_batch_that_shows_its_conventions_overrules_the_model(text_table):
    table = text_table(Day=["03/04/2015", "03/14/2015"], Amount=["1,234", "2.5"])
    typed = read_columns(table, MODEL)
    assert [column.values[0] for column in typed.columns.values()] == [1234, days(2015, 3, 4)]
    assert not typed.notices


def test_another_column_of_the_batch_overrules_the_model(text_table):
    table = text_table(Day=["03/04/2015"], Amount=["1"], Start=["12/31/2010"])
    typed = read_columns(table, [*MODEL, ColumnType("Start", "date", None, "%d/%m/%Y")])
    assert typed.columns["Day"].values[0] == days(2015, 3, 4)
    assert codes(typed) == ["convention-from-file"]


def test_a_model_trained_on_iso_dates_settles_no_order(text_table):
    with pytest.raises(InputError, match="date_format="):
        read_columns(text_table(x=["03/04/2015"]), [ColumnType("x", "date", None, "%Y-%m-%d")])


def test_serials_are_dates_where_the_model_says_so(text_table):
    typed = read_columns(text_table(Day=["42097", "42097.5"]), MODEL[1:])
    assert typed.columns["Day"].values.tolist() == [days(2015, 4, 3), days(2015, 4, 3, 12)]
    with pytest.raises(InputError, match="not a date"):
        read_columns(text_table(Day=["2015"]), MODEL[1:])


def test_all_absent_columns_are_named_with_near_matches(text_table):
    with pytest.raises(InputError, match='no columns "Amount", "Day"') as refusal:
        read_columns(text_table(Amuont=["1"]), MODEL)
    assert '"Amuont" for "Amount"' in refusal.value.hint


def test_real_values_are_never_read_by_a_locale():
    frame = pd.DataFrame(
        {
            "double": [1.234, None],
            "single": np.array([1.234, np.nan], np.float32),
            "exact": [Decimal("1.234"), None],
            "mixed": [1.234, "2,5"],
            "policy": [12345678901.0, 1e15],
            "day": [datetime(2015, 4, 3, tzinfo=UTC), pd.NaT],
            "wait": [timedelta(hours=36), None],
            "flag": [True, False],
        }
    )
    table = read_table(frame)
    typed = infer_columns(
        table, ReadOptions(decimal=",", date_format="%Y-%d-%m"), {"policy": "text"}
    )
    firsts = [column.values[0] for column in typed.columns.values()]
    assert firsts == [1.234] * 4 + [1, days(2015, 4, 3), 1.5, 1]
    assert table.cells["policy"].to_pylist() == ["12345678901", "1000000000000000"]


def test_json_claims():
    records = [{"amount": 1.234, "Day": None}, {"Amount": "2,5", "day": "2015-04-03", "x": []}]
    table = table_from_records(records, ["Amount", "Day"])
    typed = read_columns(table, MODEL)
    assert table.rows.tolist() == [0, 1]
    assert_array_equal(typed.columns["Amount"].values, [1.234, 2.5])
    assert_array_equal(typed.columns["Day"].values, [np.nan, days(2015, 4, 3)])


@pytest.mark.parametrize(
    "bad", [{"Amuont": 1}, {"Amount": [1]}, {"Amount": True}, {"Amount": 10**400}, {"Amount": 1e39}]
)
def test_a_bad_json_claim_is_located(bad):
    with pytest.raises(InputError) as refusal:
        read_columns(table_from_records([{"Amount": 1}, bad], ["Amount"]), MODEL[:1])
    assert (refusal.value.column, refusal.value.row) == ("Amount", 1)


def test_a_late_repeat_in_a_long_column_of_ids_is_one_level(text_table):
    cells = [f"C{n:05}" for n in range(12_000)] + ["c00007", "", "c00007", "C00009"]
    column = infer_columns(text_table(x=cells)).columns["x"]
    assert column.values[-4:].tolist() == [7, -1, 7, 9]
    assert (len(column.levels), column.levels[7]) == (12_000, "c00007")


ZIPS = [str(10_007 + 3_217 * step) for step in range(20)] * 15


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("area", ZIPS, "category"),
        ("branch_code", [str(number) for number in range(5, 25)] * 3, "category"),
        ("age", [str(number) for number in range(5, 25)] * 3, "number"),
        ("limit", [str(10_000 + 2_500 * step) for step in range(20)] * 15, "number"),
        ("zip", ZIPS[:20], "number"),
    ],
)
def test_whole_numbers_that_only_name_something_are_a_category(text_table, name, cells, kind):
    table = text_table(**{name: [*cells, ""]})
    column = infer_columns(table).columns[name]
    assert column.kind == kind
    scored = read_columns(table, [column.type]).columns[name]
    assert scored.levels == column.levels
    np.testing.assert_array_equal(scored.values, column.values)
    assert infer_columns(table, kinds={name: "number"}).columns[name].kind == "number"
