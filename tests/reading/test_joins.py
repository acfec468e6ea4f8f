import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claimsift
from claimsift.errors import InputError
from claimsift.reading.cells import limits
from claimsift.reading.cells.names import category_key
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.files import frames
from claimsift.reading.sources.arguments import source_from_arguments
from claimsift.reading.sources.kinds import with_key_kinds
from claimsift.reading.sources.reader import read_table

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


def joined(claims, other, key="id", **more):
    join = {"key": key, "source": pd.DataFrame(other), **more}
    return source_from_arguments(pd.DataFrame(claims), join=join)


def findings(table, code):
    return [notice for notice in table.notices if notice.code == code]


def test_keys_match_as_categories_and_the_rest_is_counted():
    claims = {"id": ["007", " ab ", "9", "", "7.0", "Émile Ltd."]}
    other = {"ID": [7, "AB", None, "unused", "éMILE ltd"], "make": list("abcde")}
    table = read_table(joined(claims, other))
    assert table.cells.to_pydict() == claims | {"make": ["a", "b", "", "", "a", "e"]}
    (finding,) = findings(table, "unmatched-rows")
    assert (finding.severity, finding.evidence) == ("warning", {"claims": 2, "unused_rows": 2})
    assert 'such as id "9"' in finding.message


KEYS = st.lists(st.sampled_from(["", "1", "01", "1.0", "a", "A ", "é", "b-1", "2"]), min_size=1)


@given(KEYS, KEYS, st.data())
def test_every_claim_stays_once_with_the_values_of_its_key(ours, theirs, data):
    values = [data.draw(st.sampled_from(["", "x", " x", "y", "z"])) for _ in theirs]
    table = read_table(joined({"id": ours}, {"id": theirs, "value": values}))
    rows = [(category_key(key), value.strip()) for key, value in zip(theirs, values, strict=True)]
    wanted = [sorted({v for k, v in rows if v and k and k == category_key(key)}) for key in ours]
    assert table.cells["id"].to_pylist() == ours
    assert [cell.strip() for cell in table.cells["value"].to_pylist()] == list(
        map("; ".join, wanted)
    )
    assert ("value" in table.several) == any(len(each) > 1 for each in wanted)


def test_codes_match_exactly_and_missing_words_never():
    source = joined({"id": ["042", "42", "-5"]}, {"id": ["042", "0042", "-5"], "v": list("abc")})
    table = read_table(with_key_kinds(source, ["ID"]), ReadOptions(missing=["-5"]))
    assert table.cells["v"].to_pylist() == ["a", "", ""]


def test_several_keys_with_other_names():
    claims = {"policy": ["a", "a", "a b", "a"], "year": ["1", "2", "c", ""]}
    other = {"no": ["a", "a", "a", "a"], "yr": ["2", "1", "b c", ""], "premium": [20, 10, 5, 1]}
    table = read_table(joined(claims, other, ["policy", "year"], source_key=["no", "yr"]))
    assert table.cells.to_pydict() == claims | {"premium": ["10", "20", "", ""]}


def test_a_join_may_use_the_column_of_an_earlier_one_and_a_taken_name_gets_the_key(saved):
    claims = saved("policy,amount,\np1,5,\np2,6,\n")
    policies = saved("Policies\npolicy;owner;amount\np2;o1;1,5\np1;o2;2,5\n", "policies.csv")
    owners = saved("owner,age\no1,30\no2,40\n", "owners.csv")
    join = [f"policy={policies}", f"owner={owners}"]
    table = read_table(source_from_arguments(claims, join=join))
    assert table.names == ["policy", "amount", "owner", "amount (policy)", "age"]
    assert [notice.code for notice in table.notices] == ["title-rows", "renamed-column"]
    assert table.notices[0].message.startswith(str(policies))
    assert table.origins["age"].flags == ("policy=policies.csv", "owner=owners.csv")
    frame = claimsift.read(claims, join=join)
    assert (frame["amount (policy)"].tolist(), frame["age"].tolist()) == ([2.5, 1.5], [40, 30])


