"""A posted claim may carry its rows of a table, such as invoices, in place of their summaries."""

import json

import pytest

from claimsift.errors import InputError
from claimsift.web.json_claims import claims_in
from tests.invoiced_claims import invoiced_claims, invoiced_model, joined

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


def as_json(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso"))


def posted_claims():
    claims, invoices = invoiced_claims(seed=1, count=30)
    return [
        claim | {"invoices": as_json(invoices[invoices["claim_id"] == claim["claim_id"]])}
        for claim in as_json(claims.drop(columns="fraud"))
    ]


def read(*claims):
    model = invoiced_model()
    names = [column.name for column in model.needed_types]
    return claims_in(json.dumps({"claims": claims}).encode(), model, names, 100)


def test_posted_rows_score_as_a_joined_table_does(serving, tmp_path):
    claims, invoices = invoiced_claims(seed=1, count=30)
    model = invoiced_model()
    model.save(path := tmp_path / "model.claimsift")
    expected = model.score(claims.drop(columns="fraud"), join=joined(invoices))["fraud_score"]
    with serving(model=path) as server:
        answers = server.score(*posted_claims()).json()["claims"]
        schema = server.client.get("/openapi.json").text
    assert [answer["fraud_score"] for answer in answers] == pytest.approx(expected.tolist())
    assert "The claim's rows. Without this list, it needs" in schema


def test_a_claim_is_read_alike_alone_and_beside_one_with_ready_summaries():
    claims = posted_claims()
    together = read(*claims)
    assert any(not claim["invoices"] for claim in claims)
    assert [read(claim)[0] for claim in claims] == together
    assert read(together[0], claims[1]) == together[:2]


ROW = {"invoice_date": "2024-01-02", "amount": 5, "work": "glass", "garage": None}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW | {"amount": "plenty"}, 'Claim 1, row 1 of "invoices".*"plenty"'),
        (ROW | {"amount": [1, 2]}, 'Claim 1, row 1 of "invoices".*holds a list'),
        (ROW | {"amount": float("nan")}, 'Claim 1: "invoices" is not a finite number'),
        (ROW | {"invoice_date": "soon"}, 'Claim 1, row 1 of "invoices".*"soon"'),
        ({"amount": 5}, 'Claim 1, row 1 of "invoices".*"invoice_date"'),
        (7, 'Claim 1: a row of "invoices" is not an object'),
    ],
)
def test_a_bad_row_is_placed(row, message):
    first, second, *_ = posted_claims()
    with pytest.raises(InputError, match=message) as refused:
        read(first | {"invoices": [ROW]}, second | {"invoices": [ROW, row]})
    assert refused.value.row == 1
