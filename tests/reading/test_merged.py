import pytest
import xlsxwriter
import xlwt

from claimsift.reading.sources.reader import read_table

NAMES = ["id", "branch", "amount", "fraud"]
CLAIMS = [["C1", "north", 100, "No"], ["C2", "", 250, "Yes"], ["C3", "south", 50, "No"]]


@pytest.fixture(params=[("xlsx", 0), ("xlsx", 2), ("xls", 0), ("xls", 2)], ids=str)
def read(request, tmp_path):
    """Read rows with merged areas of (top, left, bottom, right), some columns into the sheet."""
    kind, shift = request.param
    path = tmp_path / f"claims.{kind}"

    def save_and_read(rows, *areas, expect=("fraud",)):
        book = xlsxwriter.Workbook(path) if kind == "xlsx" else xlwt.Workbook()
        sheet = book.add_worksheet() if kind == "xlsx" else book.add_sheet("Claims", True)
        for top, left, bottom, right in areas:
            if kind == "xlsx":
                sheet.merge_range(top, left + shift, bottom, right + shift, "")
            else:
                sheet.merge(top, bottom, left + shift, right + shift)
        for index, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(index, place + shift, cell)
        book.close() if kind == "xlsx" else book.save(path)
        return read_table(path, expect=expect)

    return save_and_read


def codes(table):
    return [notice.code for notice in table.notices]


def test_a_merged_value_belongs_to_each_claim(read):
    table = read([NAMES, *CLAIMS], (1, 1, 2, 1), (3, 1, 9, 1))
    assert table.cells["branch"].to_pylist() == ["north", "north", "south"]
    (notice,) = table.notices
    assert (notice.code, notice.column) == ("merged-cells", "branch")
    assert notice.evidence == {"cells": 1, "row": 3}


def test_a_block_fills_its_columns_and_stays_a_number(read):
    rows = [["id", "net", "gross", "fraud"], ["C1", 1.234, "", "No"], ["C2", "", "", "Yes"]]
    table = read(rows, (1, 1, 2, 2))
    assert table.cells["net"].to_pylist() == table.cells["gross"].to_pylist() == ["1.234"] * 2
    assert table.native["gross"] == frozenset()


@pytest.mark.parametrize("expect", [(), ["fraud"]])
def test_merged_titles_totals_and_notes_are_no_claims(read, expect):
    rows = [["Fraud"], [], NAMES, *CLAIMS, ["Total", "", 400], ["Figures are not final"]]
    table = read(rows, (0, 0, 1, 3), (6, 0, 6, 1), (7, 0, 8, 3), expect=expect)
    assert (table.names, len(table)) == (NAMES, 3)
    assert codes(table) == ["title-rows", "total-row", "footer-rows"]


@pytest.mark.parametrize("expect", [(), ["fraud"], ["branch", "amount"]])
def test_a_header_of_two_rows(read, expect):
    rows = [["id", "Claim", "", "fraud"], ["", "branch", "amount", ""], *CLAIMS]
    table = read(rows, (0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 1, 3), expect=expect)
    assert (table.names, table.rows.tolist()) == (NAMES, [3, 4, 5])


def test_a_name_over_two_columns_is_reported(read):
    table = read([["id", "claim", "", "fraud"], *CLAIMS], (0, 1, 0, 2))
    assert table.names == ["id", "claim", "column 3", "fraud"]
    assert [(n.code, n.severity, n.column) for n in table.notices] == [
        ("merged-cells", "warning", "column 3")
    ]


def test_cells_merged_for_room_add_no_column_or_claim(read):
    rows = [["id", "", "fraud"], ["C1", "", "No"], [], ["C2", "", "Yes"]]
    table = read(rows, (0, 0, 0, 1), (1, 0, 2, 1), (1, 2, 2, 2), (3, 0, 3, 1))
    assert table.cells.to_pydict() == {"id": ["C1", "C2"], "fraud": ["No", "Yes"]}
    assert codes(table) == []
