"""What a shared picture does to two claims' cases."""

import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.capacity import set_capacity
from claimsift.desk.errors import Forbidden, NotFound
from claimsift.desk.figures import workload
from claimsift.desk.handlers.yields import yields
from claimsift.desk.holds.feed import events_after
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.views import investigation_view, investigations_around
from claimsift.desk.photos.checker import check_again
from claimsift.desk.photos.matches import dismiss_match
from claimsift.desk.queue import claim_with_id
from claimsift.desk.search import search
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table

from ..sample import add_book, everything, open_cases
from .sample_files import attach, copy_of, photo, pictures_of, share, statuses

NOTE = "Both claims are about one accident."


@pytest.fixture(autouse=True)
def the_store_stays_sound(store):
    yield
    for book in store.books():
        assert verify(book).differences == []


def match_of(store, claim_id):
    return pictures_of(store, claim_id).matches[0]


def test_a_copy_opens_both_live_cases_and_holds_the_payments(store, checker, location):
    attach(store, "B", photo(2))
    attach(store, "B", copy_of(2))
    assert open_cases(store) == []
    share(checker, store, "A", "D")
    assert statuses(store, "ABCD") == ["open", "not-referred", "not-referred", "open"]
    later, match = claim_with_id(store, "D"), match_of(store, "D")
    assert (later.case.reason, later.case.why) == ("photo", "It shares a picture with claim A.")
    assert (later.hold, later.answer["refer"]) == (True, False)
    assert (match.earlier.id, match.later.id, match) == ("A", "D", match_of(store, "A"))
    [pair] = match.pairs
    assert (pair.earlier.name, pair.later.name) == ("of-A.jpg", "of-D.jpg")
    assert "mirrored" in pair.description
    held = {(event.type, event.data.id) for event in events_after(store)}
    assert held == {("claim.held", "A"), ("claim.held", "D")}
    load = workload(store)
    assert (load.matched_this_week, load.linked_this_week, load.referred_this_week) == (2, 0, 0)

    cases.close(store, "D", "ian", "fraud", None)
    found = {row.source: (row.open, row.frauds) for row in yields(store) if row.open or row.checks}
    assert found == {"photos": (1, 1)}
    source = read_table(location).cells.to_pydict()
    checkers = dict(zip(source["claim_id"], source["investigated"], strict=True))
    assert (checkers["A"], checkers["D"]) == ("rule", "rule")


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ({"A": "honest", "B": "honest"}, ["closed", "open"]),
        ({"A": "fraud"}, ["closed", "open"]),
        ({"B": "fraud"}, ["open", "closed"]),
    ],
)
def test_only_the_later_claim_comes_up_again_once_it_is_cleared(store, checker, outcomes, expected):
    for claim_id, outcome in outcomes.items():
        cases.set_outcome(store, claim_id, "ian", outcome)
    share(checker, store, "A", "B")
    assert statuses(store, "AB") == expected


def test_a_claim_that_was_cleared_in_spite_of_a_match_comes_up_only_for_a_new_one(store, checker):
    share(checker, store, "A", "B")
    for claim_id in "AB":
        cases.close(store, claim_id, "ian", "honest", None)
    check_again(store)
    checker.check_waiting()
    assert statuses(store, "AB") == ["closed", "closed"]
    share(checker, store, "A", "B", seed=2)
    assert statuses(store, "AB") == ["closed", "open"]
    dismiss_match(store, match_of(store, "B").number, "ian", NOTE)
    assert (statuses(store, "AB"), claim_with_id(store, "B").case.owner) == (["closed"] * 2, "ian")


def test_an_old_claim_that_was_copied_from_gets_no_case(store, checker, claim):
    load_claims(store, pd.DataFrame([claim("OLD", 1)]), "mia", history=True)
    share(checker, store, "OLD", "A")
    assert [found.id for found in open_cases(store)] == ["A"]
    assert match_of(store, "OLD").later.id == "A"


