"""Every route, against every role, the token and nobody."""

import json

import pytest
import sqlalchemy as sa
from fastapi.routing import iter_route_contexts

from claimsift.desk.investigations.state import read_state
from claimsift.desk.log import log_page
from claimsift.store_schema.attachment_tables import picture_pairs, pictures

PEOPLE = {"investigator", "manager", "auditor"}
# A claims handler is none of the fraud team's `PEOPLE`, and is admitted only where named.
SIGNED_IN = PEOPLE | {"handler"}
EVERYONE = SIGNED_IN | {"token", "nobody"}
WORKERS, OVERSEERS = {"investigator", "manager"}, {"manager", "auditor"}
ADMITTED = {
    "GET /healthz": EVERYONE,
    "GET /openapi.json": {"token"},
    "GET /metrics": {"token"},
    "GET /v1/model": {"token"},
    "POST /v1/score": {"token"},
    "POST /v1/claims": {"token", "manager"},
    "GET /v1/claims/{id}": PEOPLE | {"token"},
    "PUT /v1/claims/{id}/outcome": WORKERS | {"token"},
    "POST /v1/claims/{id}/files": {"token"},
    "GET /v1/files/{file}": PEOPLE | {"token"},
    "POST /v1/matches/{match}/dismissal": WORKERS | {"token"},
    "GET /v1/cases": PEOPLE | {"token"},
    "GET /v1/suppliers": PEOPLE | {"token"},
    "GET /v1/results": {"manager", "auditor", "token"},
    "GET /v1/investigations": PEOPLE | {"token"},
    "POST /v1/investigations": WORKERS | {"token"},
    "GET /v1/investigations/{number}": PEOPLE | {"token"},
    "POST /v1/investigations/{number}/actions": WORKERS | {"token"},
    "POST /v1/investigations/{number}/files": {"token"},
    "GET /v1/investigations/{number}/files/{file}": PEOPLE | {"token"},
    "GET /v1/investigations/{number}/export": PEOPLE | {"token"},
    "GET /v1/referrals": {"handler", "token"},
    "POST /v1/referrals": {"handler", "token"},
    "DELETE /v1/referrals/{number}": {"handler", "token"},
    "GET /desk/referrals": {"handler"},
    "POST /desk/referrals": {"handler"},
    "POST /desk/referrals/withdraw": {"handler", "manager"},
    "POST /desk/referrals/move": {"manager"},
    "GET /desk/assets/{digest}/{name}": EVERYONE,
    "GET /desk/sign-in": EVERYONE,
    "GET /desk/oidc/start": EVERYONE,
    "GET /desk/oidc/callback": EVERYONE,
    "GET /": PEOPLE,
    "GET /desk/search": PEOPLE,
    "GET /desk/claim": PEOPLE,
    "POST /desk/claim": WORKERS,
    "POST /desk/claim/files": WORKERS,
    "GET /desk/claim/file": PEOPLE,
    "GET /desk/claim/preview": PEOPLE,
    "GET /desk/claim/pair": PEOPLE,
    "POST /desk/claim/dismissal": WORKERS,
    "POST /desk/claim/file-deletion": {"manager"},
    "POST /desk/take": WORKERS,
    "GET /desk/suppliers": PEOPLE,
    "GET /desk/investigations": PEOPLE,
    "POST /desk/investigations": WORKERS,
    "GET /desk/investigation": PEOPLE,
    "POST /desk/investigation": WORKERS,
    "POST /desk/investigation/file": WORKERS,
    "GET /desk/investigation/file": PEOPLE,
    "GET /desk/investigation/export": PEOPLE,
    "GET /desk/parties": PEOPLE,
    "GET /desk/party": PEOPLE,
    "GET /desk/party/compare": PEOPLE,
    "POST /desk/party/compare": WORKERS,
    "POST /desk/party": WORKERS,
    "GET /desk/party/subject-access": {"manager"},
    "POST /desk/party/subject-access": {"manager"},
    "GET /v1/parties": PEOPLE | {"token"},
    "GET /v1/party": PEOPLE | {"token"},
    "GET /desk/team": OVERSEERS,
    "POST /desk/team": {"manager"},
    "POST /desk/time-zone": {"manager"},
    "GET /v1/events": OVERSEERS | {"token"},
    "GET /desk/holds": OVERSEERS,
    "POST /desk/holds/deadline": {"manager"},
    "POST /desk/holds/resend": {"manager"},
    "GET /desk/models": OVERSEERS,
    "POST /desk/models/promote": {"manager"},
    "POST /desk/models/roll-back": {"manager"},
    "GET /desk/upload": {"manager"},
    "POST /desk/upload": {"manager"},
    "GET /desk/log": OVERSEERS,
    "GET /desk/log.csv": OVERSEERS,
    "GET /desk/file": OVERSEERS,
    # These two change who the caller is, so they come last.
    "POST /desk/sign-out": EVERYONE,
    "POST /desk/sign-in": EVERYONE,
}
# What an admitted caller gets where that is not success: no provider, and no file.
OTHERWISE = {"GET /desk/oidc/start": 404, "GET /desk/oidc/callback": 404, "POST /desk/upload": 422}
# The demo has no other model to change to.
OTHERWISE |= {"POST /desk/models/promote": 409, "POST /desk/models/roll-back": 409}
# No referral with the number 1 waits for its claim.
OTHERWISE |= {"DELETE /v1/referrals/{number}": 404, "POST /desk/referrals/withdraw": 404}
OTHERWISE |= {"POST /desk/referrals/move": 404}
BODIES = {
    "POST /v1/matches/{match}/dismissal": {"note": "One accident."},
    "POST /v1/referrals": {"claim": "CL000002", "note": "Odd."},
    "POST /v1/investigations": {"claim": "CL000001", "owner": "manager"},
    "POST /v1/investigations/{number}/actions": {"action": "note", "note": "Seen."},
}
FILES = {"/desk/upload": {"other": b""}, "/desk/investigation/file": {"file": ("a.txt", b"Seen.")}}
FILES["/desk/claim/files"] = FILES["/desk/investigation/file"]
API_ROUTES = [route for route, who in ADMITTED.items() if "token" in who and "nobody" not in who]
FORMS = [route for route in ADMITTED if route.startswith("POST /desk")]


