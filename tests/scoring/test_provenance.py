"""A worklist names the model that made it, and a workbook takes outcomes."""

import hashlib

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import claimsift
from claimsift.reading.sources.reader import read_table
from claimsift.scoring.model_file.fraud_artifact import OutcomeLabels
from claimsift.scoring.provenance import Provenance
from claimsift.scoring.writers import write_worklist

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
SCORED = pa.table({"id": ["a"], "fraud_score": [0.5], "fraud_rank": [1], "refer": [True]})


@pytest.fixture(scope="module")
def model(trained):
    return trained / "model.claimsift"


@pytest.fixture
def claims(portfolio):
    return portfolio[1].claims.head(900)


@pytest.fixture
def workbook(cli, model, claims, tmp_path):
    """The worklist of claims that came without outcomes."""
    claims.drop(columns="fraud").to_csv(tmp_path / "new.csv", index=False)
    cli("score", model, tmp_path / "new.csv", "--out", tmp_path / "work.xlsx", "--audit", "20%")
    return tmp_path / "work.xlsx"


def drop_down(path):
    sheet = openpyxl.load_workbook(path)["Worklist"]
    [rule] = sheet.data_validations.dataValidation
    [cells] = rule.sqref.ranges
    assert (cells.min_row, cells.max_row, rule.type) == (2, sheet.max_row, "list")
    return sheet.cell(1, cells.min_col).value, rule.formula1


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_last_column_names_the_model_file(cli, model, claims, tmp_path, suffix):
    claims = claims.head(50)
    claims.to_csv(tmp_path / "new.csv", index=False)
    first, again = tmp_path / f"first.{suffix}", tmp_path / f"again.{suffix}"
    cli("score", model, tmp_path / "new.csv", "--out", first)
    cli("score", model, first, "--out", again)
    in_python = list(claimsift.load(model).score(claims).columns)
    for table in map(read_table, (first, again)):
        assert table.names == [*in_python, "model_sha256"]
        checksums = set(table.cells["model_sha256"].to_pylist())
        assert checksums == {hashlib.sha256(model.read_bytes()).hexdigest()}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_rules_are_named_after_the_model(tmp_path, suffix):
    path = tmp_path / f"work.{suffix}"
    write_worklist([SCORED], path, provenance=Provenance("0e" * 32, ("=flags.toml", "1" * 64)))
    assert list(read_table(path).cells.to_pylist()[0].items())[-3:] == [
        ("model_sha256", "0e" * 32),
        ("rules_file", "=flags.toml"),
        ("rules_sha256", "1" * 64),
    ]


def test_an_unfilled_workbook_changes_nothing(cli, model, workbook, tmp_path):
    assert drop_down(workbook) == ("fraud", '"Yes,No"')
    assert read_table(workbook).names[-2:] == ["fraud", "model_sha256"]
    without = tmp_path / "without.xlsx"
    pd.read_excel(workbook, engine="calamine").iloc[:, :-2].to_excel(without, index=False)
    ours, plain = (cli("monitor", model, path, "--json").json for path in (workbook, without))
    assert ours | {"file": ""} == plain | {"file": ""}
    assert ours["delivered"] is None


def test_a_filled_in_workbook_goes_into_monitor_and_train(cli, model, claims, workbook, portfolio):
    truth = dict(zip(claims["claim_id"], claims["fraud"], strict=True))
    book = openpyxl.load_workbook(workbook)
    header, *rows = book.active.rows
    book.active.insert_cols(len(header))
    book.active.cell(1, len(header), "team")
    caught = 0
    for row in rows:
        claim = {name.value: cell for name, cell in zip(header, row, strict=True)}
        book.active.cell(row[0].row, len(header), "AB"[row[0].row % 2])
        if claim["refer"].value or claim["audit"].value:
            claim["fraud"].value = truth[claim["claim_id"].value]
            caught += claim["refer"].value and claim["fraud"].value == "Yes"
    book.save(workbook)
    delivered = cli("monitor", model, workbook, "--json").json["delivered"]
    assert delivered["frauds_caught"]["value"] == caught > 0
    stacked = pd.concat([portfolio[0].claims.tail(2_000), claimsift.read(workbook, "fraud")])
    stacked["claim_date"] = pd.to_datetime(stacked["claim_date"])
    idle = claims.columns.drop(["claim_id", "claim_date", "fault", "cover", "fraud"])
    retrained = claimsift.train(stacked.drop(columns=idle), "fraud", model="lda", jobs=1)
    assert not {"model_sha256", "team"} & {item.name for item in retrained.inputs}
    flagged = {finding["column"]: finding["code"] for finding in retrained.summary["findings"]}
    assert "model_sha256" not in flagged
    assert flagged["team"] == "only-in-worklists"


def test_the_claims_own_outcome_column_gets_the_drop_down(tmp_path):
    labels = OutcomeLabels(column="fraud_found", positive="1", negative="0")
    write_worklist(
        [SCORED.add_column(0, "Fraud Found", [["1"]])], tmp_path / "w.xlsx", labels=labels
    )
    assert drop_down(tmp_path / "w.xlsx") == ("Fraud Found", '"1,0"')
    assert read_table(tmp_path / "w.xlsx").names == ["Fraud Found", *SCORED.column_names]


@pytest.mark.parametrize("positive", ["Fraud, proven", 'a "fraud"', "=1+1", "x" * 300])
def test_any_spelling_can_be_picked(tmp_path, positive):
    labels = OutcomeLabels(column="outcome", positive=positive, negative="No")
    write_worklist([SCORED], tmp_path / "work.xlsx", labels=labels)
    assert drop_down(tmp_path / "work.xlsx") == ("outcome", "Outcomes!$A$1:$A$2")
    choices = openpyxl.load_workbook(tmp_path / "work.xlsx")["Outcomes"]
    assert [(cell.value, cell.data_type) for cell in choices["A"]] == [(positive, "s"), ("No", "s")]
    assert read_table(tmp_path / "work.xlsx").names == [*SCORED.column_names, "outcome"]


def test_a_target_named_like_a_result_gets_no_column(tmp_path):
    labels = OutcomeLabels(column="Refer", positive="Yes", negative="No")
    write_worklist([SCORED], tmp_path / "work.xlsx", labels=labels)
    sheet = openpyxl.load_workbook(tmp_path / "work.xlsx").active
    assert (sheet.max_column, sheet.data_validations.count) == (4, 0)
