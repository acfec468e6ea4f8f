"""Loading each export once, failures, exit statuses, and runs that meet or are killed."""

import subprocess
import sys
from datetime import timedelta

import pytest
import sqlalchemy as sa

from claimsift.cycle import exports, run
from claimsift.desk.challengers.runs import LastRun, last_run, record_run
from claimsift.desk.erasing.retention import set_retention
from claimsift.desk.intake import load_claims
from claimsift.desk.storage.job_locks import job_lock
from claimsift.desk.views import claim_view
from claimsift.store_schema import claims

from ..sample import everything
from .nights import BOOK


def stored_claims(store):
    with store.reading() as connection:
        return connection.scalar(sa.select(sa.func.count(claims.c.id)))


def statuses(done):
    return {export["file"].rpartition("/")[2]: export["status"] for export in done.exports}


def test_each_export_is_loaded_once(nights, new_claims):
    first = nights.export("monday.csv", new_claims[:40])
    for ignored in (".hidden.csv", "~$open.xlsx", "tuesday.csv.part"):
        nights.export(ignored, "not claims")
    [loaded] = nights.run_book().exports
    assert (loaded["status"], loaded["new"]) == ("loaded", 40)

    before = everything(nights.store)
    first.rename(first.with_name("renamed.csv"))
    assert nights.run_book().exports == []
    assert everything(nights.store) == before

    nights.export("renamed.csv", new_claims[:50])
    [loaded] = nights.run_book().exports
    assert (loaded["new"], loaded["repeated"]) == (10, 40)


def test_the_latest_correction_is_loaded_last(sqlite_nights, new_claims):
    claim = new_claims[:1]
    sqlite_nights.export("friday.csv", claim.assign(amount=222), age=100)
    sqlite_nights.export("monday.csv", claim.assign(amount=111), age=200)
    assert list(statuses(sqlite_nights.run_book())) == ["monday.csv", "friday.csv"]
    assert len(claim_view(sqlite_nights.store, claim["claim_id"][0]).versions) == 2


def test_a_file_that_is_being_written_waits(sqlite_nights, new_claims, monkeypatch):
    path = sqlite_nights.export("today.csv", new_claims[:5], age=0)
    with monkeypatch.context() as patch:
        patch.setattr(exports.time, "sleep", lambda _: new_claims[:9].to_csv(path, index=False))
        assert statuses(sqlite_nights.run_book()) == {"today.csv": "being-written"}
    assert stored_claims(sqlite_nights.store) == 0
    monkeypatch.setattr(exports, "QUIET_SECONDS", 0.01)
    assert sqlite_nights.run_book().exports[0]["new"] == 9


def test_a_bad_file_or_book_stops_no_other(cli, nights, new_claims, weak_model):
    store = nights.store
    cli("desk", "install", weak_model, "--store", nights.location, "--book", "home")
    books = [
        f'[[books]]\nname = "{name}"\nexports = ["gone/*.csv", "home/*.csv"]\ntrain = "typo.toml"\n'
        for name in ("marine", "home")
    ]
    nights.configure("".join(books) + BOOK)
    (nights.folder / "typo.toml").write_text("modle = 'tree'")
    nights.export("bad.csv", "claim_id,colour\nA1,red\n", age=200)
    nights.export("good.csv", new_claims[:30], age=100)
    nights.export("same.csv", new_claims[:30], folder="home")

    outcome = cli("desk", "cycle", nights.config, "--json")
    assert outcome.status == 3
    assert [(item["book"], item["step"]) for item in outcome.json["attention"]] == [
        ("marine", "open"),
        ("home", "load"),
        ("default", "load"),
        ("home", "retrain"),
    ]
    loaded = [[export.get("new") for export in done["exports"]] for done in outcome.json["books"]]
    assert loaded == [[], [30], [None, 30]]
    assert (stored_claims(store), last_run(store).failures) == (60, 4)

    nights.configure()
    again = cli("desk", "cycle", nights.config)
    assert again.status == 3 and "bad.csv" in again.err and "Hint:" in again.err
    nights.export("bad.csv", new_claims[30:35])
    mended = cli("desk", "cycle", nights.config)
    assert (mended.status, mended.err) == (0, "")
    assert "5 new claims" in mended.out


