import hashlib
import io
import json
import random
import re
from zipfile import ZipFile

import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.books import book_to_install
from claimsift.desk.erasing.claimants import Claimant
from claimsift.desk.erasing.erasure import erase
from claimsift.desk.errors import NotFound
from claimsift.desk.intake import load_claims
from claimsift.desk.investigations import actions, attachments
from claimsift.desk.log import log_page
from claimsift.desk.parties import decisions
from claimsift.desk.subject_access.export import issue_export, prepare_export
from claimsift.desk.verification import verify
from claimsift.errors import InputError

from ..sample import add_person, install_model, saved_model
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, of, witness

STAFF = "marguerite"
SUBJECT = Claimant(parties=[of("N1")])


def load(store, *claims):
    load_claims(store, pd.DataFrame(claims), STAFF)


def exported(store, subject, **options):
    """The prepared export, its JSON, and all the text of its files in lower case."""
    prepared = prepare_export(store, subject, **options)
    with ZipFile(io.BytesIO(issue_export(store, prepared, STAFF))) as files:
        assert files.namelist() == ["your-data.html", "your-data.json"]
        page, data = (files.read(name).decode() for name in files.namelist())
    return prepared, json.loads(data), f"{page}\n{data}".lower()


def ids(appearances):
    return [found.claim_id for found in appearances]


@pytest.fixture
def store(store, naming):
    """William has claim N1, in which Zoe is the witness. He is the witness in Victor's N2."""
    add_person(store, STAFF, "manager")
    load(
        store,
        naming(1, claimant(WILLIAM), witness(ZOE), amount="1234", description="Tobias drove."),
        naming(2, claimant(ALIAS), witness(WILLIAM), amount="98765"),
        naming(3, claimant(NAMESAKE)),
        naming(4, claimant(BILL)),
        naming(5, claimant(ZOE), description="Bought the car from Quennell, William."),
    )
    return store


def test_an_export_has_the_subject_in_each_role_and_lists_what_it_withholds(store):
    cases.set_outcome(store, "N2", STAFF, "fraud", "Staged.")
    cases.set_outcome(store, "N1", STAFF, "honest", "Spoke to Philippa.")
    number = actions.start(store, "N1", STAFF, "Operation Heron", with_ring=False)
    attachments.attach(store, number, STAFF, "ashgrove.txt", b"A statement.", "N1")
    prepared, data, text = exported(store, SUBJECT)
    own, witnessed = data["claims"]
    assert (own["id"], own["outcome"], own["facts"]["amount"]) == ("N1", "honest", "1234")
    assert own["your_details"][0]["address"] == WILLIAM[2] and len(own["scores"]) == 1
    assert {"outcome", "closed"} & {entry["action"] for entry in own["history"]}
    assert (witnessed["roles"], witnessed["id"], witnessed["facts"]) == (["witness"], None, {})
    assert (witnessed["outcome"], witnessed["scores"], witnessed["history"]) == (None, [], [])
    for secret in (
        *ZOE,
        *ALIAS,
        *NAMESAKE[1:],
        "Bill",
        "Tobias",
        "Philippa",
        "Heron",
        "98765",
        STAFF,
    ):
        assert secret.lower() not in text
    assert {"fields", "other_claim", "notes", "investigation", "doubtful", "text"} <= set(
        data["withheld"]
    )
    assert ids(prepared.doubtful) == ["N4"] and "Investigation 1 is open." in prepared.warnings
    assert "N5" in {item.claim for item in prepared.review}
    assert not verify(store).differences


def test_a_witness_does_not_learn_of_an_investigation(store):
    actions.start(store, "N2", STAFF, with_ring=False)
    prepared, _, text = exported(store, SUBJECT)
    assert "investigation" not in text and 1 in {item.investigation for item in prepared.review}


def test_without_assessments_a_suspect_cannot_be_told_from_anyone_else(store):
    _, before, _ = exported(store, SUBJECT, with_assessments=False)
    cases.set_outcome(store, "N1", STAFF, "fraud", "Staged.")
    actions.add_note(store, actions.start(store, "N1", STAFF), STAFF, "Watch William Quennell.")
    assert exported(store, SUBJECT, with_assessments=False)[1] == before


