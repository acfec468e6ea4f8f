import shutil

import pytest

from claimsift.desk.models import current_model
from claimsift.desk.storage.store import open_store

from ..postgres_server import PASSWORD


def test_load_back_up_and_erase(cli, location, plain_model, new_claims, tmp_path, monkeypatch):
    new_claims[:100].to_excel(tmp_path / "claims.xlsx", index=False)
    load = ("desk", "load", tmp_path / "claims.xlsx")
    loaded = cli(*load, "--store", location, "--model", plain_model, "--json").json
    assert loaded["new"] == 100 and loaded["cases"] > 0
    monkeypatch.setenv("CLAIMSIFT_STORE", location)
    assert "100 were there already" in cli(*load).out
    copied = cli("desk", "backup", "--out", tmp_path / "copy.db")
    assert copied.status == 0 and PASSWORD not in copied.out

    claim_id = new_claims["claim_id"][0]
    asked = cli("desk", "erase", claim_id)
    assert asked.status == 2 and claim_id in asked.err and "--yes" in asked.err
    assert "Backups, exports" in cli("desk", "erase", claim_id, "--yes").out
    for store, rows in ((location, 99), (tmp_path / "copy.db", 100)):
        scored = cli("score", plain_model, store, "--out", tmp_path / "worklist.csv", "--json")
        assert scored.json["rows"] == rows


@pytest.mark.parametrize(
    "command", [("load", "claims.csv"), ("backup", "--out", "copy.db"), ("erase", "1", "--yes")]
)
def test_a_mistyped_store_is_not_made(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = cli("desk", *command, "--store", "dsek.db")
    assert ended.status == 2 and "There is no store at dsek.db" in ended.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ((), "No claimant is named"),
        (("absent",), 'There is no claim "absent"'),
        (("--value", "phone"), "needs a column and a value"),
        (("--value", "phon=1"), 'did you mean "phone"'),
        (("--value", "phone=unknown"), "blank or a placeholder"),
        (("--value", "phone=07700900999"), "No stored claim has that value"),
    ],
)
def test_erase_says_why_it_finds_nobody(given, fault, cli, new_desk, plain_model, tmp_path):
    store = ("--store", new_desk(tmp_path / "desk.db", plain_model, loaded=5).address.file)
    ended = cli("desk", "erase", *given, *store, "--yes")
    assert ended.status == 2 and fault in ended.err


def test_a_load_that_fails_leaves_the_model(cli, sqlite_desk, linked_model, tmp_path):
    (tmp_path / "claims.csv").write_text("claim_id,amount\n1,2\n")
    path, before = sqlite_desk.address.file, current_model(sqlite_desk).sha256
    assert (
        cli(
            "desk", "load", tmp_path / "claims.csv", "--store", path, "--model", linked_model
        ).status
        == 2
    )
    with open_store(path) as store:
        assert current_model(store).sha256 == before


def test_the_store_decides_the_model_and_rules(
    cli, plain_model, linked_model, new_claims, tmp_path
):
    rule = (
        '[[rules]]\nname = "Large"\naction = "refer"\nwhen = [{{ column = "amount", min = {} }}]\n'
    )
    for name, least in (("old.toml", 1_000), ("new.toml", 2_000)):
        (tmp_path / name).write_text(rule.format(least))
    new_claims[:5].to_csv(tmp_path / "claims.csv", index=False)
    store = ("--store", tmp_path / "desk.db")
    old_line = (
        "load",
        tmp_path / "claims.csv",
        "--model",
        linked_model,
        "--rules",
        tmp_path / "old.toml",
    )

    def after(*command):
        ended = cli("desk", *command, *store)
        assert ended.status == 0, ended.err
        with open_store(tmp_path / "desk.db") as opened:
            desk = current_model(opened)
        return bool(desk.model.linking), desk.rules and desk.rules.declared.name

    assert after(*old_line) == (True, "old.toml")
    assert after("install", plain_model) == (False, "old.toml")
    assert after("install", "--rules", tmp_path / "new.toml") == (False, "new.toml")
    assert after(*old_line) == (False, "new.toml")
    # The store has this model's history, so the model file alone will do.
    alone = shutil.copy(linked_model, tmp_path / "downloaded.claimsift")
    assert after("install", alone, "--no-rules") == (True, None)
    refused = cli("desk", "install", alone, "--store", tmp_path / "other.db")
    assert refused.status == 2 and not (tmp_path / "other.db").exists()
