"""The feed of events, and holds in the desk's answers and on its pages."""

from datetime import timedelta

import pytest

from claimsift.desk.holds.waiting import set_deadline

from ...test_public_api import check


def test_a_poller_reads_every_event_once_while_others_write(desk):
    api, read, cases = desk.api, [], desk.api.get("/v1/cases?limit=3").json()["cases"]
    query = {"limit": 7}
    while page := api.get("/v1/events", params=query).json()["events"]:
        read, query["after"] = read + page, page[-1]["id"]
        if cases:
            api.put(f"/v1/claims/{cases.pop()['id']}/outcome", json={"outcome": "honest"})
    assert not cases and read == api.get("/v1/events?limit=1000").json()["events"]
    assert [event["id"] for event in read] == sorted({event["id"] for event in read})
    assert {key for event in read for key in event["data"]} == {"id", "book", "hold", "outcome"}
    check("GET /v1/events: ", " ".join(sorted(api.get("/v1/events").json())))
    check("each of events: ", " ".join(sorted(read[0])))
    check("its data: ", " ".join(sorted(read[0]["data"])))
    for query in ("limit=0", "limit=1001", "after=-1", "after=x", "after=" + "9" * 30):
        assert api.get(f"/v1/events?{query}").status_code == 422


def test_every_answer_and_page_shows_the_hold(desk, suspect):
    api, person, claim_id = desk.api, desk.visitor("investigator"), suspect["claim_id"]
    path, party = f"/v1/claims/{claim_id}", {"claim": claim_id, "role": "claimant"}

    def holds():
        [posted] = api.post("/v1/claims", json={"claims": [suspect]}).json()["claims"]
        named = api.get("/v1/party", params=party).json()["party"]["claims"]
        heading = person.get("/desk/claim", params={"id": claim_id}).text.partition("</h1>")[0]
        return {
            posted["hold"],
            api.get(path).json()["hold"],
            next(claim["hold"] for claim in named if claim["reference"]["claim"] == claim_id),
            "On hold" in heading,
        }

    assert holds() == {True}
    assert all(case["hold"] for case in api.get("/v1/cases").json()["cases"])
    assert api.put(f"{path}/outcome", json={"outcome": "honest"}).json()["hold"] is False
    assert holds() == {False}


def test_a_manager_sees_the_holds_that_nobody_has_looked_at_in_time(desk, suspect):
    desk.api.post("/v1/claims", json={"claims": [suspect]}).raise_for_status()
    set_deadline(desk.store, 2, "manager")
    assert suspect["claim_id"] not in desk.visitor("manager").get("/desk/holds").text
    later = desk.store.now() + timedelta(3)
    desk.store.now = lambda: later
    manager = desk.visitor("manager")
    assert suspect["claim_id"] in manager.get("/desk/holds").text.partition("Overdue holds")[2]
    assert "The deadline for a first look has passed" in manager.get("/desk/team").text
    case_page = f"/desk/claim?id={suspect['claim_id']}"
    assert ">Overdue<" in manager.get("/").text and ">Overdue<" in manager.get(case_page).text
    manager.submit(case_page, action="take")
    assert ">Overdue<" not in manager.get("/?show=mine").text + manager.get(case_page).text


@pytest.mark.parametrize(("days", "status"), [("1", 303), ("0", 422), ("1.5", 422), ("366", 422)])
def test_a_manager_sets_the_deadline(desk, days, status):
    manager = desk.visitor("manager")
    assert manager.submit("/desk/holds", "/desk/holds/deadline", days=days).status_code == status
    page = desk.visitor("auditor").get("/desk/holds").text
    assert ("1 day after a case opens" in page) == (status == 303)
    assert "/desk/holds/deadline" not in page
