"""The commands that take a book."""

import pytest

from claimsift.desk.storage.store import open_store


@pytest.fixture
def run(cli, location, plain_model, new_claims, tmp_path, monkeypatch):
    """Runs commands on a desk with the books motor and home, and no default book."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAIMSIFT_STORE", location)
    new_claims[:60].to_csv("motor.csv", index=False)
    new_claims[:25].to_csv("home.csv", index=False)
    assert "The book motor now" in cli("desk", "install", plain_model, "--book", "motor").out
    assert cli("desk", "load", "motor.csv", "--book", "motor").status == 0
    assert cli("desk", "load", "home.csv", "--book", "home", "--model", plain_model).status == 0
    return cli


def test_each_command_works_on_the_book_that_it_names(run, location, plain_model, new_claims):
    def stored(book):
        scored = run("score", plain_model, location, "--book", book, "--out", "w.csv", "--json")
        return scored.json["rows"]

    assert run("desk", "erase", new_claims["claim_id"][0], "--book", "home", "--yes").status == 0
    assert (stored("motor"), stored("home")) == (60, 24)
    assert run("monitor", plain_model, location, "--book", "home", "--json").json["rows"] == 24
    assert run("desk", "verify", "--json").json["claims"] == 84
    assert run("desk", "verify", "--book", "home", "--json").json["claims"] == 24


def test_a_wrong_or_missing_book_gets_the_list_of_books(run, location, plain_model):
    commands = [
        ("desk", "load", "home.csv"),
        ("desk", "erase", "1", "--yes"),
        ("desk", "install", "--no-rules"),
        ("train", location, "--target", "fraud"),
        ("monitor", plain_model, location),
        ("suppliers", location, "--by", "garage", "--amount", "amount"),
    ]
    for command in commands:
        for book, words in (((), "no default book"), (("--book", "hom"), 'no book "hom"')):
            ended = run(*command, *book)
            assert ended.status == 2 and words in ended.err, (command, ended.err)
            assert "motor, home" in ended.err, command
    assert "needs a desk's whole store" in run("inspect", "home.csv", "--book", "home").err


def test_a_refused_load_adds_no_book(run, location, plain_model, tmp_path):
    (tmp_path / "bad.csv").write_text("claim_id\n1\n")
    assert run("desk", "load", "bad.csv", "--book", "travel", "--model", plain_model).status == 2
    with open_store(location) as store:
        assert [other.book.name for other in store.books()] == ["motor", "home"]