def test_a_dismissal_withdraws_only_untouched_cases_and_survives_a_recheck(store, checker):
    share(checker, store, "A", "B")
    number = match_of(store, "B").number
    cases.take(store, "A", "ian")
    with pytest.raises(InputError, match="needs a reason"):
        dismiss_match(store, number, "ian", " ")
    with pytest.raises(Forbidden, match="ian has a case"):
        dismiss_match(store, number, "ivy", NOTE)
    with pytest.raises(NotFound):
        dismiss_match(store, number + 99, "ian", NOTE)
    dismiss_match(store, number, "ian", NOTE)
    assert statuses(store, "AB") == ["open", "not-referred"]
    assert (events_after(store)[-1].type, events_after(store)[-1].data.id) == (
        "claim.released",
        "B",
    )
    assert (match_of(store, "A").dismissal.by, match_of(store, "A").dismissal.note) == ("ian", NOTE)
    assert {found.id for found in search(store, "accident").items} >= {"A", "B"}

    before = everything(store)
    dismiss_match(store, number, "ian", "Once more.")
    attach(store, "B", copy_of(), "renamed.jpg")
    check_again(store)
    assert [file.state for file in pictures_of(store, "B").files] == ["waiting"]
    checker.check_waiting()
    assert everything(store) == before


def test_a_dismissal_covers_only_the_pairs_that_were_seen(store, checker):
    share(checker, store, "A", "B")
    seen = match_of(store, "B").number
    share(checker, store, "A", "B", seed=2)
    assert len(match_of(store, "B").pairs) == 2
    dismiss_match(store, seen, "ian", NOTE)
    assert [match.dismissal is None for match in pictures_of(store, "B").matches] == [True, False]
    assert statuses(store, "AB") == ["open", "open"]


def test_a_case_stays_for_another_match_or_a_link(store, checker, claim):
    share(checker, store, "A", "B")
    share(checker, store, "B", "C", seed=2)
    shared = {"phone": "07700 900101"}
    post_claims(store, [claim("A", 5, **shared), claim("D", 20, **shared)], "feed")
    cases.set_outcome(store, "D", "ian", "fraud")
    dismiss_match(store, match_of(store, "A").number, "ian", NOTE)
    first, second = (claim_with_id(store, claim_id) for claim_id in "AB")
    assert (first.status, first.case.reason, first.case.matched_to) == ("open", "linked", None)
    assert (second.status, second.case.reason, second.case.matched_to) == ("open", "photo", "C")


def test_a_link_that_was_cleared_before_does_not_keep_the_case(store, checker, claim):
    shared = {"phone": "07700 900101"}
    post_claims(store, [claim("B", 10, **shared), claim("D", 20, **shared)], "feed")
    cases.set_outcome(store, "D", "ian", "fraud")
    cases.close(store, "B", "ian", "honest", None)
    share(checker, store, "A", "B")
    assert (statuses(store, "B"), claim_with_id(store, "B").case.reason) == (["open"], "photo")
    dismiss_match(store, match_of(store, "B").number, "ian", NOTE)
    assert statuses(store, "B") == ["closed"]


def test_matches_take_the_weeks_places_first_and_give_them_back(store, checker, claim):
    post_claims(store, [claim("BIG", 21, amount=90_000)], "feed")
    set_capacity(store, WeeklyCapacity(1), "mia")
    assert [found.id for found in open_cases(store)] == ["BIG"]
    share(checker, store, "A", "B")
    assert {found.id for found in open_cases(store)} == {"A", "B"}
    dismiss_match(store, match_of(store, "B").number, "ian", NOTE)
    assert [found.id for found in open_cases(store)] == ["BIG"]


def test_a_match_crosses_books(store, checker, claim, plain_model):
    home = add_book(store, "home", plain_model)
    load_claims(home, pd.DataFrame([claim("A", 1)]), "mia", history=True)
    attach(home, "A", photo())
    attach(store, "A", copy_of())
    checker.check_waiting()
    case = claim_with_id(store, "A").case
    assert (case.matched_to, case.matched_book) == ("A", "home")
    assert case.why == "It shares a picture with claim A in the book home."
    dismiss_match(home, match_of(home, "A").number, "ian", NOTE)
    assert statuses(store, "A") == ["not-referred"]


def test_an_investigation_is_offered_the_other_claim(store, checker):
    number = actions.start(store, "A", "ian")
    share(checker, store, "A", "B")
    offers = investigation_view(store, number, "ian").offers
    assert [(offer.claim.id, offer.shared) for offer in offers] == [("B", ["picture"])]
    _, nearby = investigations_around(store, claim_view(store, "B"))
    assert [summary.number for summary in nearby] == [number]
    dismiss_match(store, match_of(store, "B").number, "ian", NOTE)
    assert investigation_view(store, number, "ian").offers == []
