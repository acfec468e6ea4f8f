"""Parties as claims come in: singly, in files, as corrections, and while others write."""

import pandas as pd
import pytest

import claimsift
from claimsift.desk import cases, intake
from claimsift.desk.backup import back_up
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.linking import party_assignment
from claimsift.desk.loading import staging
from claimsift.desk.loading.scoring import score_unstored
from claimsift.desk.models import current_model
from claimsift.desk.queue import claim_with_id
from claimsift.desk.storage.store import open_store
from claimsift.desk.verification import repair, verify
from claimsift.desk.views import claim_view
from claimsift.links.parties.blocking import RECORDS_PER_KEY
from claimsift.store_schema import party_tables as tables

from ..sample import everything, install_model, performance
from ..test_large_loads import after_staging
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, claims_of, witness

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


@pytest.fixture
def in_steps(monkeypatch):
    monkeypatch.setattr(intake, "_MANY_CLAIMS", 2)
    monkeypatch.setattr(staging, "_SECONDS_BETWEEN", 0)


def test_the_desk_gives_the_scores_of_a_file(store, party_model, people_book):
    later = people_book[1][:240]
    whole = claimsift.load(party_model).score(later, reasons="all")
    days = [claims for _, claims in later.groupby("claim_date")]
    load_claims(store, pd.concat(days[:-12]), "manager")
    for claims in days[-12:]:
        posted = claims.to_dict("records")
        with store.reading() as connection:
            unstored = score_unstored(connection, current_model(store), posted)
        stored = post_claims(store, posted, "feed")
        assert [a["fraud_score"] for a in unstored] == [a["fraud_score"] for a in stored]
    answers = [claim_with_id(store, claim_id).answer for claim_id in later["claim_id"]]
    assert [a["fraud_score"] for a in answers] == pytest.approx(list(whole["fraud_score"]))
    assert [a["linked_claims"] for a in answers] == list(whole["linked_claims"].fillna(""))
    assert "other-model" not in [finding["code"] for finding in performance(store)["findings"]]
    assert any("is named" in reason for answer in answers for reason in answer["reasons"])
    assert verify(store).differences == []


def test_a_claimant_is_found_as_a_witness_and_a_namesake_is_not(store, naming):
    for day, party in enumerate([claimant(WILLIAM), witness(BILL), claimant(NAMESAKE)], 1):
        post_claims(store, [naming(day, party)], "feed")
    assert claims_of(store, "N1") == claims_of(store, "N2", "witness") == {"N1", "N2"}
    cases.set_outcome(store, "N1", "feed", "fraud")
    assert claim_with_id(store, "N2").case.linked_to == "N1"
    assert verify(store).differences == []


def test_a_name_alone_is_never_a_match(store, naming):
    for day in (1, 2):
        post_claims(store, [naming(day, witness_name="William Quennell")], "feed")
    assert claims_of(store, "N1", "witness") == {"N1"}
    post_claims(store, [{"claim_id": "N1", "witness_name": ""}], "feed")
    assert claims_of(store, "N2", "witness") == {"N2"} and verify(store).differences == []


def test_a_common_name_does_not_add_to_the_records_that_are_fetched(store, naming, monkeypatch):
    def namesakes(numbers):
        people = [
            ("Ann Lee", f"19{number}-01-01", f"{number} Elm{number} St") for number in numbers
        ]
        return [naming(int(person[1][2:4]) - 70, claimant(person)) for person in people]

    post_claims(store, namesakes(range(71, 99)), "feed")
    fetched, assign_parties = [], party_assignment.assign_parties

    def counting(matcher, known, *others):
        fetched.extend(known.to_pylist())
        return assign_parties(matcher, known, *others)

    monkeypatch.setattr(party_assignment, "assign_parties", counting)
    post_claims(store, namesakes([99]), "feed")
    latest = [f"19{year}" for year in range(99 - RECORDS_PER_KEY, 99)]
    assert [record.split("\x1f")[2][:4] for record in fetched] == latest


def test_a_correction_moves_a_claim_and_a_reload_changes_nothing(store, naming):
    claims = [naming(1, claimant(WILLIAM)), naming(2, claimant(BILL)), naming(3, claimant(ZOE))]
    load_claims(store, pd.DataFrame(claims), "manager")
    cases.set_outcome(store, "N1", "feed", "fraud")
    post_claims(store, [{"claim_id": "N2"} | claimant(ZOE)], "feed")
    assert claims_of(store, "N1") == {"N1"} and claims_of(store, "N3") == {"N2", "N3"}
    case = claim_with_id(store, "N2").case
    assert case is None or case.linked_to is None
    assert "N2" in claim_with_id(store, "N3").answer["linked_claims"]
    before = everything(store)
    assert "bill quennell" not in repr(before["party_records"])
    load_claims(store, pd.DataFrame(claims), "manager")
    after = everything(store)
    assert {name for name in before if before[name] != after[name]} == {"events"}
    assert verify(store).differences == []


