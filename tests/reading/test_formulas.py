"""A formula that was never calculated is missing, and a calculated 0 is 0."""

import zipfile

import openpyxl
import pytest
import xlsxwriter

from claimsift.reading.columns.kinds import infer_columns
from claimsift.reading.sources.reader import read_table


@pytest.fixture
def amounts(tmp_path):
    """The cells of a column after `write(book, sheet)`, and after edits to the workbook's XML."""

    def read(write, *edits):
        with xlsxwriter.Workbook(tmp_path / "written.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["id", "a", "b", "c"])
            sheet.write_column(0, 1, ["amount", 0, 0, 7])
            write(book, sheet)
        with (
            zipfile.ZipFile(tmp_path / "written.xlsx") as written,
            zipfile.ZipFile(tmp_path / "claims.xlsx", "w") as edited,
        ):
            for part in written.namelist():
                xml = written.read(part)
                for old, new in edits:
                    xml = xml.replace(old, new)
                edited.writestr(part, xml)
        return read_table(tmp_path / "claims.xlsx").cells["amount"].to_pylist()

    return read


def one_formula(book, sheet):
    sheet.write_formula("B3", "=B4*2")


def manual(book, sheet):
    book.set_calc_mode("manual")
    one_formula(book, sheet)


@pytest.mark.parametrize(
    "write", [one_formula, manual, lambda _, sheet: sheet.write_formula("B3", "=B4*2", None, "")]
)
def test_a_placeholder_is_no_result(amounts, write):
    assert amounts(write) == ["0", "#CALC!", "7"]


def test_an_array_formula_covers_its_range(amounts):
    cells = amounts(lambda _, sheet: sheet.write_array_formula("B2:B3", "{=C2:C3*2}"))
    assert cells == ["#CALC!", "#CALC!", "7"]


def test_a_calculated_zero_is_zero(amounts):
    assert amounts(one_formula, (b' fullCalcOnLoad="1"', b"")) == ["0", "0", "7"]


def test_a_zero_among_stored_results_is_zero(amounts):
    def write(_, sheet):
        sheet.write_formula("B3", "=1-1", None, 0)
        sheet.write_formula("B4", "=3+4", None, 7)

    assert amounts(write) == ["0", "0", "7"]


def test_last_rows_of_formulas_alone_are_not_lost(tmp_path):
    book = openpyxl.Workbook()
    for row in [["age", "amount"], [30, 5], [31, 6], ["=A3+1", "=B3+1"]]:
        book.active.append(row)
    book.save(tmp_path / "claims.xlsx")
    table = read_table(tmp_path / "claims.xlsx")
    assert table.cells["amount"].to_pylist() == ["5", "6", "#CALC!"]
    warned = [(n.code, n.column) for n in infer_columns(table).notices if n.severity == "warning"]
    assert warned == [("error-cells", "age"), ("error-cells", "amount")]