def test_the_table_has_every_route(desk):
    routes = {
        f"{method} {route.path_format}"
        for route in iter_route_contexts(desk.app.app.routes)
        for method in route.methods - {"HEAD"}
    }
    assert routes == set(ADMITTED)


def demo_file(desk):
    """The number of a file of the demo's investigation."""
    with desk.store.reading() as connection:
        return min(read_state(connection, 1).files)


def demo_pictures(desk):
    """The numbers of a claim's file and of the pair in the demo."""
    with desk.store.reading() as connection:
        file = connection.scalar(sa.select(sa.func.max(pictures.c.file)))
        pair = connection.scalar(sa.select(picture_pairs.c.number))
    return {"file": file, "match": pair, "pair": pair, "side": "later"}


def call(desk, visitor, route, claim, guard, headers=None):
    query = {"id": claim["claim_id"], "number": 1, "file": demo_file(desk)}
    if is_of_pictures := any(part in route for part in ("/desk/claim/", "/v1/files", "/matches")):
        query |= demo_pictures(desk)
    method, path = route.format(**query, digest="any", name="desk.js").split()
    query["sha256"] = desk.app.checksum()
    if "/party" in path:
        query |= {"claim": claim["claim_id"], "role": "claimant"}
        query |= {"other_claim": "CL000002", "other_role": "claimant"}
    if path.endswith("/files"):
        query["name"] = "claims.json"
    sent = {"params": query, "headers": headers}
    if path.startswith("/v1") and method != "GET":
        sent["json"] = {"claims": [claim]} if method == "POST" else {"outcome": "undecided"}
        sent["json"] = BODIES.get(route, sent["json"])
    elif method == "POST":
        sent["data"] = {"guard": guard, "action": "note", "note": "Seen.", "cases": "30"}
        sent["data"] |= {"zone": "Europe/London"}
        sent["data"] |= {"name": "auditor", "password": desk.password}
        sent["files"] = FILES.get(path)
        if is_of_pictures:
            sent["data"] |= {**demo_pictures(desk), "reason": "A slip."}
        if path == "/desk/party/compare":
            sent["data"] |= {"action": "merge", "reason": "The same licence."}
        if path == "/desk/party":
            moved = json.dumps([claim["claim_id"], "claimant", 0])
            sent["data"] |= {f"move:{moved}": "on", "reason": "Another licence."}
        if path == "/desk/referrals":
            sent["data"] |= {"claim": "CL000002", "concern": "other"}
        if path == "/desk/investigations":
            sent["data"]["claim"] = "CL000002"
    return visitor.request(method, path, **sent)


