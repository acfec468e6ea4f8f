import codecs
import csv
import errno
import gc
import itertools
import os
import re
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table
from claimsift.scoring.writers import check_worklist_path, check_worklist_size, write_worklist

SUFFIXES = [".csv", ".xlsx", ".parquet"]
REASON = 'Fault is "Policy Holder" (fraud in 7.9% of such claims, 6.0% overall)'
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\tx", " =1", "＝1+1", "-1e3+A1", "-5\n1"]
HARMLESS = ["-5", "-1,5", "+3.2", "-1e3", "-1,234.50", "-.5", "-$7", "-5%", "-", "a=b", "", "é"]


def scored(cells, ranks=None, text=pa.string):
    count = len(next(iter(cells.values())))
    ranks = ranks or range(1, count + 1)
    return pa.table(
        {
            **{name: pa.array(values, text()) for name, values in cells.items()},
            "fraud_score": [1 / (2 + rank) for rank in ranks],
            "fraud_probability": [1 / (2 + rank) for rank in ranks],
            "fraud_rank": list(ranks),
            "refer": [rank == 1 for rank in ranks],
            "reason_1": [REASON if rank == 1 else "" for rank in ranks],
        }
    )


def two_batches():
    return [scored({"id": ["003", "001"]}, [3, 1]), scored({"id": ["002"]}, [2])]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sheet_of(batches, folder):
    write_worklist(batches, folder / "work.XLSX")
    return openpyxl.load_workbook(folder / "work.XLSX").active


@pytest.mark.parametrize(
    ("ranked", "ids"), [(False, ["003", "001", "002"]), (True, ["001", "002", "003"])]
)
def test_csv_and_parquet_keep_input_order_unless_ranked(tmp_path, ranked, ids):
    write_worklist(iter(two_batches()), tmp_path / "work.csv", ranked)
    write_worklist(iter(two_batches()), tmp_path / "work.Parquet", ranked)
    rows, table = csv_rows(tmp_path / "work.csv"), pq.read_table(tmp_path / "work.Parquet")
    assert [row["id"] for row in rows] == table["id"].to_pylist() == ids
    assert table.schema == two_batches()[0].schema
    assert [float(row["fraud_score"]) for row in rows] == table["fraud_score"].to_pylist()
    assert {(row["refer"], row["reason_1"]) for row in rows} == {("true", REASON), ("false", "")}
    assert (tmp_path / "work.csv").read_bytes().startswith(codecs.BOM_UTF8)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_batches_are_not_held(tmp_path, suffix):
    held = []

    def batches():
        for _ in range(20):
            yield scored({"note": ["x" * 100] * 1000})
            held.append(pa.total_allocated_bytes())

    write_worklist(batches(), tmp_path / f"work{suffix}")
    assert held[-1] - held[3] < 200_000


@pytest.mark.parametrize("text", [pa.string, pa.large_string])
def test_csv_defuses_formulas_and_leaves_numbers(tmp_path, text):
    claims = scored({"=name": HARMLESS + FORMULAS}, text=text)
    one_by_one = [claims.slice(row, 1) for row in range(len(claims))]
    for batches in ([claims], one_by_one):
        write_worklist(batches, tmp_path / "work.csv")
        cells = [row["'=name"] for row in csv_rows(tmp_path / "work.csv")]
        assert cells == HARMLESS + [f"'{cell}" for cell in FORMULAS]


@given(st.lists(st.text("=+-@1.,;\t'\"\r\n añ", max_size=7), min_size=1, max_size=8))
@example(["hit a wall;=1+1;x", 'a;"=1+1";b', "a\t @x", "a\n=1;", "a;'=1", "'=1", "\t=1", ";;-A1"])
def test_csv_has_no_formula_however_it_is_split_and_reads_back_as_it_was(tmp_path, cells):
    write_worklist([scored({"note": cells})], tmp_path / "work.csv")
    written = [row["note"] for row in csv_rows(tmp_path / "work.csv")]
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in written)
    later_pieces = [piece for cell in written for piece in re.split("[;\t\r\n]", cell)[1:]]
    assert not any(piece.lstrip(' "').startswith(tuple("=+-@")) for piece in later_pieces)
    assert read_table(tmp_path / "work.csv").cells["note"].to_pylist() == cells


def test_the_workbook_is_ready_to_hand_over(tmp_path):
    sheet = sheet_of(two_batches(), tmp_path)
    assert [cell.value for cell in sheet["A"]] == ["id", "001", "002", "003"]
    assert [cell.value for cell in sheet[2]][1:] == pytest.approx([1 / 3, 1 / 3, 1, True, REASON])
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", "A1:F4")
    assert sheet["A1"].font.bold
    assert sheet["C2"].number_format == "0.0%"
    assert [cell.fill.fill_type for cell in sheet["A"]][1:] == ["solid", None, None]
    assert sheet["F2"].alignment.wrap_text
    assert sheet.column_dimensions["F"].width >= 60
    assert (sheet.print_title_rows, sheet.page_setup.orientation) == ("$1:$1", "landscape")
    assert [path.name for path in tmp_path.iterdir()] == ["work.XLSX"]


