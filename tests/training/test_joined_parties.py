"""A joined table gives a claim several parties."""

import json

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.prepare import prepare
from claimsift.demo.exports import as_exported
from claimsift.demo.people import with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.desk.queue import claim_with_id
from claimsift.desk.storage.store import open_store
from claimsift.errors import InputError
from claimsift.links.parties.records import read_mentions
from claimsift.links.parties.roles import PartyRole
from claimsift.reading.columns.column import Column, ColumnType
from claimsift.reading.sources.arguments import source_from_arguments
from claimsift.scoring.pipeline.answers import score_records
from claimsift.training.settings import TrainSettings
from claimsift.web.json_claims import claims_in

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
FIELDS = {"name": "name", "birth_date": "birth_date", "address": "address"}
PARTY = {"name": "party", "fields": FIELDS}
ROLES = {
    "claimant": ["claimant_name", "claimant_birth_date", "address"],
    "witness": ["witness_name", "witness_birth_date", "witness_address"],
}


@pytest.fixture(scope="module")
def book():
    """Claims, and a table with a row for each claimant and each witness."""
    ringed = with_rings(make_claims(1_800, 3, drift=0), 3, share=0.08)
    wide = as_exported(with_people(ringed, 3, varying_share=1).split()[0].claims, median_days=30)
    rows = pd.concat(
        wide[["claim_id", *columns]].set_axis(["claim_id", *FIELDS], axis=1).assign(role=role)
        for role, columns in ROLES.items()
    )
    claims = wide[["claim_id", "claim_date", "amount", "fault", "fraud", "closed"]]
    return claims, rows[rows["name"].fillna("") != ""]


@pytest.fixture(scope="module")
def model(book):
    settings = {"id": "claim_id", "outcome_date": "closed", "model": "logistic", "jobs": 1}
    return claimsift.train(book[0], "fraud", join=joined(book[1]), parties=[PARTY], **settings)


def joined(rows):
    return {"key": "claim_id", "source": rows, "name": "people"}


WILLIAM = ("William Quennell", "1961-03-14", "7 Larch Road")
PEOPLE = pd.DataFrame(
    [
        ("N1", "claimant", *WILLIAM),
        ("N1", "witness", 'Zoë "Zo" Abara', "", "Flat 2; 9 Weir Lane"),
        ("N2", "claimant", "Yusuf Tarrant", "1990-07-01", "12 Kiln Close"),
        ("N2", "witness", "Quennell, Bill", "1961-03-14", "7 Larch Rd"),
        # William's name and his other details are here, but belong to different people.
        ("N3", "claimant", WILLIAM[0], "1988-11-30", "40 Fen Street"),
        ("N3", "witness", "Ingrid Oyelaran", *WILLIAM[1:]),
    ],
    columns=["claim_id", "role", *FIELDS],
)
NEW = pd.DataFrame(
    {"claim_id": f"N{day}", "claim_date": f"2025-01-0{day}", "amount": 900, "fault": "Policyholder"}
    for day in (1, 2, 3, 4)
)


def test_a_claimant_is_found_as_a_witness_and_details_stay_with_their_person(model):
    scored = model.score(NEW, join=joined(PEOPLE), reasons="all")
    assert scored["linked_claims"].fillna("").tolist() == ["", "N1", "", ""]
    reversed_rows = model.score(NEW, join=joined(PEOPLE[::-1]), reasons="all")
    pd.testing.assert_frame_equal(scored, reversed_rows)
    assert "people with role witness" in [item.name for item in model.inputs]


def test_posted_parties_score_as_the_table_does(model):
    claims = [
        claim | {"people": PEOPLE[PEOPLE["claim_id"] == claim["claim_id"]].to_dict("records")}
        for claim in NEW.to_dict("records")
    ]
    names = [column.name for column in model.needed_types]
    answers = score_records(
        model, claims_in(json.dumps({"claims": claims}).encode(), model, names, 9)
    )
    expected = model.score(NEW, join=joined(PEOPLE))["fraud_score"].tolist()
    assert [answer["fraud_score"] for answer in answers] == pytest.approx(expected)
    assert answers[1]["linked_claims"] == "N1"


