"""Erasing a party: their own claims go, other people's only lose them, and namesakes stay."""

import json
import re

import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.erasing.erasure import Claimant, erase, preview
from claimsift.desk.errors import NotFound
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.views import investigation_view
from claimsift.desk.linking.model_histories import models_with_histories
from claimsift.desk.models import model_in_use
from claimsift.desk.parties.decisions import merge, split
from claimsift.desk.parties.views import party_view, search_parties
from claimsift.desk.queue import claim_with_id
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.links.parties.records import record_of

from ..sample import add_person, everything, install_model
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, claims_of, of, witness

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
WHY = "He showed licence QUENN603141."
HIS_DETAILS = r"(?i)larchmount|1961-?03-?14|14/03/1961|bill quennell|QUENN603141"


@pytest.fixture
def store(store):
    yield store
    assert verify(store).differences == []


def erase_party(store, *reference):
    return erase(store, Claimant(parties=[of(*reference)]), "manager")


def fields(store, claim_id):
    return claim_view(store, claim_id).scores[-1].fields


def dump(store):
    """Every row of the store apart from the models, whose files are compressed."""
    tables = everything(store)
    return repr({name: tables[name] for name in tables.keys() - {"files", "model_histories"}})


def test_own_claims_go_others_lose_the_mention_and_a_namesake_keeps_all(store, naming):
    story = "William Quennell was driving."
    claims = [
        naming(1, claimant(WILLIAM), witness(ZOE)),
        naming(2, claimant(BILL)),
        naming(3, claimant(ZOE), witness(BILL), description="Bill Quennell saw it."),
        naming(4, claimant(NAMESAKE), description=story),
        naming(5, claimant(ALIAS), witness(NAMESAKE), description=story),
    ]
    load_claims(store, pd.DataFrame(claims), "manager")
    post_claims(store, [{"claim_id": "N3", "witness_address": "7 Larchmount Road"}], "feed")
    cases.set_outcome(store, "N2", "feed", "fraud")
    assert claim_with_id(store, "N3").case.linked_to == "N2"
    untouched = [fields(store, name) for name in ("N4", "N5")]
    found = preview(store, Claimant(parties=[of("N3", "witness")]))
    assert (list(found.reasons), list(found.other_claims)) == (["N1", "N2"], ["N3"])

    assert erase_party(store, "N3", "witness").claims == 2
    for _ in ("after the erasure", "after the same export again"):
        assert re.findall(HIS_DETAILS, dump(store)) == []
        kept = fields(store, "N3")
        assert (kept["claimant_name"], kept["witness_name"]) == (ZOE[0], "[erased]")
        assert kept["description"] == "[erased] saw it."
        assert [fields(store, name) for name in ("N4", "N5")] == untouched
        [namesake] = search_parties(store, "Quennell").items
        assert namesake.claim_count == 2
        load_claims(store, pd.DataFrame(claims), "manager")
    case = claim_with_id(store, "N3").case
    assert case is None or case.linked_to is None


def test_a_mention_goes_from_a_category_and_its_notice_but_a_label_stays(store, naming):
    with store.reading() as connection:
        model = model_in_use(store, connection).model
    column = next(item.name for item in model.inputs if item.is_category and not item.is_computed)
    texts = [
        "Seen by William Quennell of 7 Larchmount Road.",
        "Mr Quennell saw it all happen.",
        "Quennell",
    ]
    claims = [naming(day, **{column: text}) for day, text in enumerate(texts, 2)]
    load_claims(store, pd.DataFrame([naming(1, witness(WILLIAM)), *claims]), "manager")
    assert texts[0] in repr(claim_view(store, "N2").scores[-1].answer)
    erased = erase_party(store, "N1", "witness")
    assert [fields(store, name)[column] for name in ("N2", "N3", "N4")] == [
        "Seen by [erased] of [erased].",
        "Mr [erased] saw it all happen.",
        "Quennell",
    ]
    assert re.findall(f"{HIS_DETAILS}|(?:william|mr) quennell", dump(store)) == []
    assert 'The word "Quennell" in 1 other claim (N4)' in [left.what for left in erased.left]


