"""The pages, the JSON routes and the exported document of investigations."""

import base64
import hashlib
import io
import re
from html import unescape

import pandas as pd
import pytest

from claimsift.desk.investigations.attachments import MAX_FILE_BYTES
from claimsift.desk.verification import verify
from claimsift.web.desk.investigations import downloads

# The demo's desk has investigation 1, so the tests' ring becomes the second.
PAGE, API = "/desk/investigation?number=2", "/v1/investigations/2"
UPLOAD = "/desk/investigation/file?number=2"
MARKUP = "<img src=x onerror=alert(1)>"
PHOTO = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


@pytest.fixture
def post_ring(desk, new_claims):
    """Posts claims that share only a phone."""

    def post(*ids):
        blank = dict.fromkeys(new_claims[0].keys() - {"claim_date", "policy_start", "amount"})
        claim = new_claims[0] | blank | {"phone": "07700 900123", "description": MARKUP}
        claims = [claim | {"claim_id": name, "policyholder": f"P-{name}"} for name in ids]
        desk.api.post("/v1/claims", json={"claims": claims}).raise_for_status()

    return post


@pytest.fixture
def owner(desk, post_ring):
    """The investigator, who has started an investigation of a ring from a claim's page."""
    post_ring("RING-1", "RING-2")
    visitor = desk.visitor("investigator")
    started = visitor.submit("/desk/claim?id=RING-1", "/desk/investigations", claim="RING-1")
    assert started.headers["location"] == PAGE
    return visitor


def send(visitor, target=PAGE, files=None, **fields):
    return visitor.post(target, data={"guard": visitor.fields("/")["guard"], **fields}, files=files)


def ids(claims):
    return [claim["id"] for claim in claims]


def test_an_investigation_is_worked_on_its_page(desk, owner, post_ring):
    post_ring("RING-3", "RING-4")
    assert "2 linked claims to review" in owner.get("/desk/investigations").text
    assert "A linked claim is in" in owner.get("/desk/claim?id=RING-3").text
    for fields in (
        {"action": "add-claim", "claim": "RING-3"},
        {"action": "dismiss-claim", "claim": "RING-4"},
        {"action": "outcome", "claim": "RING-2", "outcome": "fraud", "saved": "10"},
        {"action": "rename", "name": MARKUP},
        {"action": "hand-over", "owner": "investigator-2", "note": MARKUP},
    ):
        assert send(owner, **fields).status_code == 303
    record = desk.api.get(API).json()
    assert [(claim["id"], claim["outcome"]) for claim in record["claims"]] == [
        ("RING-1", None),
        ("RING-2", "fraud"),
        ("RING-3", None),
    ]
    assert (record["offers"], record["owner"], record["saved"]) == ([], "investigator-2", 10)
    auditor = desk.visitor("auditor")
    for path in (PAGE, "/desk/investigations", "/desk/claim?id=RING-3", "/desk/log"):
        page = auditor.get(path).text
        assert MARKUP in unescape(page) and MARKUP not in page, path
    assert "added the claim to investigation 2" in page
    refused = send(owner, action="close", note="Not mine any more.", writing="yes")
    assert refused.status_code == 403 and "Not mine any more.</textarea>" in refused.text
    assert verify(desk.store).differences == []


def test_a_program_starts_and_works_an_investigation(desk, post_ring):
    post_ring("RING-1", "RING-2")
    api, start = desk.api, {"claim": "RING-1", "owner": "manager", "ring": False}
    record = api.post("/v1/investigations", json=start).json()
    assert (record["number"], ids(record["claims"])) == (2, ["RING-1"])
    assert [(offer["id"], offer["shared"]) for offer in record["offers"]] == [("RING-2", ["phone"])]
    assert api.post("/v1/investigations", json=start).status_code == 409
    record = api.post(f"{API}/actions", json={"action": "add-claim", "claim": "RING-2"}).json()
    assert [shared["claims"] for shared in record["shared_values"]] == [["RING-1", "RING-2"]]
    query = {"name": "photo.png", "claim": "RING-2"}
    [file] = api.post(f"{API}/files", params=query, content=PHOTO).json()["files"]
    assert (file["claim"], file["sha256"]) == ("RING-2", hashlib.sha256(PHOTO).hexdigest())
    assert api.get(f"{API}/files/{file['number']}").content == PHOTO
    api.post(f"{API}/actions", json={"action": "close"}).raise_for_status()
    listed = api.get("/v1/investigations?status=closed").json()["investigations"]
    assert [(entry["number"], entry["claim_count"]) for entry in listed] == [(2, 2)]
    schemas = api.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["InvestigationRecord"]["properties"]) == set(record)


