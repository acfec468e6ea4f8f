"""The parties of an investigation."""

import pytest

from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.intake import post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.parties import InvestigationParty, PartyAppearance
from claimsift.desk.investigations.shared_details import with_party_details
from claimsift.desk.investigations.views import investigation_view
from claimsift.desk.parties.decisions import merge
from claimsift.desk.verification import verify

from ..sample import add_person, install_model
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, of, witness


@pytest.fixture
def store(store, naming):
    """Has an investigation of two claims, in which one man is the claimant and a witness."""
    add_person(store, "ann")
    ring = [naming(1, claimant(WILLIAM)), naming(2, claimant(ZOE), witness(BILL))]
    post_claims(store, [*ring, naming(3, claimant(NAMESAKE)), naming(4, claimant(ALIAS))], "feed")
    actions.start(store, "N1", "ann")
    yield store
    assert verify(store).differences == []


def held(store):
    parties = investigation_view(store, 1, "ann").parties
    return [[seen.name for seen in party.appearances] for party in parties if party.is_held]


def offered(store):
    return {offer.claim.id: offer.shared for offer in investigation_view(store, 1, "ann").offers}


def test_a_recurring_person_is_held_and_followed(store, naming, next_model):
    assert (held(store), offered(store)) == ([["William Quennell", "Bill Quennell"]], {})
    post_claims(store, [naming(5, witness(WILLIAM))], "feed")
    merge(store, of("N1"), of("N4"), "ann", "The same driving licence.")
    install_model(store, next_model)
    assert offered(store) == {"N4": ["person"], "N5": ["person"]}
    actions.add_claim(store, 1, "ann", "N4")
    assert held(store) == [["William Quennell", "Bill Quennell", "Victor Ashgrove"]]
    actions.set_party(store, 1, "ann", of("N2", "witness"), is_held=False)
    assert held(store) == []


def test_a_business_brings_its_claims_only_once_it_is_held(store, naming):
    names = {2: "Quoin Motors Ltd", 6: "QUOIN MOTORS LIMITED"}
    post_claims(store, [{"claim_id": "N2", "repairer_name": names[2]}], "feed")
    post_claims(store, [naming(6, repairer_name=names[6])], "feed")
    assert offered(store) == {}
    actions.set_party(store, 1, "ann", of("N2", "repairer"), is_held=True)
    assert offered(store) == {"N6": ["business"]}


def test_a_correction_never_puts_someone_else_in_a_partys_place(store):
    actions.set_party(store, 1, "ann", of("N2"), is_held=True)
    post_claims(store, [{"claim_id": "N2", "address": "2 Osprey Way"}], "feed")
    assert ["Zoe Brackenridge"] in held(store)
    post_claims(store, [{"claim_id": "N2", **claimant(ALIAS)}], "feed")
    assert held(store) == [["William Quennell", "Bill Quennell"]]


def test_an_erased_party_leaves_the_investigation(store):
    actions.set_party(store, 1, "ann", of("N4"), is_held=True)
    assert ["Victor Ashgrove"] in held(store)
    erase(store, Claimant(["N4"]), "manager")
    assert "Ashgrove" not in repr(investigation_view(store, 1, "ann"))


def test_a_detail_is_shared_whatever_the_role_and_is_listed_once(store, naming):
    phones = {5: "07700 900456", 6: "+44 7700 900456"}
    post_claims(store, [naming(day, claimant(ALIAS), phone=phones[day]) for day in phones], "feed")
    for day in phones:
        actions.add_claim(store, 1, "ann", f"N{day}")
    shared = investigation_view(store, 1, "ann").shared
    assert [(found.link, found.value, found.claims) for found in shared] == [
        ("address", "3 Tannery Close", ["N5", "N6"]),
        ("address", "7 Larchmount Road", ["N1", "N2"]),
        ("phone", "07700 900456", ["N5", "N6"]),
    ]


def test_a_phone_that_is_no_link_is_shared_and_a_placeholder_is_not():
    phones = {"A": "0161 496 0000; 07700 900456", "B": "+447700900456", "C": "n/a", "D": "n/a"}
    phones["outside"] = "0161 496 0000"
    parties = [
        InvestigationParty(
            "person", False, [PartyAppearance(claim, "driver", 0, "", {"phone": text})]
        )
        for claim, text in phones.items()
    ]
    [shared] = with_party_details([], parties, {"A", "B", "C", "D"})
    assert (shared.link, shared.value, shared.claims) == ("phone", "07700 900456", ["A", "B"])