def test_a_name_stays_where_it_more_likely_means_a_namesake(store, naming):
    parties = [claimant(WILLIAM), claimant(NAMESAKE), claimant(ZOE)]
    post_claims(store, [naming(day, party) for day, party in enumerate(parties, 1)], "feed")
    add_person(store, "ada")
    both = "{} (born {}) drove his son William Quennell of 90 Ferrybridge Lane."
    notes = ["William Quennell rang.", both.format(*WILLIAM[:2])]
    of_namesake, unrelated = (
        actions.start(store, claim_id, "ada", with_ring=False) for claim_id in ("N2", "N3")
    )
    for number in (of_namesake, unrelated):
        for note in notes:
            actions.add_note(store, number, "ada", note)
    actions.rename(store, of_namesake, "ada", "William Quennell")
    found = preview(store, Claimant(parties=[of("N1")]))
    assert (found.other_investigations, found.namesakes) == ([of_namesake, unrelated], ["N2"])

    erased = erase_party(store, "N1")
    views = [investigation_view(store, number, "ada") for number in (of_namesake, unrelated)]
    written = [
        {entry.details["note"] for entry in view.timeline if entry.details.get("note")}
        for view in views
    ]
    struck = both.format("[erased]", "[erased]")
    assert written == [{notes[0], struck}, {"[erased] rang.", struck}]
    assert views[0].summary.name == "William Quennell"
    assert [left.what for left in erased.left if "Quennell" in left.what] == [
        'The name "William Quennell" in 1 other claim (N2) and investigations 1, 2'
    ]


def test_a_shared_address_stays_with_a_claimant_who_lives_there(store, naming):
    story = "The car stood at 7 Larchmount Road."
    lodger = claimant((*ZOE[:2], WILLIAM[2]))
    post_claims(store, [naming(1, witness(WILLIAM)), naming(2, lodger, description=story)], "feed")
    erased = erase_party(store, "N1", "witness")
    assert fields(store, "N2")["description"] == story
    assert len([left for left in erased.left if "N2" in left.what]) == 1


def test_erasure_follows_merges_and_splits_and_removes_their_reasons(store, naming):
    parties = [
        claimant(WILLIAM),
        claimant(BILL),
        claimant(ALIAS),
        claimant(ZOE),
        claimant(NAMESAKE),
    ]
    post_claims(store, [naming(day, party) for day, party in enumerate(parties, 1)], "feed")
    split(store, [of("N2")], "ada", "Twins.")
    merge(store, of("N2"), of("N3"), "ada", WHY)
    merge(store, of("N4"), of("N5"), "ada", "Unrelated.")
    assert erase_party(store, "N3").claims == 2
    assert claims_of(store, "N1") == {"N1"} and claims_of(store, "N4") == {"N4", "N5"}
    assert "QUENN603141" not in dump(store) and "ashgrove" not in dump(store).lower()
    assert party_view(store, of("N4")).decisions[0].reason == "Unrelated."


def test_a_merge_outlasts_the_erasure_of_a_phone_that_it_once_had(store, naming):
    phone = {"phone": "07700 900456"}
    claims = [naming(1, claimant(WILLIAM), phone), naming(2, claimant(ZOE), phone)]
    post_claims(store, [*claims, naming(3, claimant(ALIAS))], "feed")
    merge(store, of("N2"), of("N3"), "ada", "One passport.")
    post_claims(store, [{"claim_id": "N2", "phone": "07700 900789"}], "feed")
    erase_party(store, "N1")
    assert "900456" not in dump(store) and claims_of(store, "N2") == {"N2", "N3"}


def test_erasing_a_claim_by_its_id_leaves_the_partys_other_claims(store, naming):
    post_claims(store, [naming(1, claimant(BILL)), naming(2, witness(WILLIAM))], "feed")
    erase(store, Claimant(["N1"]), "manager")
    assert "bill quennell" not in dump(store).lower()
    post_claims(store, [naming(3, claimant(WILLIAM))], "feed")
    assert claims_of(store, "N3") == {"N2", "N3"}


def test_one_of_several_witnesses_is_erased_and_references_to_the_others_hold(store, naming):
    def listed(*people):
        return witness([json.dumps(details) for details in zip(*people, strict=True)])

    post_claims(store, [naming(1, listed(ZOE, BILL, ALIAS)), naming(2, claimant(NAMESAKE))], "feed")
    # Positions follow the names: Bill, Victor, Zoe.
    merge(store, of("N1", "witness", 1), of("N2"), "ada", "One passport.")
    add_person(store, "ada")
    number = actions.start(store, "N1", "ada", with_ring=False)
    for position in (0, 2):
        actions.set_party(store, number, "ada", of("N1", "witness", position), is_held=True)
    assert erase_party(store, "N1", "witness", 0).claims == 0
    assert json.loads(fields(store, "N1")["witness_name"]) == [ZOE[0], None, ALIAS[0]]
    assert re.findall(HIS_DETAILS, dump(store)) == []
    merged = party_view(store, of("N2"))
    assert {spelling.details["name"] for spelling in merged.spellings} == {ALIAS[0], NAMESAKE[0]}
    held = [
        party.name for party in investigation_view(store, number, "ada").parties if party.is_held
    ]
    assert held == [ZOE[0]]


