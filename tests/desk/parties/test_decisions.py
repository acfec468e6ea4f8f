"""Merging and splitting parties."""

import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.errors import Conflict, NotFound
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.parties.decisions import keep_apart, merge, split, undo
from claimsift.desk.queue import claim_with_id
from claimsift.desk.verification import repair, verify
from claimsift.desk.views import claim_view
from claimsift.errors import InputError
from claimsift.store_schema.party_tables import party_decisions

from ..sample import everything, install_model
from .people import ALIAS, BILL, WILLIAM, ZOE, claimant, claims_of, of, witness

WHY = "The same driving licence."


@pytest.fixture
def claims(naming):
    parties = [claimant(WILLIAM), claimant(BILL), claimant(ALIAS), witness(ALIAS)]
    return [
        naming(day, party, repairer_name=f"Garage {day}") for day, party in enumerate(parties, 1)
    ]


@pytest.fixture
def store(store, claims):
    post_claims(store, claims, "feed")
    yield store
    assert verify(store).differences == []


def linked_fraud(store, claim_id):
    case = claim_with_id(store, claim_id).case
    return case and case.linked_to


def test_links_and_cases_follow_a_merge_and_its_undoing(store, naming):
    cases.set_outcome(store, "N1", "feed", "fraud")
    decision = merge(store, of("N1"), of("N3"), "ada", WHY)
    assert claims_of(store, "N4", "witness") == {"N1", "N2", "N3", "N4"}
    assert linked_fraud(store, "N3") == "N1" and claim_view(store, "N4").links.count == 3
    [answer] = post_claims(store, [naming(5, claimant(ALIAS))], "feed")
    assert "N1" in answer["linked_claims"] and linked_fraud(store, "N5") == "N1"
    assert verify(store).differences == []
    undo(store, decision, "ada", "It was his brother's.")
    assert claims_of(store, "N1") == {"N1", "N2"} and claims_of(store, "N3") == {"N3", "N4", "N5"}
    assert not linked_fraud(store, "N3") and not linked_fraud(store, "N5")
    with pytest.raises(NotFound, match="has been undone"):
        undo(store, decision, "ada", "Again.")


def test_after_a_split_a_later_claim_joins_the_side_that_it_resembles(store, naming):
    cases.set_outcome(store, "N1", "feed", "fraud")
    decision = split(store, [of("N2")], "ada", "They are twins.")
    assert not linked_fraud(store, "N2")
    with_postcode = naming(5, witness(BILL), witness_postcode="LS1 4AB")
    post_claims(store, [with_postcode, naming(6, claimant(WILLIAM))], "feed")
    assert claims_of(store, "N1") == {"N1", "N6"} and claims_of(store, "N2") == {"N2", "N5"}
    undo(store, decision, "ada", "They are not.")
    assert claims_of(store, "N1") == {"N1", "N2", "N5", "N6"} and linked_fraud(store, "N2") == "N1"


def test_equal_details_can_be_split(store):
    split(store, [of("N4", "witness")], "ada", "The witness gave a stolen identity.")
    assert claims_of(store, "N3") == {"N3"}


def test_a_split_takes_along_the_models_copy_of_a_claim(store, people_book):
    history = people_book[0]
    alike = history[history.duplicated(["claimant_name", "address"], keep=False)]
    pair = next(claims for _, claims in alike.groupby("claimant_name") if len(claims) == 2)
    load_claims(store, pair, "manager", history=True)
    first, second = pair["claim_id"]

    def shared():
        linked = claim_view(store, first).links.nearest
        return [name for claim in linked if claim.id == second for name in claim.shared]

    assert "claimant" in shared()
    split(store, [of(second)], "ada", WHY)
    assert "claimant" not in shared()


def test_decisions_survive_a_reload_a_new_model_and_a_repair(
    store, claims, next_model, plain_model
):
    split(store, [of("N2")], "ada", "They are twins.")
    merge(store, of("N2"), of("N3"), "ada", WHY)
    undo(store, merge(store, of("N1"), of("N3"), "ada", WHY), "ada", "A slip.")
    for step in (
        lambda: load_claims(store, pd.DataFrame(claims), "manager"),
        lambda: (install_model(store, plain_model), install_model(store, next_model)),
        lambda: repair(store, "manager"),
    ):
        step()
        assert claims_of(store, "N1") == {"N1"} and claims_of(store, "N2") == {"N2", "N3", "N4"}


def test_a_merge_follows_a_correction_unless_it_names_someone_else(store, naming):
    post_claims(store, [naming(5, witness_name="W Quennell")], "feed")
    merge(store, of("N1"), of("N5", "witness"), "ada", WHY)
    post_claims(store, [{"claim_id": "N5", "witness_address": "2 Dock Street"}], "feed")
    assert claims_of(store, "N1") == {"N1", "N2", "N5"}
    post_claims(store, [{"claim_id": "N5"} | witness(ZOE)], "feed")
    assert claims_of(store, "N1") == {"N1", "N2"}


def test_parties_that_were_kept_apart_stay_so_when_they_come_to_match(store, naming):
    post_claims(store, [naming(5, claimant_name=WILLIAM[0])], "feed")
    keep_apart(store, of("N1"), of("N5"), "ada", "I have met both.")
    post_claims(store, [{"claim_id": "N5"} | claimant(WILLIAM)], "feed")
    assert claims_of(store, "N5") == {"N5"}


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("decide", "error", "words"),
    [
        (lambda store: merge(store, of("N1"), of("N3"), "ada", " "), InputError, "needs a reason"),
        (lambda store: merge(store, of("N1"), of("N2"), "ada", WHY), Conflict, "already"),
        (
            lambda store: merge(store, of("N1"), of("N3", "repairer"), "ada", WHY),
            InputError,
            "never",
        ),
        (lambda store: merge(store, of("N1"), of("N4"), "ada", WHY), NotFound, "no party in"),
        (lambda store: split(store, [], "ada", WHY), InputError, "No claim"),
        (lambda store: split(store, [of("N1"), of("N2")], "ada", WHY), InputError, "All of"),
        (lambda store: split(store, [of("N1"), of("N3")], "ada", WHY), Conflict, "one party"),
        (lambda store: undo(store, 10**30, "ada", WHY), NotFound, "no merge or split"),
    ],
)
def test_a_bad_decision_changes_nothing(store, decide, error, words):
    before = everything(store)
    with pytest.raises(error, match=words):
        decide(store)
    assert everything(store) == before


def test_verify_finds_a_decision_that_is_not_in_force(store):
    decision = merge(store, of("N1"), of("N3"), "ada", WHY)
    with store.writing() as connection:
        connection.execute(party_decisions.delete())
    assert f"decision {decision}" in [found.claim for found in verify(store).differences]
    repair(store, "manager")
