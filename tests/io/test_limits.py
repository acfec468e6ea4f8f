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

from claimsift.columns.kinds import infer_columns
from claimsift.errors import InputError
from claimsift.io import limits

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from claimsift.io.reader import read_table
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
        (endless_line, "100,000 characters"),
        (packed_rows, "200 times its size"),
        (empty_lines, "1 claims"),
        (packed_workbook, "200 times its size"),
        (far_corner, "50,000,000 cells"),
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