def test_a_claim_with_two_claimants_stays_for_the_other(store, naming):
    both = claimant([json.dumps(details) for details in zip(WILLIAM, ZOE, strict=True)])
    post_claims(store, [naming(1, both)], "feed")
    assert erase_party(store, "N1", "claimant", 0).claims == 0
    assert party_view(store, of("N1")).name == ZOE[0]
    assert re.findall(HIS_DETAILS, dump(store)) == []


def test_a_witness_in_training_claims_leaves_every_models_history(
    store, naming, people_book, party_model, next_model
):
    training = people_book[0][100:]
    claim = training[training["witness_birth_date"] != ""].iloc[0]
    details = {
        name: claim[f"witness_{name}"] for name in ("name", "birth_date", "address", "postcode")
    }
    record = record_of("person", **details)

    def models_with_the_record():
        with store.reading() as connection:
            histories = [model.linking.history for _, model in models_with_histories(connection)]
        return [record in history.parties.records.to_pylist() for history in histories]

    install_model(store, next_model)
    assert models_with_the_record() == [True, True]
    as_witness = {f"witness_{name}": text for name, text in details.items()}
    post_claims(store, [naming(1, as_witness)], "feed")
    erase_party(store, "N1", "witness")
    install_model(store, party_model)
    assert models_with_the_record() == [False, False] and repr(record) not in dump(store)
    # The training claim was somebody else's, so the desk still takes it.
    assert load_claims(store, training.loc[[claim.name]], "manager", history=True).new == 1


def test_a_mention_that_was_corrected_away_is_struck_from_the_earlier_version(store, naming):
    post_claims(store, [naming(1, claimant(BILL)), naming(2, claimant(ZOE), witness(BILL))], "feed")
    post_claims(store, [{"claim_id": "N2"} | witness(ALIAS)], "feed")
    erase_party(store, "N1")
    assert re.findall(HIS_DETAILS, dump(store)) == []
    assert fields(store, "N2")["witness_name"] == ALIAS[0]


def test_the_command_says_what_goes_and_asks_first(cli, store, location, naming):
    post_claims(store, [naming(1, claimant(WILLIAM)), naming(2, witness(BILL))], "feed")
    command = ("desk", "erase", "--store", location, "--party")
    asked = " ".join(cli(*command, "witness:0=N2").err.split())
    assert 'N1: names "William Quennell" (born 1961-03-14, 7 Larchmount Road) as claimant' in asked
    assert 'keeps the rest: - N2: names "Bill Quennell" (born' in asked and "--yes" in asked
    assert "No role says whose these claims are: N2." in asked
    assert "needs a role and a claim's id" in cli(*command, "N2", "--yes").err
    assert "Erased 1 claim" in cli(*command, "witness=N2", "--yes").out


def test_a_role_with_two_parties_needs_a_position(cli, store, location, naming, tmp_path):
    both = witness([json.dumps(details) for details in zip(WILLIAM, NAMESAKE, strict=True)])
    post_claims(store, [naming(1, both)], "feed")
    before = everything(store)
    for command in (("erase", "--yes"), ("subject-access", "--out", tmp_path / "out.zip")):
        refusal = cli("desk", *command, "--store", location, "--party", "witness=N1").err
        for position, (name, born, address) in enumerate((WILLIAM, NAMESAKE)):
            choice = f'witness:{position}=N1 is "{name}" (born {born}, {address})'
            assert choice in " ".join(refusal.split())
    assert everything(store) == before
    cli("desk", "erase", "--yes", "--store", location, "--party", "witness:0=N1")
    assert json.loads(fields(store, "N1")["witness_address"]) == [None, NAMESAKE[2]]


def test_a_reference_to_no_party_erases_nothing(store, naming):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    before = everything(store)
    with pytest.raises(NotFound, match="no party in that role"):
        erase_party(store, "N1", "witness")
    assert everything(store) == before


def test_the_command_lists_the_suppliers_that_stay_on_one_line(store, naming, location, cli):
    people = {1: WILLIAM, 2: WILLIAM, 3: ZOE, 4: ZOE}
    garages = ("Quoin Motors Ltd", "Yarrow Coachworks Ltd")
    claims = [naming(day, claimant(people[day]), repairer_name=garages[day % 2]) for day in people]
    post_claims(store, claims, "feed")
    lines = cli(
        "desk", "erase", "--party", "claimant=N1", "--store", location, "--yes"
    ).out.splitlines()
    [line] = [line for line in lines if "repairer_name" in line and "other claims" in line]
    assert all(garage in line for garage in garages)
