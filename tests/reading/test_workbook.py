from datetime import date

import openpyxl
import pytest
import xlsxwriter
import xlwt

from claimsift.errors import InputError
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.kinds import infer_columns
from claimsift.reading.sources.reader import read_table

CLAIMS = [["id", "amount", "fraud"], ["000123", 1.234, "No"], ["000124", 250, "Yes"]]


@pytest.fixture
def workbook(tmp_path):
    def save(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "claims.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    for place, cell in enumerate(row):
                        at = corner[0] + index, corner[1] + place
                        if str(cell).startswith("#"):
                            sheet.write_formula(*at, "=1/0", None, cell)
                        else:
                            sheet.write(*at, cell)
        return tmp_path / "claims.xlsx"

    return save


def test_the_sheet_with_the_target_is_read_and_named(workbook):
    path = workbook(
        Notes=[["a", "b", "c", "d"]] * 30,
        Columns=[["column", "meaning"], ["id", "key"], ["fraud", "outcome"]],
        Empty=[],
        Data=CLAIMS,
    )
    table = read_table(path, expect=["Fraud"])
    assert table.cells["id"].to_pylist() == ["000123", "000124"]
    assert [(n.code, n.evidence) for n in table.notices] == [("sheet-chosen", {"sheet": "Data"})]


def test_two_sheets_of_claims_are_asked_about(workbook):
    path = workbook(Old=CLAIMS, New=CLAIMS[:2])
    with pytest.raises(InputError, match='sheet="Old"'):
        read_table(path, expect=["fraud"])
    assert len(read_table(path, ReadOptions(sheet="new"), ["fraud"])) == 1
    with pytest.raises(InputError, match='did you mean "New"'):
        read_table(path, ReadOptions(sheet="Neww"))


def test_an_error_value_is_found_wherever_the_table_lies(workbook):
    table = read_table(workbook((3, 2), Data=[*CLAIMS, ["000125", "#DIV/0!", "No"]]))
    assert table.rows.tolist() == [5, 6, 7]
    assert table.cells["amount"].to_pylist() == ["1.234", "250", "#DIV/0!"]
    (notice,) = [n for n in infer_columns(table).notices if n.severity == "warning"]
    assert (notice.code, notice.column, notice.evidence["row"]) == ("error-cells", "amount", 7)


def test_a_formula_that_was_never_calculated_is_not_a_silent_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in [*CLAIMS, ["000125", "=B2+B3", "No"], ["Total", "=SUM(B2:B4)"]]:
        book.active.append(row)
    book.save(tmp_path / "claims.xlsx")
    table = read_table(tmp_path / "claims.xlsx")
    assert len(table) == 3
    assert "error-cells" in [notice.code for notice in infer_columns(table).notices]


def test_real_numbers_beside_typed_ones_keep_their_value(workbook):
    table = read_table(workbook(Data=[["amount"], [1.234], ["2,5"], ["1.500"]]))
    assert infer_columns(table).columns["amount"].values.tolist() == [1.234, 2.5, 1500]


def test_an_old_workbook_has_dates_and_reports_errors(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    sheet.write(0, 0, "day")
    sheet.write(0, 1, "amount")
    sheet.write(1, 0, date(2015, 4, 3), xlwt.easyxf(num_format_str="DD/MM/YY"))
    sheet.row(1).set_cell_error(1, "#DIV/0!")
    book.save(tmp_path / "claims.xls")
    table = read_table(tmp_path / "claims.xls")
    assert table.cells.to_pydict() == {"day": ["2015-04-03"], "amount": [""]}
    assert [notice.code for notice in table.notices] == ["error-cells"]