def test_a_new_model_matches_the_stored_claims_anew(store, naming, next_model):
    post_claims(store, [naming(1, claimant(WILLIAM)), naming(2, witness(BILL))], "feed")
    install_model(store, next_model)
    post_claims(store, [naming(3, claimant(BILL))], "feed")
    assert claims_of(store, "N1") == {"N1", "N2", "N3"} and verify(store).differences == []


@pytest.mark.parametrize("person", [WILLIAM, BILL])
def test_a_claim_that_comes_in_during_a_load_joins_its_party(
    store, naming, in_steps, monkeypatch, person
):
    def post():
        [answer] = post_claims(store, [naming(9, witness(person))], "feed")
        assert answer["linked_claims"] == "" and verify(store).differences == []

    after_staging(monkeypatch, post)
    claims = [naming(1, claimant(WILLIAM)), naming(2, claimant(ZOE))]
    load_claims(store, pd.DataFrame(claims), "manager")
    assert claims_of(store, "N1") == {"N1", "N9"} and verify(store).differences == []
    assert "N1" in claim_with_id(store, "N9").answer["linked_claims"]


def test_a_record_that_is_corrected_away_during_a_load_is_kept(store, naming, monkeypatch):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    store_prepared = intake._store_prepared

    def after_a_correction(*arguments):
        monkeypatch.setattr(intake, "_store_prepared", store_prepared)
        post_claims(store, [{"claim_id": "N1"} | claimant(ZOE)], "feed")
        return store_prepared(*arguments)

    monkeypatch.setattr(intake, "_store_prepared", after_a_correction)
    post_claims(store, [naming(2, claimant(WILLIAM))], "feed")
    post_claims(store, [naming(3, claimant(BILL))], "feed")
    assert claims_of(store, "N2") == {"N2", "N3"} and verify(store).differences == []


def test_a_failed_load_leaves_no_party(store, naming, in_steps, monkeypatch):
    before = everything(store)
    after_staging(monkeypatch, lambda: 1 / 0)
    claims = [naming(1, claimant(WILLIAM)), naming(2, claimant(ZOE))]
    with pytest.raises(ZeroDivisionError):
        load_claims(store, pd.DataFrame(claims), "manager")
    assert everything(store) == before


def test_a_backup_has_the_parties(store, naming, tmp_path):
    post_claims(store, [naming(1, claimant(WILLIAM))], "feed")
    back_up(store, tmp_path / "copy.db", "manager")
    with open_store(tmp_path / "copy.db", now=store.now) as copy:
        post_claims(copy, [naming(2, claimant(BILL))], "feed")
        assert claims_of(copy, "N2") == {"N1", "N2"} and verify(copy).differences == []


MENTIONS = tables.party_mentions
OF_FIRST = MENTIONS.c.claim == 1


@pytest.mark.parametrize(
    ("damage", "field"),
    [
        (MENTIONS.delete().where(OF_FIRST), "parties"),
        (MENTIONS.update().where(OF_FIRST).values(party=7), "links.values"),
        (MENTIONS.update().where(OF_FIRST).values(matched=7), "parties.matched"),
        (tables.party_keys.delete().where(tables.party_keys.c.number == 5), "blocking keys"),
    ],
)
def test_verify_finds_damage_and_repair_mends_it(
    new_desk, tmp_path, party_model, naming, damage, field
):
    store = new_desk(tmp_path / "desk.db", party_model)
    post_claims(store, [naming(1, claimant(WILLIAM)), naming(2, witness(BILL))], "feed")
    with store.writing() as connection:
        connection.execute(damage)
    assert field in [difference.field for difference in verify(store).differences]
    repair(store, "manager")
    assert verify(store).differences == [] and claims_of(store, "N1") == {"N1", "N2"}


def test_linked_claims_are_told_apart_by_the_role_in_this_claim(store, naming):
    claims = [
        naming(1, claimant(WILLIAM), witness(ZOE)),
        naming(2, claimant(ZOE)),
        naming(3, claimant(ALIAS), witness(WILLIAM)),
        naming(4, claimant(ZOE), witness(WILLIAM)),
    ]
    post_claims(store, claims, "feed")
    shared = {tie.id: tie.shared for tie in claim_view(store, "N1").links.nearest}
    assert shared == {"N2": ["witness"], "N3": ["claimant"], "N4": ["claimant", "witness"]}
