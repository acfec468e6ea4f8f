"""`claimsift match` and `claimsift.match`."""

import pandas as pd
import pytest

import claimsift
from benchmarks.people import pairwise_scores, public_people, with_relatives

CLAIMS = """\
claim,driver,born,address,witness,witness address,garage
0041,John Smith,07/03/1961,14 Mill Road,,,Smith Motors Ltd
0042,Mary Smith,20/11/1963,14 Mill Rd,"SMITH, Jon",14 Mill Rd.,SMITH MOTORS LIMITED
0043,John Smith,31/02/1989,14 Mill Road,n/a,,=Garage 12
0044,John Smith,,,Ann Hale,,Garage 13
0045,John Smith,,,Ann Hale,,
"""
CONFIG = """\
target = "fraud"
capacity = "5%"

[[parties]]
name = "driver"
fields = { name = "Driver", birth_date = "born", address = "address" }

[[parties]]
name = "witness"
fields = { name = "witness", address = "witness_address" }

[[parties]]
name = "garage"
kind = "business"
fields = { name = "garage" }
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.csv").write_text(CLAIMS)
    (tmp_path / "parties.toml").write_text(CONFIG)


def read(path):
    if path.endswith(".xlsx"):
        return pd.read_excel(path, dtype=str, keep_default_na=False, engine="openpyxl")
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("out", ["matched.csv", "matched.xlsx"])
def test_the_rows_keep_their_order_and_gain_ids(cli, out):
    result = cli("match", "claims.csv", "--config", "parties.toml", "--out", out, "--json").json
    rows = read(out)
    assert rows["claim"].tolist() == ["0041", "0042", "0043", "0044", "0045"]
    assert rows["driver_id"].tolist() == ["P1", "P2", "P3", "P4", "P5"]
    assert rows["witness_id"].tolist()[2:] == ["", "P6", "P7"]
    assert rows["witness_id"][1] in ("P1", "P3")
    assert rows["garage_id"].tolist() == ["B1", "B1", "B2", "B3", ""]
    assert [(kind["mentions"], kind["parties"]) for kind in result["kinds"]] == [(8, 7), (4, 3)]


def test_the_evidence_names_both_rows(cli):
    flags = ("--config", "parties.toml", "--out", "matched.csv", "--explain", "why.csv")
    cli("match", "claims.csv", *flags)
    matched, doubtful, garage = read("why.csv").to_dict("records")
    assert (matched["result"], doubtful["result"]) == ("matched", "doubtful")
    assert {matched["name"], matched["other_name"]} == {"John Smith", "SMITH, Jon"}
    assert {matched["row"], matched["other_row"], doubtful["row"], doubtful["other_row"]} <= set(
        "234"
    )
    assert doubtful["objections"].startswith("Other rows of the two parties conflict")
    assert (garage["id"], garage["other_id"], garage["objections"]) == ("B1", "B1", "")
    assert "surname: same (+" in matched["evidence"]


def test_a_frame_keeps_its_index_and_a_column_in_the_way():
    claims = pd.DataFrame({"who": ["Ann Hale", "A. Hale"], "driver_id": [7, 7]}, index=[10, 20])
    driver = {"name": "driver", "fields": {"name": "who", "id": "driver_id"}}
    matched = claimsift.match(claims, parties=[driver])
    assert matched["driver_id"].to_dict() == {10: "P1", 20: "P1"}
    assert matched["driver_id (input)"].tolist() == ["7", "7"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"born"', '"bron"', 'there is no column "bron"'),
        ("birth_date", "birthdate", 'did you mean "birth_date"'),
        ('{ name = "garage" }', '{ town = "garage" }', "field required"),
        ('{ name = "garage" }', '{ name = "garage", birth_date = "born" }', "has no birth_date"),
        ('name = "witness"\n', 'name = "Driver"\n', "Two parties are called"),
        (CONFIG, "", "No party is described"),
    ],
)
def test_a_faulty_config_is_refused(tmp_path, old, new, message):
    (tmp_path / "parties.toml").write_text(CONFIG.replace(old, new))
    with pytest.raises(claimsift.InputError) as refusal:
        claimsift.match("claims.csv", config="parties.toml", out="matched.csv")
    assert message in f"{refusal.value} {refusal.value.hint}"
    assert not (tmp_path / "matched.csv").exists()


def public_scores(people):
    fields = {field: field for field in people.columns[2:-1]} | {"name": ["given_name", "surname"]}
    matched = claimsift.match(people, parties=[{"name": "party", "fields": fields}])
    return pairwise_scores(people["person"], matched["party_id"])


@pytest.mark.parametrize(("name", "least"), [("febrl3.csv", 0.99), ("historical.csv.gz", 0.88)])
def test_public_files(public_data, name, least):
    assert public_scores(public_people(name))[2] >= least


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_public_file_with_relatives_and_namesakes(public_data, share):
    precision, recall, _ = public_scores(with_relatives(public_people("febrl3.csv"), share))
    assert precision >= 0.98
    assert recall >= 0.92