def test_auto_finds_the_party_of_a_table_and_reads_each_row_as_one(book):
    source = source_from_arguments(book[0], join=joined(book[1]))
    settings = TrainSettings(target="fraud", link="auto")
    linking = prepare(source, settings, for_a_model=True).dataset.linking
    assert [set(role.columns) for role in linking.roles] == [set(FIELDS)]
    assert len(linking.history.parties.rows) == len(book[1])


def mentions(**cells):
    columns = {
        name: Column(ColumnType(name, "text"), np.zeros(1, np.int32), (cell,))
        for name, cell in cells.items()
    }
    role = PartyRole(name="witness", fields={name: name for name in cells})
    return read_mentions(role, columns)


@pytest.mark.parametrize("towns", ['[null, "York"]', "[None, 'York']", "{NULL,York}"])
def test_arrays_are_read_by_position(towns):
    found = mentions(name='["Ann Lee", "Bo Chan"]', town=towns, postcode="YO1")
    assert found.rows.tolist() == [0, 0]
    assert (found.written("town"), found.written("postcode")) == (["", "York"], ["YO1", "YO1"])


def test_arrays_of_different_lengths_are_refused_unless_one_party_has_several_phones():
    phones = '["020 7946 0001", "020 7946 0958", "020 7946 0333"]'
    assert mentions(name='["Ann Lee"]', phone=phones).written("phone") == [phones]
    assert not len(mentions(name="[]", phone=phones).rows)
    with pytest.raises(InputError, match='2 names for "witness", but an array of 3 in "phone"'):
        mentions(name='["Ann Lee", "Bo Chan"]', phone=phones)


def test_match_and_the_desk_read_each_row_as_a_party(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NEW.to_csv("claims.csv", index=False)
    PEOPLE.to_csv("people.csv", index=False)
    fields = ", ".join(f'{field} = "{name}"' for field, name in FIELDS.items())
    (tmp_path / "c.toml").write_text(f'[[parties]]\nname = "party"\nfields = {{ {fields} }}\n')
    claims = ("claims.csv", "--join", "claim_id=people.csv")
    assert cli("match", *claims, "--config", "c.toml", "--out", "matched.csv").status == 0
    first, second, third = (
        set(ids.split("; ")) for ids in pd.read_csv("matched.csv")["party_id"].dropna()
    )
    matched = pd.read_csv("matched.csv").loc[1]
    assert dict(zip(*map(json.loads, matched[["role", "name"]]), strict=True)) == {
        "claimant": "Yusuf Tarrant",
        "witness": "Quennell, Bill",
    }
    assert len(first & second) == 1 and len(first | second | third) == 5

    model.save("model.claimsift")
    loaded = cli("desk", "load", *claims, "--store", "desk.db", "--model", "model.claimsift")
    assert loaded.status == 0, loaded.err
    with open_store(tmp_path / "desk.db") as store:
        answers = [claim_with_id(store, claim_id).answer for claim_id in NEW["claim_id"]]
    expected = model.score(NEW, join=joined(PEOPLE))["fraud_score"].tolist()
    assert [answer["fraud_score"] for answer in answers] == pytest.approx(expected)
    assert answers[1]["linked_claims"] == "N1"


@pytest.mark.parametrize("summarise", [None, True])
def test_several_parties_are_never_read_as_one_name(book, summarise):
    claims, rows = book
    join = joined(rows[rows["role"] == "claimant"]) | {"summarise": summarise}
    settings = {"id": "claim_id", "outcome_date": "closed", "model": "logistic", "jobs": 1}
    model = claimsift.train(claims, "fraud", join=join, parties=[PARTY], **settings)
    if summarise:
        scored = model.score(NEW, join=joined(PEOPLE), reasons="all")
        assert len(json.loads(scored["name"][0])) == 2
    else:
        with pytest.raises(InputError, match="names several parties in one claim"):
            model.score(NEW, join=joined(PEOPLE))
