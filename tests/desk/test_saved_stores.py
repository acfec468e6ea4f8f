"""A store of each released version opens whole, in both databases, and goes on working.

After a migration is added, run `python -m tests.desk.test_saved_stores` to save the new version.
"""

import csv
import dataclasses
import gzip
import json
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from claimsift.desk import cases
from claimsift.desk.access.people import add_person, list_people
from claimsift.desk.access.sessions import sign_in_by_password
from claimsift.desk.access.sign_in_limits import SignInAttempt
from claimsift.desk.backup import back_up
from claimsift.desk.capacity import set_capacity
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.figures import workload
from claimsift.desk.intake import post_claims
from claimsift.desk.investigations import actions, attachments
from claimsift.desk.investigations.views import investigation_page, investigation_view
from claimsift.desk.log import log_page
from claimsift.desk.queue import case_page
from claimsift.desk.search import search
from claimsift.desk.storage.store import open_store
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.reading.databases.store_version import VERSION, store_version
from claimsift.scoring.rules.rule_file import load_rules

from .sample import install_model

FORMATS = Path(__file__).parents[1] / "formats"
PASSWORD = "a password of the tests"
RULES = """
[[rules]]
name = "Phone seen before"
action = "flag"
when = [{ link = "phone", min = 1, days = 365 }]
"""


def clock():
    return datetime(2026, 6, 1, 9, tzinfo=UTC)


def saved_claims():
    with (FORMATS / "2" / "links-and-text-claims.csv").open(encoding="utf-8", newline="") as file:
        return [claim | {"fraud": None, "closed": None} for claim in csv.DictReader(file)]


def shown(view):
    linked = {"linked": view.links.nearest, "linked_count": view.links.count}
    return {"claim": view.claim, "versions": view.versions, "events": view.events, **linked}


def contents(store):
    """What people can see of a store, and the score of one more claim, as plain JSON."""
    first = saved_claims()[0]
    ids = sorted({event.claim for event in log_page(store, limit=1_000).items} - {None})
    seen = {
        "claims": [shown(claim_view(store, name)) for name in ids],
        "log": log_page(store, limit=1_000).items,
        "queue": [claim.id for claim in case_page(store).items],
        "people": list_people(store),
        "workload": workload(store),
        "found": [[c.id for c in search(store, text).items] for text in ("photos", first["phone"])],
        "investigations": [
            investigation_view(store, summary.number, "manager")
            for summary, _ in investigation_page(store, "open", offset=0, limit=10).items
        ],
        "next": post_claims(store, [first | {"claim_id": "next", "claim_date": "2026-05-30"}], "x"),
    }

    def plain(value):
        return dataclasses.asdict(value) if dataclasses.is_dataclass(value) else str(value)

    return json.loads(json.dumps(seen, default=plain))


def differences(found, saved, path=""):
    """Where something that was saved is not found. Later versions may add keys."""
    if isinstance(saved, dict) and isinstance(found, dict):
        for key, value in saved.items():
            yield from differences(found.get(key), value, f"{path}/{key}")
    elif isinstance(saved, list) and len(found or ()) == len(saved):
        for position, value in enumerate(saved):
            yield from differences(found[position], value, f"{path}/{position}")
    elif found != (pytest.approx(saved) if isinstance(saved, float) else saved):
        yield path, saved, found


@pytest.mark.parametrize("version", range(1, int(VERSION) + 1))
def test_a_saved_store_opens_whole(version, location, tmp_path):
    folder, file = FORMATS / f"store-{version}", tmp_path / "saved.db"
    file.write_bytes(gzip.decompress((folder / "desk.db.gz").read_bytes()))
    saved = json.loads(gzip.decompress((folder / "contents.json.gz").read_bytes()))
    with open_store(file, upgrade=False) as store:
        back_up(store, location, "manager")
    for place in (file, location):
        with open_store(place, upgrade=False) as store, store.reading() as connection:
            assert store_version(connection, store.address) == str(version)
    with open_store(location, now=clock) as store:
        found = contents(store)
        # A later version may search more of a claim.
        assert all(map(set.issubset, map(set, saved["found"]), found["found"]))
        found["found"] = saved["found"]
        assert list(differences(found, saved)) == []
        assert verify(store).differences == []
        assert all(saved["found"]) and saved["next"][0]["linked_claims"]
        assert sign_in_by_password(store, SignInAttempt("investigator", "127.0.0.1"), PASSWORD)
        assert cases.take_best(store, "investigator").case.owner == "investigator"


def fill(store, scratch):
    (scratch / "rules.toml").write_text(RULES, "utf-8")
    model, claims = FORMATS / "2" / "links-and-text.claimsift", saved_claims()[:40]
    rules = load_rules(scratch / "rules.toml")
    install_model(store, model, rules)
    add_person(store, "investigator", "investigator", PASSWORD, "manager")
    add_person(store, "manager", "manager", None, "manager")
    set_capacity(store, WeeklyCapacity(10, 2), "manager")
    post_claims(store, claims, "(api)")
    post_claims(store, [claims[1] | {"amount": 1234.5}], "(api)")
    for outcome in ("fraud", "honest", "undecided"):
        claim = cases.take_best(store, "investigator")
        saved = 900 if outcome == "fraud" else None
        cases.close(store, claim.id, "investigator", outcome, None, saved, "Checked.")
    claim = cases.take_best(store, "investigator")
    cases.set_follow_up(store, claim.id, "investigator", date(2026, 6, 8), None)
    cases.hand_over(store, claim.id, "investigator", "manager", None, "Waiting for photos.")
    number = actions.start(store, claims[0]["claim_id"], "investigator")
    actions.add_claim(store, number, "investigator", claims[-1]["claim_id"], "The same garage.")
    actions.dismiss_claim(store, number, "investigator", claim.id)
    attachments.attach(store, number, "investigator", "bill.pdf", b"%PDF", claims[0]["claim_id"])
    erase(store, Claimant([claims[-1]["claim_id"]]), "manager")


if __name__ == "__main__":
    (folder := FORMATS / f"store-{VERSION}").mkdir()
    with TemporaryDirectory() as name:
        file = Path(name) / "desk.db"
        with open_store(file, create=True, now=clock) as store:
            fill(store, Path(name))
        (folder / "desk.db.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        with open_store(file, now=clock) as store:
            seen = json.dumps(contents(store)).encode()
    (folder / "contents.json.gz").write_bytes(gzip.compress(seen, mtime=0))
