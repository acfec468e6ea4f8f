"""A table written in any supported way reads back equal, whole or in batches."""

import csv
import gzip
import io
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from claimsift.errors import InputError
from claimsift.reading.cells import distinct, limits
from claimsift.reading.cells.names import category_key
from claimsift.reading.columns import stream
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.files import csv_blocks
from claimsift.reading.sources.reader import read_table

NAMES = ["id", "amount", "día", "make", "fraud"]
MAKES = ["Saab", "NA", "None", "Citroën", 'a "b"', "x, y; z", "two\nlines", '17" wheel', None]
# The first claim shows how numbers and dates are written, so no file is ambiguous.
FIRST = (1234.5, date(2015, 4, 23), "Saab")
claims = st.lists(
    st.tuples(
        st.none() | st.integers(-(10**10), 10**10).map(lambda n: n / 1000),
        st.none() | st.dates(date(1980, 1, 1), date(2024, 12, 31)),
        st.sampled_from(MAKES),
    ),
    max_size=12,
).map(lambda rows: [(f"{n:06}", *row, "NY"[n % 2]) for n, row in enumerate([FIRST, *rows])])

NUMBERS = [
    str,
    lambda x: f"{x:,}",
    lambda x: str(x).replace(".", ","),
    lambda x: f"{x:,} €".translate(str.maketrans(",.", ".,")),
    lambda x: f"(${-x:,})" if x < 0 else f"${x:,} ",
]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d 00:00"]


def test_a_round_date_among_a_few_others_is_real(text_table):
    column = infer_columns(text_table(day=["2015-04-23", "2000-01-01", "2010-01-01"])).columns[
        "day"
    ]
    assert column.values.tolist() == [16548, 10957, 14610]


def test_spellings_of_one_unit_are_numbers(text_table):
    typed = infer_columns(text_table(distance=["12 km", "30 kms", "7 kilometres"]))
    assert (typed.columns["distance"].values.tolist(), typed.notices) == ([12, 30, 7], ())


def assert_reads_back(source, rows):
    table = read_table(source, expect=["fraud"])
    columns = infer_columns(table).columns
    ids, amounts, dates, makes, _ = zip(*rows, strict=True)
    assert table.cells["id"].to_pylist() == list(ids)
    assert [column.kind for column in columns.values()][1:4] == ["number", "date", "category"]
    assert_array_equal(columns["amount"].values, np.array(amounts, float))
    days = [day and (day - date(1970, 1, 1)).days for day in dates]
    assert_array_equal(columns["día"].values, np.array(days, float))
    levels = [*columns["make"].levels, ""]
    assert [category_key(levels[code]) for code in columns["make"].values] == [
        category_key(m or "") for m in makes
    ]


@settings(max_examples=120)
@given(
    rows=claims,
    sep=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    number=st.sampled_from(NUMBERS),
    day=st.sampled_from(DATES),
    case=st.sampled_from([str, str.upper, lambda text: f" {text.lower()} "]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    framed=st.booleans(),
    packed=st.booleans(),
)
def test_text_files(tmp_path, rows, sep, end, number, day, case, quoting, encoding, framed, packed):
    lines = [NAMES] + [
        [key, None if x is None else number(x), d and d.strftime(day), make and case(make), fraud]
        for key, x, d, make, fraud in rows
    ]
    text = ""
    for line in [["Claims 2015"], [], *lines, ["Total", "12", "", "", ""]] if framed else lines:
        written = io.StringIO()
        csv.writer(written, delimiter=sep, quoting=quoting).writerow(line)
        text += written.getvalue().removesuffix("\r\n") + end
    data = text.encode(encoding)
    (tmp_path / "claims").write_bytes(gzip.compress(data) if packed else data)
    assert_reads_back(tmp_path / "claims", rows)


def as_arrow(rows, path):
    return pa.table(dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True)))


def as_parquet(rows, path):
    pq.write_table(as_arrow(rows, path), path, row_group_size=5)
    return path