def test_bad_requests_are_refused_with_a_hint(desk, owner):
    api = desk.api
    for answer, status in (
        (api.get("/v1/investigations/99"), 404),
        (api.get("/v1/investigations/two"), 422),
        (api.get(f"/v1/investigations/{'9' * 15}/files/{'9' * 15}"), 404),
        (api.get("/v1/investigations?status=all"), 422),
        (api.get(f"{API}/export?scores=maybe"), 422),
        (api.post("/v1/investigations", json={"claim": "CL000001"}), 422),
        (api.post("/v1/investigations", json={"claim": "none", "owner": "manager"}), 404),
        (api.post(f"{API}/actions", json={"action": "solve"}), 422),
        (api.post(f"{API}/actions", json={"action": "add-claim"}), 422),
        (api.post(f"{API}/actions", json={"action": "note", "note": "a\0b"}), 422),
        (api.post(f"{API}/actions", json={"action": "rename", "name": " "}), 422),
        (api.post(f"{API}/actions", json={"action": "add-party", "claim": "RING-1"}), 404),
        (api.post(f"{API}/files", content=PHOTO), 422),
    ):
        assert (answer.status_code, bool(answer.json()["error"]["hint"])) == (status, True)
    assert owner.get("/desk/investigation").status_code == 422
    typed = send(owner, action="add-claim", claim="RING-9")
    assert typed.status_code == 404 and 'value="RING-9"' in typed.text


def test_a_file_is_only_ever_a_download(desk, owner):
    content, name = b"<script>alert(1)</script>", "Müller; x=1.html"
    assert send(owner, UPLOAD, {"file": (name, content, "text/html")}).status_code == 303
    [link] = re.findall(r'href="(/desk/investigation/file[^"]*)"', owner.get(PAGE).text)
    answer = desk.visitor("auditor").get(unescape(link))
    assert (answer.content, answer.headers["content-type"]) == (content, "application/octet-stream")
    assert answer.headers["content-disposition"] == (
        "attachment; filename=\"M_ller_ x_1.html\"; filename*=UTF-8''M%C3%BCller%3B%20x%3D1.html"
    )
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert (
        f"downloaded {name} from investigation 2" in desk.visitor("manager").get("/desk/log").text
    )


def test_a_large_file_is_refused_before_it_is_read(desk, owner):
    def body():
        raise AssertionError("The body was read.")
        yield

    declared = {"Content-Length": str(2**30), "Content-Type": "multipart/form-data; boundary=x"}
    for visitor, path in ((owner, UPLOAD), (desk.api, f"{API}/files?name=video.mp4")):
        answer = visitor.post(path, content=body(), headers=declared)
        assert answer.status_code == 413 and "larger than 20 MB" in answer.text
    for size, status in ((MAX_FILE_BYTES + 1, 413), (MAX_FILE_BYTES, 303)):
        assert send(owner, UPLOAD, {"file": ("scan.pdf", bytes(size))}).status_code == status


def test_the_export_stands_alone_and_keeps_scores_apart(desk, owner, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_EMBEDDED_MEGABYTES", 1)
    files = {"photo.png": PHOTO, "film.mp4": bytes(2**20), "drawing.svg": b"<svg onload='x()'/>"}
    for name, content in files.items():
        send(owner, UPLOAD, {"file": (name, content)})
    send(owner, action="note", note="Both name one phone.")

    answer = owner.get("/desk/investigation/export?number=2")

    document = answer.text
    assert answer.headers["content-disposition"].startswith('attachment; filename="investigation-2')
    assert MARKUP not in document and "<script" not in document and "url(" not in document
    addresses = re.findall(r'<[^>]* (?:src|href)="([^"#][^"]*)"', document)
    assert [address.partition(",")[0] for address in addresses] == [
        "data:image/png;base64",
        "data:application/octet-stream;base64",
    ]
    embedded = [base64.b64decode(address.partition(",")[2]) for address in addresses]
    assert embedded == [files["photo.png"], files["drawing.svg"]]
    assert all(hashlib.sha256(content).hexdigest() in document for content in files.values())
    assert document.count("This file is not inside the document") == 1

    facts, _, annex = unescape(document).partition('<div id="scores"')
    assert all(text in facts for text in ("Both name one phone.", "07700 900123", "<svg class"))
    claim = desk.api.get(API).json()["claims"][1]
    for estimate in (f"{claim['fraud_probability']:.1%}", *claim["reasons"]):
        assert estimate in annex and estimate not in facts
    assert 'id="scores"' not in desk.api.get(f"{API}/export?scores=false").text

    log = pd.read_csv(io.BytesIO(desk.visitor("auditor").get("/desk/log.csv").content), dtype=str)
    assert log["details"].str.contains(hashlib.sha256(answer.content).hexdigest()).sum() == 1
    of_claim = log[log["claim"] == "RING-2"]
    assert hashlib.sha256(of_claim["inputs"].iloc[0].encode()).hexdigest() in facts
    assert list(of_claim["action"]).count("downloaded") == 2


def test_the_demo_has_an_investigation_with_an_offer(desk):
    record = desk.api.get("/v1/investigations/1").json()
    assert len(record["claims"]) > 1 and any(party["is_held"] for party in record["parties"])
    assert record["offers"] and record["files"]
