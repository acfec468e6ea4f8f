"""A fraud in one book brings up the same person's claims in another."""

from datetime import timedelta

import pytest

from claimsift.desk import cases
from claimsift.desk.capacity import set_capacity
from claimsift.desk.erasing.erasure import Claimant, erase, erase_together, in_all_books
from claimsift.desk.erasing.retention import apply_retention, set_retention
from claimsift.desk.figures import workload
from claimsift.desk.intake import post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.legal_holds import UnderLegalHold, set_legal_hold
from claimsift.desk.parties import decisions
from claimsift.desk.parties.views import party_view, search_parties
from claimsift.desk.queue import claim_with_id
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify_books

from ..sample import add_book, add_person, everything, install_model, open_cases
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, claims_of, of, witness


@pytest.fixture
def home(store, next_model):
    """A second book, whose model has other hashes and weights."""
    yield add_book(store, "home", next_model)
    assert verify_books(store.books()).differences == []


def brought_up(store):
    """The book and id of the fraud behind each of a book's link cases, by the claim's id."""
    linked = (claim for claim in open_cases(store) if claim.case.linked_to)
    return {claim.id: (claim.case.linked_book, claim.case.linked_to) for claim in linked}


def test_a_fraud_brings_up_the_persons_claims_until_it_is_taken_back(store, home, naming):
    set_capacity(home, WeeklyCapacity(2), "manager")
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    others = [naming(day, claimant(person)) for day, person in enumerate((NAMESAKE, ZOE), 3)]
    post_claims(home, [naming(1, claimant(BILL)), naming(2, witness(WILLIAM)), *others], "feed")
    cases.set_outcome(store, "N1", "investigator", "fraud")
    assert brought_up(home) == dict.fromkeys(("N1", "N2"), ("default", "N1"))
    assert claim_with_id(home, "N1").hold
    assert "in the book default" in claim_with_id(home, "N1").case.why
    assert workload(home).open == 2
    cases.set_outcome(store, "N1", "investigator", "honest")
    assert brought_up(home) == {}


@pytest.mark.parametrize("others", [0, 2])
def test_a_later_claim_is_brought_up_as_it_arrives(store, home, naming, others):
    post_claims(home, [naming(1, claimant(WILLIAM))], "feed")
    cases.set_outcome(home, "N1", "investigator", "fraud")
    strangers = [naming(5 + day, claimant(ZOE)) for day in range(others)]
    answers = post_claims(store, [naming(2, claimant(BILL)), *strangers], "feed")
    assert answers[0]["hold"]
    assert brought_up(store) == {"N2": ("home", "N1")}


def test_the_link_follows_corrections_new_models_and_erasure(store, home, naming, party_model):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    post_claims(home, [naming(2, claimant(BILL)), naming(3, claimant(ZOE))], "feed")
    cases.set_outcome(store, "N1", "investigator", "fraud")
    post_claims(home, [naming(2, claimant(ALIAS)), naming(3, claimant(WILLIAM))], "feed")
    assert brought_up(home) == {"N3": ("default", "N1")}
    install_model(home, party_model)
    assert brought_up(home) == {"N3": ("default", "N1")}
    erase(store, Claimant(["N1"]), "manager")
    assert brought_up(home) == {}


def test_a_merge_in_one_book_reaches_the_other(store, home, naming):
    post_claims(store, [naming(1, claimant(WILLIAM)), naming(2, claimant(ALIAS))], "feed")
    post_claims(home, [naming(3, claimant(ALIAS))], "feed")
    cases.set_outcome(store, "N1", "investigator", "fraud")
    assert brought_up(home) == {}
    number = decisions.merge(store, of("N1"), of("N2"), "investigator", "One licence.")
    assert brought_up(home) == {"N3": ("default", "N1")}
    decisions.undo(store, number, "investigator", "Two licences.")
    assert brought_up(home) == {}


def test_a_shared_garage_brings_up_nothing(store, home, naming):
    garage = {"repairer_name": "Quennell Motor Works Ltd"}
    post_claims(store, [naming(1, claimant(WILLIAM), garage)], "feed")
    post_claims(home, [naming(2, claimant(ZOE), garage)], "feed")
    cases.set_outcome(store, "N1", "investigator", "fraud")
    assert brought_up(home) == {}
    assert [claim.book for claim in party_view(store, of("N1", "repairer")).other_books] == ["home"]


