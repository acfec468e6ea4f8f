import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.erasing.claimants import Claimant
from claimsift.desk.erasing.erasure import erase, preview
from claimsift.desk.errors import Forbidden
from claimsift.desk.intake import load_claims
from claimsift.desk.investigations import actions, attachments
from claimsift.desk.investigations.legal_holds import UnderLegalHold, set_legal_hold
from claimsift.desk.investigations.views import investigation_view
from claimsift.desk.verification import verify
from claimsift.errors import InputError

from ..sample import add_person, everything
from .people import ALIAS, NAMESAKE, WILLIAM, ZOE, claimant, of, witness

NAMES_THE_HOLD = r'Investigation 1 is under a legal hold, which mia set on 2026-06-01 \("R v Q"\)'


@pytest.fixture
def store(store, naming):
    """Investigation 1 holds William's claim N1, in which Zoe is the witness, and has a file."""
    claims = [
        naming(1, claimant(WILLIAM), witness(ZOE)),
        naming(2, claimant(ALIAS)),
        naming(3, claimant(("Oswin Farrowdale", *NAMESAKE[1:]))),
    ]
    load_claims(store, pd.DataFrame(claims), "mia")
    add_person(store, "mia", "manager")
    add_person(store, "ivo")
    actions.start(store, "N1", "ivo", with_ring=False)
    actions.set_party(store, 1, "ivo", of("N1"), True)
    attachments.attach(store, 1, "ivo", "photo.txt", b"A dent.")
    set_legal_hold(store, 1, "mia", True, "R v Q")
    return store


def delete_the_file(store, number):
    (file,) = investigation_view(store, number, "mia").files
    return lambda: attachments.delete(store, number, file.number, "mia", "Not needed.")


def assert_refused(store, attempts):
    before = everything(store)
    for attempt in attempts:
        with pytest.raises(UnderLegalHold, match=NAMES_THE_HOLD):
            attempt()
    assert everything(store) == before


def test_a_hold_blocks_erasure_and_removal_until_it_is_lifted(store):
    attempts = [
        delete_the_file(store, 1),
        lambda: actions.set_party(store, 1, "mia", of("N1"), False),
        lambda: actions.remove_claim(store, 1, "mia", "N1"),
        lambda: erase(store, Claimant(parties=[of("N1", "witness")]), "mia"),
        lambda: preview(store, Claimant(values=[("policyholder", "Q199")])),
        lambda: erase(store, Claimant(["N1", "N2"]), "mia"),
    ]
    assert_refused(store, attempts)
    assert erase(store, Claimant(["N3"]), "mia").claims == 1
    set_legal_hold(store, 1, "mia", False, "The appeal is over.")
    for attempt in attempts:
        attempt()
    assert not verify(store).differences


def test_closing_and_a_second_investigation_are_no_way_round(store):
    actions.set_open(store, 1, "ivo", False)
    actions.start(store, "N1", "ivo", with_ring=False)
    attachments.attach(store, 2, "ivo", "statement.txt", b"A statement.", "N1")
    actions.remove_claim(store, 2, "ivo", "N1")
    assert_refused(
        store, [delete_the_file(store, 2), lambda: erase(store, Claimant(["N1"]), "mia")]
    )


def test_the_erasure_of_someone_else_cannot_edit_held_notes(store):
    actions.add_note(store, 1, "ivo", "Victor Ashgrove sold the car.")
    cases.set_outcome(store, "N1", "mia", "fraud", "Oswin Farrowdale confessed.")
    attempts = [
        lambda named=named: erase(store, Claimant([named]), "mia") for named in ("N2", "N3")
    ]
    assert_refused(store, attempts)


def test_only_a_manager_with_a_reason_sets_or_lifts_a_hold(store):
    for is_held in (True, False):
        for actor in ("ivo", "(api: claims-system)"):
            with pytest.raises(Forbidden):
                set_legal_hold(store, 1, actor, is_held, "Because.")
        with pytest.raises(InputError, match="needs a reason"):
            set_legal_hold(store, 1, "mia", is_held, " ")
    set_legal_hold(store, 1, "mia", False, "Settled.")
    facts = [
        (entry.action, entry.actor, entry.details["note"])
        for entry in investigation_view(store, 1, "mia").timeline
        if "legal" in entry.action
    ]
    assert facts == [
        ("investigation-legal-hold-set", "mia", "R v Q"),
        ("investigation-legal-hold-lifted", "mia", "Settled."),
    ]
