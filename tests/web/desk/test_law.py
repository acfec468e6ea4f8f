"""The forms for a legal hold, and the page of a subject access export."""

import io
import json
import re
from zipfile import ZipFile

from claimsift.demo.people import PARTIES

INVESTIGATION = "/desk/investigation?number=1"
EXPORT = "/desk/party/subject-access?claim=N1&role=claimant"


def test_only_a_manager_sets_and_lifts_a_legal_hold(desk):
    manager, investigator = desk.visitor("manager"), desk.visitor("investigator")
    assert "Set a legal hold" not in investigator.get(INVESTIGATION).text
    for action, reason in (("set-legal-hold", "R v <b>Quill"), ("lift-legal-hold", None)):
        for visitor in (investigator, desk.visitor("auditor")):
            assert visitor.submit(INVESTIGATION, action=action, note="Why.").status_code == 403
        assert manager.submit(INVESTIGATION, action=action, note="").status_code == 422
        assert (
            manager.submit(INVESTIGATION, action=action, note=reason or "Over.").status_code == 303
        )
        record = desk.api.get("/v1/investigations/1").json()
        assert (record["legal_hold"] or {}).get("reason") == reason
        page = investigator.get(INVESTIGATION).text
        assert ('id="legal-hold"' in page) == bool(reason) and "<b>Quill" not in page
        removal = {"action": "remove-claim", "claim": record["claims"][0]["id"]}
        answer = desk.api.post("/v1/investigations/1/actions", json=removal)
        assert answer.status_code == (409 if reason else 200)


def test_a_manager_reviews_an_export_confirms_a_match_and_downloads_it(desk, new_claims):
    blank = {name: "" for role in PARTIES for name in role["fields"].values()}
    home = {"claimant_birth_date": "1961-03-14", "address": "7 <i>Larchmount Road"}
    claims = [
        new_claims[0] | blank | home | {"claim_id": claim_id, "claimant_name": f"{name} Quennell"}
        for claim_id, name in (("N1", "William"), ("N2", "Bill"))
    ]
    desk.api.post("/v1/claims", json={"claims": claims}).raise_for_status()
    party_page, manager = EXPORT.replace("/subject-access", ""), desk.visitor("manager")
    assert "subject-access" in manager.get(party_page).text
    assert "subject-access" not in desk.visitor("investigator").get(party_page).text
    (box,) = re.findall(r'name="(confirm:[^"]+)"', manager.get(EXPORT).text)
    for ticked, ids in (({}, ["N1"]), ({box: "on", "no_assessments": "on"}, ["N1", "N2"])):
        answer = manager.submit(EXPORT, **ticked)
        assert answer.headers["content-disposition"].startswith("attachment")
        with ZipFile(io.BytesIO(answer.content)) as files:
            exported = json.loads(files.read("your-data.json"))["claims"]
            assert b"&lt;i&gt;Larchmount" in files.read("your-data.html")
        assert [claim["id"] for claim in exported] == ids
        assert bool(exported[0]["scores"]) == (not ticked)
    assert "made a subject access export" in manager.get("/desk/log").text
    assert manager.submit(EXPORT, **{"confirm:1:witness:7": "on"}).status_code == 404
    assert manager.get(EXPORT.replace("N1", "absent")).status_code == 404
