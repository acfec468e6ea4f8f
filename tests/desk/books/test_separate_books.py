"""What each book has for itself: its model, rules, columns, capacity, queue and claim ids."""

import csv
import io

import pytest

import claimsift
from claimsift.desk import cases
from claimsift.desk.backup import back_up
from claimsift.desk.books import book_to_install
from claimsift.desk.capacity import capacity_of, set_capacity
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.errors import Conflict, NotFound
from claimsift.desk.figures import workload
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.views import investigation_page, investigation_view
from claimsift.desk.log import LogFilter, export_log, log_page
from claimsift.desk.models import current_model
from claimsift.desk.queue import claim_with_id
from claimsift.desk.search import search
from claimsift.desk.storage.store import open_store
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import repair, verify, verify_books
from claimsift.desk.views import claim_view
from claimsift.errors import InputError, UnknownBook
from claimsift.store_schema import cases as case_table

from ..sample import add_book, add_person, install_model, open_cases, performance, records


@pytest.fixture
def two_books(linked_desk, linked_model):
    """Both have one model, so that their hashes are equal and only the book keeps them apart."""
    yield linked_desk, add_book(linked_desk, "home", linked_model)
    assert verify_books(linked_desk.books()).differences == []


def queue_of(store):
    return [(claim.id, claim.answer, claim.case.reason) for claim in open_cases(store)]


def test_a_book_works_as_it_would_at_a_desk_of_its_own(
    two_books, new_desk, linked_model, new_claims, tmp_path
):
    motor, home = two_books
    alone = new_desk(tmp_path / "alone.db", linked_model)
    set_capacity(motor, WeeklyCapacity(30, 10), "manager")
    load_claims(motor, new_claims[:300], "manager")
    for store in (home, alone):
        set_capacity(store, WeeklyCapacity(12), "manager")
        load_claims(store, new_claims[150:400], "manager")
    for claim in open_cases(motor)[:20]:
        cases.set_outcome(motor, claim.id, "investigator", "fraud")
    for store in (home, alone):
        cases.set_outcome(store, cases.take_best(store, "investigator").id, "x", "fraud")
        post_claims(store, records(new_claims[400:430]), "feed")
    assert queue_of(home) == queue_of(alone) != []
    assert workload(home) == workload(alone)
    assert performance(home) == performance(alone)
    assert capacity_of(motor) == WeeklyCapacity(30, 10)
    stored = claimsift.read(str(motor.address.url.render_as_string(False)), book="home")
    assert stored.equals(claimsift.read(tmp_path / "alone.db"))


def test_a_new_model_leaves_the_other_book_alone(two_books, plain_model, new_claims):
    motor, home = two_books
    for store in two_books:
        load_claims(store, new_claims[:80], "manager")
    before, model = queue_of(motor), current_model(motor).sha256
    first = new_claims["claim_id"][0]
    links = claim_view(motor, first).links
    install_model(home, plain_model)
    assert current_model(home).sha256 != model == current_model(motor).sha256
    assert (queue_of(motor), claim_view(motor, first).links) == (before, links)


def test_one_id_names_a_claim_in_each_book(two_books, new_claims):
    motor, home = two_books
    [claim, other] = records(new_claims[:2])
    post_claims(motor, [claim, other], "feed")
    post_claims(home, [claim | {"amount": 77, "roof": "slate"}], "feed")
    claim_id = claim["claim_id"]
    cases.set_outcome(home, claim_id, "investigator", "honest")
    assert [claim_with_id(store, claim_id).outcome for store in two_books] == [None, "honest"]
    assert "roof" not in claim_view(motor, claim_id).versions[-1].fields
    assert [found.book for found in search(home, claim_id).items] == ["home", "default"]
    with pytest.raises(NotFound) as error:
        claim_with_id(home, other["claim_id"])
    assert 'the book "default" has one' in error.value.hint

    erased = erase(home, Claimant([claim_id]), "manager")
    assert any("in other books" in left.what for left in erased.left)
    for store in two_books:
        post_claims(store, [claim | {"amount": 5}], "feed")
    assert [(found.book, found.amount) for found in search(home, claim_id).items] == [
        ("default", 5)
    ]


def test_the_log_keeps_to_a_book_on_request(two_books, new_claims):
    motor, _ = two_books
    for store in two_books:
        load_claims(store, new_claims[:2], "manager")
    for store in two_books:
        events = log_page(motor, chosen=LogFilter(book=store.book)).items
        assert {event.book for event in events} == {store.book.name}
        assert {"model", "loaded", "received"} <= {event.action for event in events}
    rows = csv.DictReader(io.StringIO(b"".join(export_log(motor)).decode("utf-8-sig")))
    received = [row["book"] for row in rows if row["action"] == "received"]
    assert received == ["default", "default", "home", "home"]


def test_an_investigation_belongs_to_the_book_of_its_claims(two_books, new_claims):
    motor, home = two_books
    add_person(motor, "ann")
    for store in two_books:
        load_claims(store, new_claims[:2], "manager")
    first, second = new_claims["claim_id"][:2]
    number = actions.start(home, first, "ann")
    assert [len(investigation_page(store, "open", 0, 9).items) for store in two_books] == [0, 1]
    with pytest.raises(NotFound, match="another book"):
        actions.add_claim(motor, number, "ann", second)
    assert {held.claim.book for held in investigation_view(home, number, "ann").claims} == {"home"}


def test_damage_is_found_and_repaired_in_its_own_book(two_books, new_claims, tmp_path):
    motor, home = two_books
    for store in two_books:
        load_claims(store, new_claims[:60], "manager")
    before = queue_of(motor), queue_of(home)
    with home.writing() as connection:
        connection.execute(case_table.delete().where(case_table.c.claim > home.book.numbers[0]))
    assert verify(motor).differences == []
    assert verify_books(motor.books()).differences[0].claim.startswith("home: ")
    repair(home, "manager")
    back_up(home, tmp_path / "copy.db", "manager")
    with open_store(tmp_path / "copy.db") as copy:
        assert tuple(map(queue_of, copy.books())) == before


def test_an_unknown_book_is_refused_with_the_list_of_books(sqlite_desk, plain_model):
    add_book(sqlite_desk, "Home", plain_model)
    assert sqlite_desk.in_book(" HOME ").book.name == "Home"
    assert sqlite_desk.in_book("Default").book == sqlite_desk.in_book(None).book
    with pytest.raises(UnknownBook, match='no book "hom"') as error:
        sqlite_desk.in_book("hom")
    assert error.value.hint == "name one of its books: default, Home."


@pytest.mark.parametrize("name", ["", "a b", "../x", 'a"b', "-x", "x" * 41, "\udc80"])
def test_a_book_needs_a_plain_name(sqlite_desk, name):
    with pytest.raises(InputError, match="cannot be the name of a book"):
        book_to_install(sqlite_desk, name)


def test_two_books_that_are_added_at_once_do_not_share_a_number(sqlite_desk, plain_model):
    home, travel = (book_to_install(sqlite_desk, name) for name in ("home", "travel"))
    install_model(home, plain_model)
    with pytest.raises(Conflict):
        install_model(travel, plain_model)
    assert add_book(sqlite_desk, "travel", plain_model).book.number == 2