def test_a_merged_alias_is_included_only_once_it_is_confirmed(store):
    decisions.merge(store, of("N1"), of("N2"), STAFF, "He uses a stolen identity.")
    prepared, _, text = exported(store, SUBJECT)
    assert "ashgrove" not in text and "stolen" not in text
    key = next(found.key for found in prepared.doubtful if found.claim_id == "N4")
    _, data, _ = exported(store, SUBJECT, confirmed=[key])
    assert [claim["id"] for claim in data["claims"]] == ["N1", "N4", None]
    with pytest.raises(NotFound, match="no doubtful match"):
        prepare_export(store, SUBJECT, confirmed=["3:claimant:0"])


def test_a_split_is_respected_though_the_details_are_the_same(store):
    decisions.split(store, [of("N2", "witness")], STAFF, "An impostor.")
    prepared = prepare_export(store, SUBJECT)
    assert ids(prepared.appearances) == ["N1"] and "N2" in ids(prepared.doubtful)


def test_a_version_that_named_someone_else_is_withheld(store, naming):
    load(store, naming(6, claimant(ZOE), amount="7777"))
    for amount in ("500", "600"):
        load(store, naming(6, claimant(WILLIAM), amount=amount))
    _, data, text = exported(store, Claimant(["N6"]))
    assert data["claims"][1]["earlier_facts"] == [{"amount": "500"}]
    assert "7777" not in text and "zoe" not in text and "earlier_version" in data["withheld"]


def test_selectors_that_mean_several_people_or_nobody_are_refused(store):
    for subject in (Claimant(["N1", "N3"]), Claimant(values=[("claimant_name", WILLIAM[0])])):
        with pytest.raises(InputError, match="more than one person"):
            prepare_export(store, subject)
    with pytest.raises(NotFound, match="holds nothing"):
        prepare_export(store, Claimant(values=[("phone", "07700 900000")]))


def test_the_log_has_the_checksum_and_nothing_that_outlasts_an_erasure(store):
    content = issue_export(store, prepare_export(store, SUBJECT), STAFF)
    logged = log_page(store, limit=2).items
    assert {(event.actor, event.action) for event in logged} == {(STAFF, "subject-access-exported")}
    assert {event.claim for event in logged} == {"N1", "N2"}
    assert logged[0].details == {"sha256": hashlib.sha256(content).hexdigest()}
    prepared = prepare_export(store, SUBJECT)
    erase(store, Claimant(["N1"]), STAFF)
    with pytest.raises(InputError, match="just been erased"):
        issue_export(store, prepared, STAFF)


def test_every_book_is_searched(store, naming, next_model, plain_model):
    for name, model in (("home", next_model), ("pets", plain_model)):
        install_model(book_to_install(store, name), model)
    load(store.in_book("home"), naming(1, claimant(NAMESAKE)), naming(2, claimant(WILLIAM)))
    _, data, text = exported(store, SUBJECT)
    own = [(claim["book"], claim["id"]) for claim in data["claims"] if claim["is_yours"]]
    assert own == [(None, "N1"), ("home", "N2")] and NAMESAKE[1] not in text


def make_people(rng):
    """Four homes with a couple, twins and a son of his father's name, and four namesakes."""

    def word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4)).title()

    people = []
    for _ in range(4):
        surname, father, home = word(), word(), f"{rng.randint(1, 99)} {word()} Road"
        births = [
            f"{rng.randint(1940, 2000)}-{rng.randint(10, 12)}-{rng.randint(13, 28)}"
            for _ in range(5)
        ]
        twin, phone = word(), f"07700 {rng.randint(100_000, 999_999)}"
        given = [father, word(), f"{twin}n", f"{twin}l", father]
        for first, born in zip(given, [*births[:3], *births[2:4]], strict=True):
            people.append((f"{first} {surname}", born, home, phone))
        abroad = f"{rng.randint(1, 99)} {word()} Lane", f"07800 {rng.randint(100_000, 999_999)}"
        people.append((f"{father} {surname}", births[4], *abroad))
    return people