def test_batches_agree_with_the_whole(monkeypatch):
    monkeypatch.setattr(frames, "_BLOCK_ROWS", 2)
    source = joined({"id": list("abcdez")}, {"id": list("abcdee"), "v": list("123456")})
    whole, batches = read_table(source), [t for t, _ in stream_columns(source, [], rows=2)]
    assert [v for t in batches for v in t.cells["v"].to_pylist()] == whole.cells["v"].to_pylist()
    assert batches[0].notices == whole.notices != ()
    assert list(whole.several) == list(batches[-1].several) == ["v"]


def test_a_word_is_a_table_of_the_same_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("all.db")) as connection:
        pd.DataFrame({"id": [1]}).to_sql("claims", connection, index=False)
        pd.DataFrame({"id": [1], "a": ["table"]}).to_sql("cars", connection, index=False)
    for name in ("cars", "cars.csv"):
        (tmp_path / name).write_text("id,b\n1,file\n")
    join = ["id=cars", "id=cars.csv", {"key": "id", "query": "SELECT id, 'query' AS c FROM cars"}]
    frame = claimsift.read("all.db", table="claims", join=join)
    assert frame.iloc[0].tolist() == [1, "table", "file", "query"]
    assert claimsift.read("cars.csv", join="id=all.db#cars")["a"][0] == "table"
    with pytest.raises(InputError, match=r'no table "absent\.csv", and no file of that name'):
        claimsift.read("all.db", table="claims", join="id=absent.csv")


def test_a_config_gives_joins_from_its_own_folder(saved, tmp_path, cli):
    (tmp_path / "set-up").mkdir()
    saved("no~make\n1~Citroën\n".encode("cp1252"), "set-up/cars.csv")
    table = 'key = "id"\nsource-key = "no"\nsource = "cars.csv"\nsep = "~"\nencoding = "cp1252"\n'
    config = saved(f"[[joins]]\n{table}", "set-up/train.toml")
    found = cli("inspect", saved("id,n\n1,2\n"), "--config", config, "--json").json
    assert list(found["columns"]) == ["id", "n", "make"]
    assert found["columns"]["make"]["missing"] == 0


@pytest.mark.parametrize(
    ("join", "message"),
    [
        ("{cars}", "needs a key and a source"),
        ("id=", "needs a key and a source"),
        (5, "join"),
        ("n={cars}", r'cars\.csv: there is no column "n"'),
        ("make={cars}", r'claims\.csv: there is no column "make"'),
        ("id=absent.csv", "absent.csv could not be opened"),
        ({"key": "id"}, "needs a source, a table or a query"),
        ({"key": "id", "table": "cars"}, "claims are in no database"),
        ({"key": "id", "source": 5}, "cannot be read from a int"),
        ({"key": "id", "source": "x", "source_key": ["a", "b"]}, "same number of columns"),
        ({"key": "id", "sorce": "x"}, 'did you mean "source"'),
        (["id={cars}", "make={cars}"], "cannot be the key of a join"),
    ],
)
def test_a_wrong_join_is_explained(saved, join, message):
    cars = saved("id,make\n1,Saab\n1,Ford\n", "cars.csv")
    join = join.format(cars=cars) if isinstance(join, str) else join
    join = [each.format(cars=cars) for each in join] if isinstance(join, list) else join
    with pytest.raises(InputError, match=message):
        claimsift.read(saved("id,n\n1,2\n"), join=join)


def test_a_key_that_gathers_too_much_is_refused(monkeypatch):
    source = joined({"id": ["f"] * 50}, {"id": ["f"] * 50, "name": [f"n{n}" for n in range(50)]})
    monkeypatch.setattr(limits, "BATCH_BYTES", 5_000)
    with pytest.raises(InputError, match='bytes in a stretch of "name"'):
        read_table(source)
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 100)
    with pytest.raises(InputError, match='rows for id "f" have more than 100 characters'):
        read_table(source)


def test_the_final_zeros_of_a_fraction_tell_keys_apart():
    claims = {"id": ["4.2", "4.20", "4.2000", "4,20", "12.30", "5.0"]}
    other = {"id": ["4.2", "4.20", "12.3", "5"], "v": list("abcd")}
    assert read_table(joined(claims, other)).cells["v"].to_pylist() == ["a", "b", "", "b", "", "d"]