def test_a_fault_in_one_step_stops_no_other(sqlite_nights, new_claims, monkeypatch, caplog):
    monkeypatch.setattr(run, "apply_retention", lambda *_: 1 / 0)
    sqlite_nights.export("monday.csv", new_claims[:40])
    report = sqlite_nights.run()
    assert [(item.step, item.kind) for item in report.attention] == [("retention", "failed")]
    assert "ZeroDivisionError" in caplog.text
    assert report.books[0].monitor["claims"] == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOOK, "names no store"),
        ("store = 'none.db'\n" + BOOK, "There is no store"),
        ("store = 'desk.db'\n", "books"),
        ("store = 'desk.db'\n" + BOOK + BOOK, "two [[books]] tables"),
        ("store = 'desk.db'\n" + BOOK + "export = 'x'\n", 'did you mean "exports"'),
        ("store = 'desk.db'\n" + BOOK + "retrain_after_days = 0\n", "retrain_after_days is 0"),
        ("store = 'desk.db'\n[[books]]\n", "train: field required"),
    ],
)
def test_a_bad_config_is_refused(cli, tmp_path, monkeypatch, text, message):
    monkeypatch.delenv("CLAIMSIFT_STORE", raising=False)
    (tmp_path / "cycle.toml").write_text(text)
    outcome = cli("desk", "cycle", tmp_path / "cycle.toml")
    assert outcome.status == 2 and message in outcome.err


def test_two_different_stores_are_refused(cli, sqlite_nights):
    command = "desk", "cycle", sqlite_nights.config, "--store"
    assert "names one store, and --store" in cli(*command, "other.db").err
    assert cli(*command, sqlite_nights.location).status == 0


def test_a_second_run_does_nothing_and_reports_only_a_hung_one(nights, new_claims):
    store = nights.store
    nights.export("monday.csv", new_claims[:20])
    with job_lock(store, "cycle") as is_ours:
        assert is_ours
        record_run(store, LastRun(store.now(), None))
        report = nights.run()
        assert (report.skipped, report.attention, stored_claims(store)) == (True, [], 0)
        record_run(store, LastRun(store.now() - timedelta(days=1), None))
        assert [item.step for item in nights.run().attention] == ["lock"]
    assert nights.run_book().exports[0]["new"] == 20


def test_retention_is_applied_only_once_a_period_is_set(nights, history):
    load_claims(nights.store, history[:200], "manager", history=True)
    assert nights.run().retention["claims"] == 0
    set_retention(nights.store, {"honest": 30}, "manager")
    report, frauds = nights.run(), (history[:200]["fraud"] == "Yes").sum()
    assert (report.retention["claims"], report.attention) == (200 - frauds, [])
    assert stored_claims(nights.store) == frauds


# The command, which ends like a killed process just before the second file's claims are committed.
_DYING = """
import os, sys
from claimsift.cli.app import main
from claimsift.desk.ledger.change import Change
log = Change.log
def log_and_die(change, action, **details):
    log(change, action, **details)
    if details.get("file") == "second.csv":
        os._exit(137)
Change.log = log_and_die
main(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_killed_run_loses_nothing_and_leaves_no_lock(cli, nights, new_claims):
    nights.export("first.csv", new_claims[:30], age=200)
    nights.export("second.csv", new_claims[30:70], age=100)
    command = [sys.executable, "-c", _DYING, "desk", "cycle", nights.config]
    assert subprocess.run(command, check=False).returncode == 137
    assert (stored_claims(nights.store), last_run(nights.store).failures) == (30, None)

    [done] = cli("desk", "cycle", nights.config, "--json").json["books"]
    assert [export["new"] for export in done["exports"]] == [40]
    assert cli("desk", "verify", "--store", nights.location).status == 0