@pytest.mark.parametrize("has_parties", [True, False])
def test_no_value_of_another_person_is_in_any_export(
    has_parties, new_desk, location, party_model, people_book, naming, tmp_path
):
    rng, model = random.Random(28), party_model
    if not has_parties:
        model = saved_model(people_book[0], tmp_path / "model", id="claim_id", link=["phone"])
    store, people, claims, owned = new_desk(location, model), make_people(rng), [], {}
    add_person(store, STAFF, "manager")
    for number, person in enumerate(people * 2):
        other, third, fourth = rng.sample([other for other in people if other != person], 3)
        seen = witness((other[0], rng.choice([other[1], ""]), other[2]))
        cells = {
            "claim_id": f"X{number:03}7",
            "policyholder": f"POL{people.index(person):03}7",
            "amount": f"{3_000 + number}.17",
            "phone": person[3],
            "description": f"{third[0]} of {third[2]} was driving.",
            "passenger_born": third[1],
            "emergency_phone": fourth[3],
            "misc": rng.choice(fourth),
        }
        claims.append(naming(1 + number % 28, claimant(person[:3]), seen, **cells))
        owned.setdefault(person, set()).update(cells[name] for name in list(cells)[:3])
    load(store, *(claim | {"phone": rng.choice(people)[3]} for claim in claims[::5]))
    load(store, *claims)
    for claim in claims[::4]:
        cases.set_outcome(store, claim["claim_id"], STAFF, "fraud", " ".join(rng.choice(people)))
    for person, claim in list(zip(people, claims, strict=False))[:12]:
        _, data, text = exported(store, Claimant([claim["claim_id"]]))
        theirs = {*person, *person[0].split(), *owned[person]}
        values = {value for other in people for value in (*other, *other[0].split(), *owned[other])}
        leaked = [value for value in values - theirs if re.search(rf"\b{value}\b", text, re.I)]
        assert not leaked and STAFF not in text
        assert all(value.lower() in text for value in (*person, claim["claim_id"], claim["amount"]))
        assert sum(entry["is_yours"] for entry in data["claims"]) == 2


@pytest.mark.parametrize(
    "cells",
    [
        {"claimant_name": "Ann and Tobias Quill"},
        {"claimant_name": "Ann Quill", "policyholder_name": "Tobias Quill"},
        {"claimant_name": "Ann Quill", "address": "c/o Tobias Quill, 1 Mill Road"},
        {"claimant_name": "Ann Quill", "fault": "Tobias", "driver": "Tobias Quill"},
        {"claimant_name": "Ann Quill", "fault": "Tobias Quill"},
    ],
)
@pytest.mark.parametrize("has_parties", [True, False])
def test_a_second_person_in_an_unexpected_cell_is_withheld(
    cells, has_parties, new_desk, tmp_path, party_model, linked_model, naming, new_claims
):
    store = new_desk(tmp_path / "desk.db", party_model if has_parties else linked_model)
    load(store, new_claims.iloc[0].to_dict() | naming(1, **cells))
    assert "tobias" not in exported(store, Claimant(["N1"]))[2]


def test_a_shared_phone_selects_only_the_named_claimant(
    new_desk, tmp_path, linked_model, new_claims
):
    store, phone = new_desk(tmp_path / "desk.db", linked_model), ("phone", "07700 900123")
    claims = new_claims[:3].assign(phone=phone[1], policyholder=["P0771", "P0771", "P0772"])
    load_claims(store, claims, STAFF)
    with pytest.raises(InputError, match="more than one person"):
        prepare_export(store, Claimant(values=[phone]))
    prepared = prepare_export(store, Claimant([claims.claim_id[0]], [phone]))
    assert ids(prepared.appearances) == list(claims.claim_id[:2])
    assert ids(prepared.doubtful) == [claims.claim_id[2]]


def test_the_command_writes_a_private_file_and_prints_the_review(cli, store, location, tmp_path):
    out = tmp_path / "request.zip"
    command = ("desk", "subject-access", "--store", location, "--out", out)
    assert "No claimant is named" in cli(*command).err
    assert "more than one person" in cli(*command, "N1", "N3").err and not out.exists()
    printed = cli(*command, "--party", "witness=N2").out
    assert '--confirm "4:claimant:0"' in printed and "Claim N1: " in printed
    assert out.stat().st_mode & 0o077 == 0
    review = cli(
        *command, "--value", "policyholder=Q199", "--confirm", "4:claimant:0", "--json"
    ).json
    assert [found["claim"] for found in review["included"]] == ["N1", "N2", "N4"]


def test_the_review_explains_the_training_claims(store, people_book):
    trained_on = people_book[0][:1]
    load_claims(store, trained_on, "mia", history=True)
    claim_id = trained_on["claim_id"].iloc[0]
    review = prepare_export(store, Claimant([claim_id])).review
    [what] = [item.what for item in review if item.kind.name == "TRAINING"]
    assert (
        what.startswith("The model was trained on claims that may be theirs") and claim_id in what
    )