def last_event(desk):
    return log_page(desk.store, limit=1).items[0]


@pytest.mark.parametrize("caller", sorted(EVERYONE))
def test_each_route_admits_only_its_callers(desk, suspect, caller):
    desk.api.post("/v1/claims", json={"claims": [suspect]}).raise_for_status()
    visitor = (
        desk.api if caller == "token" else desk.visitor(None if caller == "nobody" else caller)
    )
    start = "/desk/referrals" if caller == "handler" else "/"
    guard = visitor.fields(start if caller in SIGNED_IN else "/desk/sign-in")["guard"]
    for route, admitted in ADMITTED.items():
        before, answer = last_event(desk), call(desk, visitor, route, suspect, guard)
        to_sign_in = answer.headers.get("location", "").startswith("/desk/sign-in")
        if caller in admitted:
            assert answer.status_code in (OTHERWISE.get(route, 200), 303), route
            assert to_sign_in == (route == "POST /desk/sign-out"), route
            continue
        assert last_event(desk) == before, route
        if (caller, route) == ("handler", "GET /"):
            assert (answer.headers["location"], answer.text) == (start, "")
        elif caller in SIGNED_IN and admitted != {"token"}:
            assert answer.status_code == 403, route
        else:
            is_page = " /desk/" in route or route == "GET /"
            assert to_sign_in if is_page else answer.status_code == 401, route


def test_with_no_token_set_only_the_health_check_is_open(open_desk, suspect):
    desk = open_desk(token=None)
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer None"}):
        for route in API_ROUTES:
            assert call(desk, desk.visitor(), route, suspect, "", headers).status_code == 401
    assert desk.visitor("auditor").is_signed_in
    assert desk.visitor(url="http://desk.example").get("/desk/sign-in").status_code == 403


def test_nothing_is_changed_from_another_site(desk, suspect):
    desk.api.post("/v1/claims", json={"claims": [suspect]}).raise_for_status()
    manager, handler, stranger = desk.visitor("manager"), desk.visitor("handler"), desk.visitor()
    guard, before = manager.fields("/")["guard"], last_event(desk)
    elsewhere = {"Origin": "http://elsewhere.example", "Sec-Fetch-Site": "cross-site"}
    for route in filter(lambda route: not route.startswith("GET"), ADMITTED):
        assert call(desk, manager, route, suspect, guard, elsewhere).status_code == 403, route
    for route in FORMS:
        for wrong in ("", "é", stranger.fields("/desk/sign-in")["guard"]):
            assert call(desk, manager, route, suspect, wrong).status_code == 403, route
    as_a_form = {"Content-Type": "text/plain"}
    assert call(desk, handler, "POST /desk/referrals", suspect, guard).status_code == 403
    assert call(desk, handler, "POST /v1/referrals", suspect, "", as_a_form).status_code == 403
    assert call(desk, manager, "POST /v1/claims", suspect, "", as_a_form).status_code == 403
    assert last_event(desk) == before


def test_a_colleagues_case_is_theirs_or_a_managers_to_decide(desk):
    page = desk.visitor("investigator").submit("/", "/desk/take").headers["location"]
    other, outcome = desk.visitor("investigator-2"), f"/v1/claims/{page.partition('=')[2]}/outcome"
    for action in ("close", "release", "hand-over", "follow-up"):
        answer = other.submit(page, action=action, outcome="honest", to="investigator-2")
        assert (answer.status_code, "investigator has this case" in answer.text) == (403, True)
    assert other.put(outcome, json={"outcome": "honest"}).status_code == 403
    assert other.submit(page, action="note", note="I know this garage.").status_code == 303
    assert desk.visitor("manager").submit(page, action="release").status_code == 303
    assert other.submit(page, action="close", outcome="honest").status_code == 303
