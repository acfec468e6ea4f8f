"""Input past a limit is refused in a process with little memory and time."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from claimsift.errors import InputError
from claimsift.reading.cells import limits
from claimsift.reading.columns.kinds import infer_columns
from claimsift.reading.sources.reader import DEFAULT_READ_OPTIONS, Scan, read_table

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from claimsift.reading.sources.reader import read_table
from claimsift.errors import InputError
try:
    print(len(read_table(sys.argv[1])), "claims")
except InputError as refusal:
    print(refusal)
"""


def run(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def many_columns(path):
    path.write_text(",".join(f"c{n}" for n in range(200_000)) + "\n1\n")


def long_cell(path):
    path.write_text("id,note\n1," + "x" * (limits.CELL_CHARACTERS + 1) + "\n")


def long_row(path):
    names = ",".join(f"c{n}" for n in range(60))
    path.write_text(f"{names}\n" + ",".join(["x" * 90_000] * 60) + "\n")


def endless_line(path):
    path.write_bytes(gzip.compress(b"x" * 10**7) * 500)


def packed_rows(path):
    path.write_bytes(gzip.compress(b"id,note\n") + gzip.compress(b"1,note on it\n" * 10**6) * 500)


def empty_lines(path):
    names = ",".join(f"c{n}" for n in range(1000))
    path.write_text(f"{names}\n" + "\n" * 5_000_000 + "1," * 999 + "1\n")


def packed_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * (limits.GRACE_BYTES + 1))


def far_corner(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")


def shared_strings(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for place in range(8):
            sheet.write_column(0, place, [f"note {place}", *["x" * 32_000] * 7_000])


def merged_string(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "note"])
        sheet.write_column(1, 0, [1] * 90_000)
        sheet.merge_range(1, 1, 90_000, 1, "x" * 20_000)


def many_rows(path):
    pq.write_table(pa.table({"n": np.zeros(limits.ROWS + 1, np.int8)}), path)


def repeated_cell(path):
    notes = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 99_000])
    pq.write_table(pa.table({"note": notes}), path, store_schema=False)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
@pytest.mark.parametrize(
    ("write", "said"),
    [
        (many_columns, "5,000 columns"),
        (long_cell, 'row 2, column "note" has a cell of more than 100,000'),
        (long_row, "4,000,000 bytes in row 2"),
        (endless_line, "100,000 characters"),
        (packed_rows, "200 times its size"),
        (empty_lines, "1 claims"),
        (packed_workbook, "200 times its size"),
        (far_corner, "50,000,000 cells"),
        (shared_strings, "250,000,000 bytes in 10,000 rows"),
        (merged_string, "200 times its size"),
        (many_rows, "10,000,000 rows"),
        (repeated_cell, "250,000,000 bytes"),
    ],
)
def test_a_file_past_a_limit(tmp_path, write, said):
    write(tmp_path / "claims")
    assert said in run(CAPPED, tmp_path / "claims")


def test_too_many_categories(text_table):
    table = text_table(garage=[f"G{n}" for n in range(limits.CATEGORIES + 1)] * 2)
    typed = infer_columns(table)
    assert (typed.columns["garage"].kind, typed.notices[0].code) == ("text", "many-categories")
    with pytest.raises(InputError, match="50,000 categories"):
        infer_columns(table, kinds={"garage": "category"})


def text_file(path):
    path.write_text("id,note\n" + "".join(f"{n},ten letters\n" for n in range(100)))


def workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", *range(100)])
        sheet.write_column(0, 1, ["note", *["x" * 1000] * 100])


def old_workbook(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Claims")
    for row in range(101):
        sheet.write(row, 0, row or "id")
        sheet.write(row, 1, "seen" if row else "note")
    book.save(path)


def parquet(path):
    pq.write_table(pa.table({"id": range(100), "note": ["ten letters"] * 100}), path)


@pytest.mark.parametrize(
    ("write", "limit", "size", "said"),
    [
        *[(write, "ROWS", 99, "99 rows") for write in (text_file, workbook, parquet)],
        *[(write, "CELLS", 199, "199 cells") for write in (text_file, workbook, parquet)],
        *[
            (write, "TEXT_BYTES", 999, "999 bytes of text")
            for write in (text_file, workbook, parquet)
        ],
        *[(write, "COLUMNS", 1, "1 columns") for write in (text_file, workbook, parquet)],
        (workbook, "WORKBOOK_BYTES", 999, "999 bytes when unpacked"),
        (workbook, "WORKBOOK_BYTES", 99_000, "99,000 bytes when unpacked"),
        (workbook, "BATCH_BYTES", 99_000, "99,000 bytes in 10,000 rows"),
        (workbook, "WORKBOOK_CELLS", 201, "201 cells"),
        (old_workbook, "WORKBOOK_BYTES", 999, "999 bytes"),
        (old_workbook, "WORKBOOK_CELLS", 201, "201 cells"),
    ],
)
def test_each_limit_is_applied(tmp_path, monkeypatch, write, limit, size, said):
    write(tmp_path / "claims")
    assert len(read_table(tmp_path / "claims")) == 100
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(InputError, match=f"more than {said}"):
        read_table(tmp_path / "claims")


@pytest.mark.parametrize("write", [text_file, parquet])
def test_batches_have_a_limit_of_their_own(tmp_path, monkeypatch, write):
    def streamed():
        return sum(map(len, Scan(tmp_path / "claims", DEFAULT_READ_OPTIONS, (), streamed=True)))

    write(tmp_path / "claims")
    for limit in "ROWS", "CELLS", "TEXT_BYTES", "STREAMED_ROWS":
        monkeypatch.setattr(limits, limit, 100 if limit == "STREAMED_ROWS" else 1)
    assert streamed() == 100
    monkeypatch.setattr(limits, "STREAMED_ROWS", 99)
    with pytest.raises(InputError, match="more than 99 rows"):
        streamed()
