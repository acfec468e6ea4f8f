"""A JSON array in a posted claim is several values, for links and for watch lists."""

import json

import pytest

from tests.linked_model import new_linked_claims, train_linked_model

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
RULES = """
[[rules]]
name = "Watched"
action = "flag"
when = [{ column = "address", list = "addresses.csv" }]
"""


@pytest.fixture(scope="module")
def linked_server(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrays")
    (folder / "rules.toml").write_text(RULES)
    (folder / "addresses.csv").write_text('address\n"7 Prøvevej, Ærø"\n')
    train_linked_model().save(model := folder / "model.claimsift")
    with serving("--rules", folder / "rules.toml", model=model) as running:
        yield running


@pytest.fixture(scope="module")
def new_claims():
    return new_linked_claims()[:2].to_dict("records")


@pytest.mark.parametrize(
    ("phones", "is_linked"),
    [
        (["020 7946 0001", None, "+44 20 7946 0958"], True),
        ([2079460001, 2079460958], True),
        (["020 7946 0001"], False),
        ([], False),
    ],
)
def test_each_element_links(linked_server, new_claims, phones, is_linked):
    first, second = new_claims
    answer = linked_server.score(first | {"phone": phones}, second | {"phone": "020 7946 0958"})
    assert ("FIRST" in answer.json()["claims"][1]["linked_claims"]) == is_linked


@pytest.mark.parametrize("blank", [[], [None], ["", "unknown"]])
def test_arrays_without_values_link_nothing(linked_server, new_claims, blank):
    blanks = dict.fromkeys(("phone", "address"), blank)
    answer = linked_server.score(*(claim | blanks for claim in new_claims))
    assert "FIRST" not in answer.json()["claims"][1]["linked_claims"]


def test_each_element_is_looked_up_in_a_watch_list(linked_server, new_claims):
    first, second = new_claims
    answer = linked_server.score(
        first | {"address": ['1 "Old" Mill Lane', "7 Prøvevej, Ærø"]},
        second | {"address": ["7 Prøvevej", "Ærø"]},
    )
    assert [claim["rules"] for claim in answer.json()["claims"]] == [["Watched"], []]


@pytest.mark.parametrize(
    "element", ["NaN", "-Infinity", '["1 Elm St"]', "true", '{"a": 1}', '"1 Elm St \\ud83d"']
)
def test_an_element_that_is_no_text_or_number_is_refused(linked_server, new_claims, element):
    body = json.dumps({"claims": [new_claims[0] | {"address": ["ELEMENT"]}]})
    answer = linked_server.client.post(
        "/v1/score",
        content=body.replace('"ELEMENT"', element),
        headers={"content-type": "application/json"},
    )
    assert (answer.status_code, answer.json()["error"]["field"]) == (422, "address")