def test_two_books_with_one_model_keep_their_own_decisions(store, naming, party_model):
    twin = add_book(store, "twin", party_model)
    for book in (store, twin):
        post_claims(book, [naming(1, claimant(WILLIAM)), naming(2, claimant(ALIAS))], "feed")
    decisions.merge(twin, of("N1"), of("N2"), "investigator", "One licence.")
    assert [claims_of(book, "N1") for book in (store, twin)] == [{"N1"}, {"N1", "N2"}]
    view = party_view(store, of("N1"))
    assert (view.totals.claims, view.decisions) == (1, [])
    assert [(claim.book, claim.reference.claim) for claim in view.other_books] == [
        ("twin", "N2"),
        ("twin", "N1"),
    ]
    found = search_parties(store, "Quennell").items
    assert [(party.book, party.claim_count) for party in found] == [("default", 1), ("twin", 2)]
    erase(store, Claimant(parties=[of("N2")]), "manager")
    assert claims_of(twin, "N1") == {"N1", "N2"}
    assert verify_books(store.books()).differences == []


def test_the_command_erases_a_party_from_every_book(store, home, naming, location, cli):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    post_claims(home, [naming(1, claimant(ZOE)), naming(2, claimant(BILL))], "feed")
    command = ("desk", "erase", "--party", "claimant=N1", "--store", location)
    assert "In the book home" in cli(*command).err
    assert cli(*command, "--yes", "--json").json["claims"] == 2
    assert search_parties(store, "Quennell").items == []
    assert claims_of(home, "N1") == {"N1"}


def test_a_legal_hold_in_a_later_book_leaves_every_book_as_it_was(
    store, home, naming, location, cli
):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    post_claims(
        home, [naming(2, claimant(BILL), phone="07700 900456"), naming(3, claimant(ZOE))], "feed"
    )
    add_person(store, "mia", "manager")
    number = actions.start(home, "N3", "mia", with_ring=False)
    # Only the erasure in the second book looks for this phone, and no preview refuses it.
    actions.add_note(home, number, "mia", "Rang 07700 900456.")
    set_legal_hold(home, number, "mia", True, "R v Q")
    before = everything(store)
    ended = cli("desk", "erase", "--party", "claimant=N1", "--store", location, "--yes")
    assert ended.status == 2 and "legal hold" in ended.err
    assert everything(store) == before


def test_a_legal_hold_covers_the_parties_claims_in_every_book(store, home, naming):
    garage = {"repairer_name": "Quillfeather Motors Ltd"}
    suspects = [naming(1, claimant(WILLIAM), garage), naming(2, witness(WILLIAM))]
    post_claims(store, [*suspects, naming(3, claimant(ZOE), garage)], "feed")
    bill = naming(4, claimant(BILL), phone="07700 900456")
    post_claims(home, [bill, naming(5, claimant(NAMESAKE))], "feed")
    add_person(store, "mia", "manager")
    number = actions.start(store, "N1", "mia", with_ring=False)
    set_legal_hold(store, number, "mia", True, "R v Q")
    before = everything(store)
    for book, named in (
        (store, Claimant(["N2"])),
        (home, Claimant(["N4"])),
        (home, Claimant(values=[("phone", "07700 900456")])),
    ):
        with pytest.raises(UnderLegalHold, match="where one of its parties is named"):
            erase(book, named, "mia")
    assert everything(store) == before

    for book in (store, home):
        for claim in open_cases(book):
            cases.set_outcome(book, claim.id, "mia", "honest")
    set_retention(store, {"unchecked": 30, "honest": 30}, "mia")
    later = store.now() + timedelta(days=60)
    store.now = lambda: later
    result = apply_retention(store, "mia")
    assert (result.claims, result.kept) == (2, {f"legal hold on investigation {number}": 3})
    set_legal_hold(store, number, "mia", False, "Settled.")
    assert erase(home, Claimant(["N4"]), "mia").claims == 1


@pytest.mark.parametrize("has_namesake", [False, True])
def test_an_erasure_reports_as_left_only_what_is_left_in_the_end(store, home, naming, has_namesake):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    namesakes = [naming(4, claimant(NAMESAKE))] if has_namesake else []
    post_claims(
        home, [naming(2, claimant(WILLIAM)), naming(3, witness(WILLIAM)), *namesakes], "feed"
    )
    erased = erase_together(in_all_books(store, Claimant(parties=[of("N1")])), "mia")
    left = " ".join(left.what for left in erased.left if "Quennell" in left.what)
    assert erased.claims == 2 and "N2" not in left and "N3" not in left
    assert ("N4" in left) == has_namesake
