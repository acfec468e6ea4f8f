"""The command, and the files that it writes."""

import json

import openpyxl
import pytest

from claimsift.demo.repairs import with_habits

HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> & Sons'
FLAGS = ("--by", "garage", "--amount", "bill")


def test_the_command_gives_what_python_does_and_writes_three_files(cli, book, reviewed, tmp_path):
    with_habits(book).to_csv(tmp_path / "claims.csv", index=False)
    out = tmp_path / "out"
    result = cli("suppliers", tmp_path / "claims.csv", *FLAGS, "--out", out, "--json").json
    assert result["suppliers"] == reviewed["suppliers"]
    assert json.loads((out / "suppliers.json").read_text("utf-8")) == result
    page = (out / "suppliers.html").read_text("utf-8")
    assert "3 of 60 suppliers bill more than their jobs explain" in page
    assert page.count('<h2 id="supplier-') == 7 and "are just under it" in page

    sheets = openpyxl.load_workbook(out / "suppliers.xlsx")
    assert sheets.sheetnames == ["Suppliers", "Claims", "Periods", "Patterns", "Pairs"]
    header, *rows = sheets["Suppliers"].values
    for row, supplier in zip(rows, result["suppliers"], strict=True):
        cells = dict(zip(header, row, strict=True))
        assert (cells["supplier"], cells["flagged"]) == (supplier["name"], supplier["flagged"])
        assert cells["excess_amount_low"] == pytest.approx(supplier["excess_amount"]["low"])


def test_names_stay_text_and_a_training_config_serves(cli, book, padders, tmp_path):
    is_renamed = book.garages["name"].to_numpy()[book.garage] == min(padders)
    claims = book.claims.assign(garage=book.claims["garage"].mask(is_renamed, HOSTILE))
    claims.drop(columns=["claim_id", "claim_date"]).to_csv(tmp_path / "claims.csv", index=False)
    config = tmp_path / "train.toml"
    config.write_text('amount = "bill"\ncapacity = "10%"\nlink = "auto"\ntarget = "fraud"\n')
    flags = ("--by", "garage", "--config", config, "--out", tmp_path)
    printed = cli("suppliers", tmp_path / "claims.csv", *flags)
    assert printed.status == 0 and HOSTILE in printed.out
    page = (tmp_path / "suppliers.html").read_text("utf-8")
    assert "&lt;script&gt;alert" in page and "<script>alert" not in page and "row " in page
    cells = openpyxl.load_workbook(tmp_path / "suppliers.xlsx")["Suppliers"]["A"]
    assert [cell.data_type for cell in cells if cell.value == HOSTILE] == ["s"]


def test_an_input_is_never_replaced(cli, book, tmp_path):
    book.claims.iloc[:50].to_excel(path := tmp_path / "suppliers.xlsx", index=False)
    before = path.read_bytes()
    assert cli("suppliers", path, *FLAGS, "--out", tmp_path).status == 2
    assert path.read_bytes() == before
