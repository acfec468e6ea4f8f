"""A store in a PostgreSQL database whose encoding cannot hold all of Unicode."""

import itertools

import pytest

from claimsift.desk.backup import back_up
from claimsift.desk.storage.store import open_store
from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table

from ...desk.sample import everything

database_numbers = itertools.count()


@pytest.fixture
def win1252_url(postgres, location, monkeypatch):
    """The demo's store in a WIN1252 database, as earlier releases could make it."""
    url = postgres.new_database(f"win1252_{next(database_numbers)}", "WIN1252")
    with monkeypatch.context() as patch, open_store(location) as demo:
        patch.setattr("claimsift.desk.storage.store.require_utf8", lambda *_: None)
        back_up(demo, url, "(test)")
    return url


@pytest.mark.parametrize("encoding", ["WIN1252", "SQL_ASCII"])
def test_a_new_store_is_refused_with_a_command_that_works(postgres, location, encoding):
    url = postgres.new_database(f"refused_{encoding.lower()}", encoding)
    with pytest.raises(InputError, match=f"has the encoding {encoding}") as refusal:
        open_store(url, create=True)
    with open_store(location) as demo, pytest.raises(InputError, match="needs UTF8"):
        back_up(demo, url, "(test)")
    with pytest.raises(InputError, match="There is no store"):
        open_store(url)

    name = f"instead_of_{encoding.lower()}"
    postgres.run(refusal.value.hint.partition(": ")[2].replace("desk", name))
    open_store(url.rpartition("/")[0] + f"/{name}", create=True).close()


def test_text_that_an_existing_store_cannot_hold_is_refused(
    open_desk, win1252_url, suspect, new_claims
):
    # A client encoding in the address must make no difference.
    desk = open_desk(store=f"{win1252_url}?client_encoding=win1252")
    western = suspect | {"remark": "Café, 40 €"}
    assert desk.api.post("/v1/claims", json={"claims": [western]}).status_code == 200
    manager = desk.visitor("manager")
    page = f"/desk/claim?id={suspect['claim_id']}"
    form = manager.fields(page)
    before = everything(desk.store)

    claims = [new_claims[1], new_claims[2] | {"remark": "Łódź"}]
    outcome = {"outcome": "fraud", "note": "Łódź"}
    answers = [
        desk.api.post("/v1/claims", json={"claims": claims}),
        desk.api.put(f"/v1/claims/{suspect['claim_id']}/outcome", json=outcome),
        manager.post(page, data=form | {"action": "note", "note": "Łódź"}),
    ]
    for answer in answers:
        assert answer.status_code == 422
        assert "U+0141" in answer.text
    assert everything(desk.store) == before

    for address in ("/desk/search?q=Ł", "/desk/claim?id=Ł", "/desk/log?actor=Ł", "/v1/claims/Ł"):
        assert manager.get(address).status_code in (200, 404, 422), address
    assert desk.visitor().sign_in("Ł").status_code == 403


def test_an_existing_store_is_read_and_copied_whole(open_desk, win1252_url, suspect, tmp_path):
    desk = open_desk(store=win1252_url)
    claim = suspect | {"remark": "Café, 40 €"}
    desk.api.post("/v1/claims", json={"claims": [claim]}).raise_for_status()
    expected = everything(desk.store)
    assert len(read_table(win1252_url)) == len(expected["claims"])

    # The log, which names the copy, cannot hold this name either.
    back_up(desk.store, tmp_path / "Łódź.db", "(test)")
    moved = open_desk(store=tmp_path / "Łódź.db")
    assert everything(moved.store) == expected
    claim["remark"] = "Łódź"
    assert moved.api.post("/v1/claims", json={"claims": [claim]}).status_code == 200