@given(st.lists(st.text("a<>&\"' _x0D\x00\x1b\r\n\t\ufffeé😀", max_size=8), min_size=1, max_size=8))
@example(["_x000D_", "_x005F_x0041_", "_x0041\x00", "]]>", "&amp;"])
def test_any_text_reads_back_from_the_workbook(tmp_path, texts):
    cells = [f"a{text}a" for text in texts]
    write_worklist([scored({"note": cells})], tmp_path / "work.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "work.xlsx").get_sheet_by_index(0).to_python()
    # Calamine leaves the codes of characters above U+00FF as they are written.
    assert [row[0].replace("_xFFFE_", "\ufffe") for row in rows[1:]] == cells


def test_rows_keep_their_places_and_tints_across_batches(tmp_path):
    claims = scored({"id": [f"c{n}" for n in range(4_100)]})
    refer = pa.array([n < 2_001 for n in range(4_100)])
    sheet = sheet_of([claims.set_column(4, "refer", refer)], tmp_path)
    assert [cell.value for cell in sheet["A"]][1:] == claims["id"].to_pylist()
    assert [cell.fill.fill_type == "solid" for cell in sheet["F"]][1:] == refer.to_pylist()


def test_text_stays_text_in_the_workbook(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.com", "<b>x</b>", "<r>a & b</r>", " TRUE ", "#N/A"]
    cells = sheet_of([scored({"=name": texts})], tmp_path)["A"]
    assert [cell.value for cell in cells] == ["=name", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize(
    ("cells", "stored", "shown"),
    [
        (["12", "-5", ""], [12, -5, None], "0"),
        (["123456789012345"], [123456789012345], "0"),
        (["1200.50", "13"], [1200.5, 13], "0.00"),
        (["1200.0", "0.125"], [1200, 0.125], "0.000"),
        (["2025-01-31", ""], [datetime(2025, 1, 31), None], "yyyy-mm-dd"),
        (["", ""], [None, None], "@"),
    ],
)
def test_plain_numbers_and_dates_become_real_ones(tmp_path, cells, stored, shown):
    column = sheet_of([scored({"x": cells})], tmp_path)["A"][1:]
    assert [cell.value for cell in column] == stored
    assert column[0].number_format == shown


def test_cells_that_would_not_read_back_stay_text(tmp_path):
    others = ["000123", "1234567890123456", "1e3", "+5", "1,5", "NA", "1.10", "1.50", "5\n"]
    cells = {f"number {at}": ["1.5", other] for at, other in enumerate(others)}
    cells |= {day: ["2025-01-31", day] for day in ("2025-02-30", "1900-01-01", "31/01/2025")}
    sheet = sheet_of([scored(cells)], tmp_path)
    assert {column[0]: list(column[1:]) for column in zip(*sheet.values, strict=True)}.items() >= (
        cells.items()
    )


def test_a_model_without_probabilities_leaves_them_blank(tmp_path):
    claims = scored({"id": ["a"]}).set_column(2, "fraud_probability", pa.nulls(1, pa.float64()))
    assert sheet_of([claims], tmp_path)["C2"].value is None
    write_worklist([claims], tmp_path / "work.csv")
    assert csv_rows(tmp_path / "work.csv")[0]["fraud_probability"] == ""


def test_other_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.xlsx or \.parquet"):
        check_worklist_path(tmp_path / "work.xls")


def test_more_than_a_workbook_holds_is_refused(tmp_path):
    check_worklist_size(tmp_path / "work.xlsx", 1_048_575)
    check_worklist_size(tmp_path / "work.csv", 1_048_576)
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        check_worklist_size(tmp_path / "work.xlsx", 1_048_576)
    with pytest.raises(InputError, match="1,048,575 claims"):
        write_worklist(itertools.repeat(scored({"id": ["a"] * 20_000})), tmp_path / "work.xlsx")
    with pytest.raises(InputError, match='claim 3 has more in column "id"'):
        write_worklist([two_batches()[0], scored({"id": ["x" * 32_768]})], tmp_path / "work.xlsx")
    with pytest.raises(InputError, match="16,384 columns"):
        write_worklist([scored({str(n): [""] for n in range(16_384)})], tmp_path / "work.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def earlier(tmp_path, suffix):
    """Earlier output, which must be whole and alone in its folder when the test ends."""
    path = tmp_path / f"work{suffix}"
    path.write_text("earlier")
    gc.freeze()  # The collection below then searches only the objects that the test made.
    yield path
    gc.collect()
    gc.unfreeze()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ctrl_c_leaves_earlier_output_whole(earlier):
    def interrupted():
        yield from two_batches()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_worklist(interrupted(), earlier)


@pytest.mark.parametrize("suffix", [".xlsx"])
@pytest.mark.parametrize(
    "step", ["claimsift.scoring.writers.sheet_rows._rows_xml", "zipfile.ZipFile.read"]
)
@pytest.mark.parametrize(
    ("fault", "met"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_workbook_stopped_midway_leaves_earlier_output_whole(
    earlier, monkeypatch, step, fault, met
):
    def fail(*_):
        raise fault

    monkeypatch.setattr(step, fail)
    with pytest.raises(met):
        write_worklist(two_batches(), earlier)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rows", [3, 3000])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_leaves_earlier_output_whole(earlier, rows):
    resource = pytest.importorskip("resource")
    claims = scored({"id": [f"claim {number}" for number in range(rows)]})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        with pytest.raises(InputError, match=os.strerror(errno.EFBIG)):
            write_worklist([claims], earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