def as_xlsx(rows, path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([NAMES, *rows]):
            sheet.write_row(index, 0, row)
    return path


def as_xls(rows, path):
    book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD/MM/YY")
    sheet = book.add_sheet("Claims")
    for index, row in enumerate([NAMES, *rows]):
        for place, cell in enumerate(row):
            sheet.write(index, place, cell, *[dated] * isinstance(cell, date))
    book.save(path)
    return path


def as_pandas(rows, path):
    return pd.DataFrame(rows, columns=NAMES).astype({"make": "category", "día": "datetime64[ns]"})


def as_polars(rows, path):
    return pl.from_arrow(as_arrow(rows, path)).cast({"make": pl.Categorical})


@pytest.mark.parametrize("save", [as_arrow, as_parquet, as_xlsx, as_xls, as_pandas, as_polars])
@settings(max_examples=15)
@given(rows=claims)
def test_typed_files_and_frames(tmp_path, save, rows):
    assert_reads_back(save(rows, tmp_path / "claims"), rows)


def as_csv(rows, path):
    pd.DataFrame(rows, columns=NAMES).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("save", [as_csv, as_parquet, as_xlsx, as_xls])
def test_a_damaged_file_is_read_or_refused_and_nothing_else(tmp_path, save):
    whole = save([(f"{n:06}", *FIRST, "N") for n in range(9)], tmp_path / "claims").read_bytes()
    random, refused = np.random.default_rng(0), 0
    for attempt in range(60):
        data = bytearray(whole[: random.integers(len(whole))] if attempt % 3 == 0 else whole)
        for place in random.integers(len(data), size=attempt % 3) if data else []:
            data[place] = random.integers(256)
        (tmp_path / "claims").write_bytes(data)
        try:
            infer_columns(read_table(tmp_path / "claims"))
        except InputError:
            refused += 1
    assert refused > 10


def outcome(read):
    try:
        typed = read()
    except InputError as refusal:
        return refusal.message
    columns = [(c.type, c.values.tobytes(), c.levels) for c in typed.columns.values()]
    return columns, typed.notices


PIECES = [
    "1",
    "0",
    "234",
    "2015",
    "03",
    "13",
    ",",
    ".",
    "-",
    "/",
    " ",
    "$",
    "€",
    "a",
    "A",
    "é",
    "'",
]
cells = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.sampled_from(
    ["NA", "#N/A", "TRUE", "2015-04-03T10:30:00Z", "03/04/15 1:05 PM", "13.04.2015 23:59", "$1,234"]
)


@settings(max_examples=250)
@given(st.lists(cells, min_size=1, max_size=4), st.sampled_from(["number", "date", "category"]))
def test_the_bulk_shortcuts_read_as_the_plain_rules_do(text_table, texts, kind):
    def read():
        return read_columns(text_table(x=texts), [ColumnType("x", kind, ".", "%d/%m/%Y")])

    plain = outcome(read)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distinct, "FEW_CELLS", 0)
        assert outcome(read) == plain


@settings(max_examples=150)
@given(st.text("ab1,;\"\n\r \t'=", max_size=40))
def test_any_text_is_read_or_refused(saved, text):
    with suppress(InputError):
        table = read_table(saved(text))
        assert all(
            len(column.values) == len(table) for column in infer_columns(table).columns.values()
        )


TYPES = [
    ColumnType("amount", "number", "."),
    ColumnType("day", "date", None, "%m/%d/%Y"),
    ColumnType("note", "category"),
]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(limits, "ROW_BYTES", 600)
    monkeypatch.setattr("claimsift.reading.files.text_files.BLOCK_CHARACTERS", 97)
    monkeypatch.setattr(csv_blocks, "BLOCK_BYTES", 1)
    monkeypatch.setattr(stream, "_KEPT_BYTES", 0)


@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_batches_take_the_conventions_of_the_whole_file(saved, request, rows):
    lines = [f'1,{n:03};03/04/2015;"a\r\nb {n % 3}";\r\n' for n in range(60)]
    path = saved("".join(["amount;day;note;\r\n", *lines, "2,5;13/04/2015;#N/A;\r\nTotal;9;;\r\n"]))
    whole = read_table(path)
    typed = read_columns(whole, TYPES)
    assert typed.columns["amount"].values[1] == 1.001
    request.getfixturevalue("small_blocks")
    tables, batches = zip(*stream_columns(path, TYPES, rows=rows), strict=True)
    assert max(map(len, tables)) == min(rows, 61)
    assert pa.concat_tables([table.cells for table in tables]).equals(whole.cells)
    assert_array_equal(np.concatenate([table.rows for table in tables]), whole.rows)
    assert sum((table.notices for table in tables), ()) == whole.notices != ()
    assert sum((batch.notices for batch in batches), ()) == typed.notices != ()
    for name in ("amount", "day"):
        values = np.concatenate([batch.columns[name].values for batch in batches])
        assert_array_equal(values, typed.columns[name].values)


def test_a_late_fault_comes_before_the_first_batch(saved, small_blocks):
    path = saved("amount,day,note\n" + "1,2015-04-03,a\n" * 90 + "twelve,2015-04-03,a\n")
    with pytest.raises(InputError) as refusal:
        next(stream_columns(path, TYPES, rows=10))
    assert (refusal.value.column, refusal.value.row) == ("amount", 92)
