"""A PostgreSQL array is several values, in claims, joined tables and watch lists."""

from itertools import count

import pandas as pd
import pytest

from tests.linked_model import new_linked_claims, train_linked_model

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
_numbers = count()


@pytest.fixture(scope="module")
def linked_model():
    return train_linked_model()


@pytest.fixture
def new_claims():
    return new_linked_claims()


@pytest.fixture
def table_of(postgres, tmp_path):
    """Make a table of a frame and one more column of SQL values, and return its URL."""

    def create(frame, column, sql_type, values):
        name = f"arrays{next(_numbers)}"
        frame.assign(position=range(len(frame))).to_csv(tmp_path / "table.csv", index=False)
        postgres.load(name, tmp_path / "table.csv")
        postgres.run(f"ALTER TABLE {name} ADD {column} {sql_type}")
        for position, value in enumerate(values):
            postgres.run(f"UPDATE {name} SET {column} = {value} WHERE position = {position}")
        return f"{postgres.url()}#{name}"

    return create


@pytest.mark.parametrize(
    ("sql_type", "first", "second", "third"),
    [
        ("text[]", "ARRAY['020 7946 0001', NULL, '020 7946 0958']", "'{+442079460958}'", "'{}'"),
        ("bigint[]", "'{2079460001,2079460958}'", "'{2079460958}'", "NULL"),
        ("text[]", "'{{02079460001},{02079460958}}'", "'{02079460958}'", "'{NULL}'"),
        ("text[]", "'[0:1]={02079460001,02079460958}'", "'{02079460958}'", "'{}'"),
        ("jsonb", """'["020 7946 0001", "020 7946 0958"]'""", "'[2079460958]'", "'[]'"),
    ],
)
def test_each_element_of_a_claim_links(
    linked_model, new_claims, table_of, sql_type, first, second, third
):
    url = table_of(new_claims.drop(columns="phone"), "phone", sql_type, [first, second, third])
    linked = linked_model.score(url).set_index("claim_id")["linked_claims"].fillna("")
    assert "FIRST" in linked["SECOND"]
    assert "FIRST" not in linked["THIRD"]


@pytest.mark.parametrize(
    "listed",
    [
        "ARRAY['1 Elm St, Ayr', '2 O''Neil Rd', NULL]",
        r"""ARRAY['1 "Elm" St\Ayr', E'2 O''Neil\nRd']""",
        """'[0:1]={"1 Elm St, Ayr","2 ONeil Rd"}'""",
    ],
)
def test_each_element_of_a_list_matches(linked_model, new_claims, table_of, rules_file, listed):
    url = table_of(pd.DataFrame({"reason": ["ring"]}), "address", "text[]", [listed])
    rules = rules_file(("Watched", "flag", f'{{ column = "address", list = "{url}" }}'))
    claims = new_claims.assign(address=["1 Elm St Ayr", "2 ONeil Rd", "1 Elm St"])
    fired = linked_model.score(claims, rules=rules)["rules"] == "Watched"
    assert fired.tolist() == [True, True, False]


def test_the_arrays_of_all_joined_rows_link(linked_model, new_claims, table_of):
    keys = pd.DataFrame({"claim_id": ["FIRST", "FIRST", "SECOND", "THIRD"]})
    phones = ["'{\"020 7946 0001\",02079460002}'", "'{02079460003,NULL}'"]
    phones += ["'{02079460004,+442079460003}'", "'{02079460005}'"]
    join = {"key": "claim_id", "source": table_of(keys, "phone", "text[]", phones)}
    scored = linked_model.score(new_claims.drop(columns="phone"), join=join)
    linked = scored.set_index("claim_id")["linked_claims"].fillna("")
    assert "FIRST" in linked["SECOND"]
    assert "FIRST" not in linked["THIRD"]
