"""The desk shows what `claimsift suppliers` finds in its claims."""

import claimsift
from claimsift.desk.erasing.claimants import Claimant
from claimsift.desk.erasing.erasure import erase

from ...test_public_api import check


def test_the_api_and_the_pages_show_what_the_command_finds_in_the_store(desk, location):
    answer = desk.api.get("/v1/suppliers").json()
    check("GET /v1/suppliers: ", " ".join(sorted(answer)))
    suppliers = answer["result"]["suppliers"]
    assert suppliers == claimsift.suppliers(location, "garage", "amount")["suppliers"]
    assert {entry["name"] for entry in suppliers if entry["flagged"]} == {"G005", "G012"}
    assert (answer["by"], answer["columns"][0], answer["problem"]) == ("garage", "garage", None)
    assert "fraud" not in answer["result"]["job_columns"]

    auditor = desk.visitor("auditor")
    assert "suppliers bill more than their jobs explain" in auditor.get("/desk/suppliers").text
    assert (
        f">{suppliers[-1]['name']}<"
        in auditor.get("/desk/suppliers", params={"offset": len(suppliers) - 1}).text
    )
    page = auditor.get("/desk/suppliers", params={"name": suppliers[0]["name"]}).text
    assert f"/desk/claim?id={suppliers[0]['top_claims'][0]['claim']}" in page


def test_a_column_or_a_name_that_does_not_serve_is_explained(desk):
    auditor = desk.visitor("auditor")
    assert auditor.get("/desk/suppliers?name=%3Cnobody%3E%00").status_code == 404
    assert auditor.get("/desk/suppliers?offset=x").status_code == 422
    assert "a comparison needs 3" in auditor.get("/desk/suppliers?by=sex").text
    refused = desk.api.get("/v1/suppliers?by=garrage")
    assert refused.status_code == 422 and '"garage"' in refused.json()["error"]["hint"]


def test_new_and_erased_claims_change_the_view_and_names_stay_text(desk, suspect):
    def named(name):
        suppliers = desk.api.get("/v1/suppliers").json()["result"]["suppliers"]
        return [entry["claims"] for entry in suppliers if entry["name"] == name]

    name = "<b>Smith</b> & Söhne?by=x"
    assert named(name) == []
    claim = suspect | {"garage": name, "amount": 9_000}
    desk.api.post("/v1/claims", json={"claims": [claim]}).raise_for_status()
    assert named(name) == [1]
    page = desk.visitor("auditor").get("/desk/suppliers", params={"name": name})
    assert "<h1>&lt;b&gt;Smith&lt;/b&gt; &amp; Söhne?by=x</h1>" in page.text
    erase(desk.store, Claimant(ids=(claim["claim_id"],)), "manager")
    assert named(name) == []
