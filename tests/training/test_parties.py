"""People and businesses as links, from end to end."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.prepare import prepare
from claimsift.demo.exports import as_exported
from claimsift.demo.people import PARTIES, with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.errors import InputError
from claimsift.links.history_inputs import link_inputs
from claimsift.reading.cells.table import ReadOptions
from claimsift.scoring.history import with_history
from claimsift.scoring.model_file.storage import model_files
from claimsift.scoring.pipeline.answers import score_records
from claimsift.scoring.pipeline.steps import link_posted, read_posted
from claimsift.scoring.worklist.rings import ring_table
from claimsift.scoring.worklist.worklist import WorklistOptions, score_claims
from claimsift.training.settings import TrainSettings

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
SETTINGS = {"parties": PARTIES, "link": "policyholder", "outcome_date": "closed", "id": "claim_id"}
QUICK = {"model": "logistic", "jobs": 1}
IDLE = ["sex", "make", "vehicle_age", "channel", "handler", "garage", "description", "account"]
SHOWN = ["fraud_score", "reason_1", "reason_2", "linked_claims"]
DETAILS = sorted({name for role in PARTIES for name in role["fields"].values()})
# The columns of a claimant and of a witness, each as name, birth date and address.
CLAIMANT = ("claimant_name", "claimant_birth_date", "address")
WITNESS = ("witness_name", "witness_birth_date", "witness_address")
WILLIAM = ("William Quennell", "1961-03-14", "7 Larch Road")


@pytest.fixture(scope="module")
def book():
    ringed = with_rings(make_claims(3_600, 3, drift=0), 3, share=0.08)
    parts = with_people(ringed, 3, varying_share=1).split()
    texts = (as_exported(part.claims, median_days=30).to_csv(index=False) for part in parts)
    return [
        pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).drop(columns=IDLE)
        for text in texts
    ]


@pytest.fixture(scope="module")
def model(book, tmp_path_factory):
    path = tmp_path_factory.mktemp("parties") / "model.claimsift"
    claimsift.train(book[0], "fraud", **SETTINGS, **QUICK).save(path)
    return claimsift.load(path)


@pytest.fixture(scope="module")
def whole(model, book):
    return model.score(book[1], reasons="all")


def claims_naming(book, *parties):
    """Return a claim on a day of its own for each pair of columns and their values."""
    blank = book[1].iloc[0].to_dict() | dict.fromkeys([*DETAILS, "closed", "fraud"], "")
    return pd.DataFrame(
        blank
        | {"claim_id": f"N{day}", "policyholder": f"Q{day}9", "claim_date": f"2025-01-{day:02}"}
        | dict(zip(columns, values, strict=True))
        for day, (columns, values) in enumerate(parties, 1)
    )


def rules_file(folder, condition):
    path = folder / "rules.toml"
    path.write_text(f'[[rules]]\nname = "Hit"\naction = "flag"\nwhen = [{{ {condition} }}]\n')
    return path


def hits(model, claims, rules):
    return (model.score(claims, rules=rules)["rules"] == "Hit").tolist()


def test_each_role_is_a_link_and_no_detail_is_an_input(model):
    names = [link.name for link in model.linking.links]
    assert names == ["policyholder", "claimant", "witness", "repairer", "any person"]
    assert not {item.name for item in model.inputs} & set(DETAILS)
    assert {column.kind for column in model.types_for(DETAILS)} == {"text"}


def test_a_claimant_is_found_as_a_witness_and_relatives_and_namesakes_are_not(model, book):
    claims = claims_naming(
        book,
        (CLAIMANT, WILLIAM),
        (WITNESS, ("QUENNELL, Bill", "14 March 1961", "7 Larch Rd")),
        (CLAIMANT, ("William Quennell", "1988-11-02", "7 Larch Road")),
        (CLAIMANT, ("Mary Quennell", "1963-07-21", "7 Larch Road")),
        (CLAIMANT, ("William Quennell", "1975-05-30", "90 Quay Street")),
        (WITNESS, ("William Quennell", "", "")),
        (CLAIMANT, ("Wiliam Quennell", "1961-03-34", "7 Larch Road")),
    )
    linked = model.score(claims, reasons="all")["linked_claims"].fillna("").tolist()
    assert linked == ["", "N1", "", "", "", "", "N2; N1"]


def test_reasons_and_groups_name_the_roles(model, book, whole):
    reasons = pd.concat([whole["reason_1"], whole["reason_2"]]).dropna()
    assert reasons.str.match(r"(Claimant|Witness) is named").any()
    groups = ring_table(score_claims(model, book[1], ReadOptions(), WorklistOptions()))
    assert "person" in groups["linked_by"][0].as_py().split(", ")
    assert not reasons.str.contains("any person|known from training").any()


def test_no_later_claim_changes_an_earlier_score(model, book, whole):
    is_early = book[1]["claim_date"] < "2025-05-01"
    early = model.score(book[1][is_early], reasons="all")
    pd.testing.assert_frame_equal(early[SHOWN], whole[SHOWN][is_early])
    with_future = model.score(book[1][is_early], history=book[1][~is_early], reasons="all")
    pd.testing.assert_frame_equal(with_future[SHOWN], early[SHOWN])


def test_a_later_claim_that_matches_two_people_does_not_join_their_claims(model, book):
    claims = claims_naming(
        book,
        (CLAIMANT, ("William Quennell", "1961-03-14", "")),
        (CLAIMANT, ("William Quennell", "", "7 Larch Road")),
        (CLAIMANT, WILLIAM),
    )
    linked = model.score(claims, reasons="all")["linked_claims"].fillna("").tolist()
    assert linked[:2] == ["", ""] and linked[2] in ("N1", "N2")


def test_a_file_scores_the_same_shuffled_or_with_half_of_it_as_history(model, book, whole):
    shuffled = book[1].sample(frac=1, random_state=0)
    scored = model.score(shuffled, reasons="all").sort_index()
    pd.testing.assert_frame_equal(scored[SHOWN], whole[SHOWN])
    half = model.score(shuffled[::2], history=shuffled[1::2], reasons="all")
    pd.testing.assert_frame_equal(half[SHOWN], whole[SHOWN].loc[half.index])


def test_training_does_not_depend_on_the_order_of_rows(book):
    settings = TrainSettings(target="fraud", **SETTINGS)
    first, second = (
        prepare(claims, settings, for_a_model=True).dataset.linking.history.parties
        for claims in (book[0], book[0][::-1])
    )
    np.testing.assert_array_equal(first.parties, second.parties)
    assert (first.parties != first.own_ids).mean() > 0.3


def test_a_posted_claim_gets_the_links_and_the_score_that_it_has_in_a_file(model, book, whole):
    records = book[1].to_dict("records")
    posted = pd.DataFrame(score_records(model, records[:400]))
    is_complete = book[1]["claim_date"][:400] < records[400]["claim_date"]
    assert np.allclose(posted["fraud_score"][is_complete], whole["fraud_score"][:400][is_complete])

    def every_input(served, claims):
        linked = link_posted(served, claims, read_posted(served, claims, None))
        return link_inputs(linked.network, linked.rows, served.linking.inputs)

    together = every_input(model, records)
    # The history lacks the posted claims, and has both earlier and later ones.
    for row in range(5, len(records), 150):
        served, _ = with_history(model, [book[1].drop(index=row)], ReadOptions())
        np.testing.assert_array_equal(every_input(served, [records[row]])[0], together[row])


def test_a_claim_from_before_training_does_not_make_the_model_forget_its_repairer(model, book):
    [record] = [item for item in model.linking.inputs if item.name == "repairer: its own record"]
    name = book[0]["repairer_name"].mode()[0]
    old, new = claims_naming(book, *[(["repairer_name"], [name])] * 2).to_dict("records")
    old["claim_date"] = "2019-01-01"

    def categories(served, claims):
        linked = link_posted(served, claims, read_posted(served, claims, None))
        return link_inputs(linked.network, linked.rows, [record]).ravel().tolist()

    [category] = categories(model, [new])
    assert category < len(record.hashes)
    assert categories(model, [old, new]) + categories(model, [old]) == [category] * 3
    served, _ = with_history(model, [pd.DataFrame([old])], ReadOptions())
    assert categories(served, [new, old | {"claim_id": "N3"}]) == [category] * 2


def test_only_the_history_file_holds_personal_data(model, book):
    def content(archive):
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            return b"".join(map(opened.read, opened.namelist())).lower()

    files = model_files(model)
    surname = book[0]["claimant_name"].str.split().str[-1].mode()[0].lower().encode()
    assert surname in content(files.history) and surname not in content(files.model)
    assert b"common_hashes" not in content(files.model)
    assert any("as readable text" in str(found["message"]) for found in model.summary["findings"])


def test_auto_finds_the_parties_and_does_not_link_by_their_names(book):
    settings = TrainSettings(target="fraud", link="auto")
    claims = book[0].copy()
    claims.loc[7, "claimant_birth_date"] = "1981-02-30"
    linking = prepare(claims, settings, for_a_model=True).dataset.linking
    found = {role.name: (role.kind, role.fields.given) for role in linking.roles}
    assert found == {
        role["name"]: (role["kind"], {field: (name,) for field, name in role["fields"].items()})
        for role in PARTIES
    }
    exact = {name for link in linking.links for name in link.columns}
    assert exact == {"policyholder", "phone", "address", "witness_address"}


def test_a_search_sets_the_details_aside_and_makes_no_links(book):
    dataset = prepare(book[0], TrainSettings(target="fraud", parties=PARTIES)).dataset
    assert dataset.linking is None
    assert {dataset.left_out[name].code for name in DETAILS} == {"party"}


def test_a_party_that_is_named_only_after_an_investigation_is_left_out(book):
    claims = book[0].assign(suspect=book[0]["claimant_name"].where(book[0]["fraud"] == "Yes"))
    suspect = {"name": "suspect", "fields": {"name": "suspect", "address": "address"}}
    settings = TrainSettings(target="fraud", parties=[PARTIES[0], suspect])
    dataset = prepare(claims, settings, for_a_model=True).dataset
    assert [link.name for link in dataset.linking.links] == ["claimant"]
    assert dataset.left_out["suspect"].code == "gives-label-away"


@pytest.mark.parametrize(
    ("role", "message"),
    [
        ({"name": "driver", "fields": {"name": "drivers_name"}}, "drivers_name"),
        ({"name": "driver", "fields": {"name": "fraud"}}, "is the target"),
        ({"name": "Policyholder", "fields": {"name": "claimant_name"}}, "Two links are called"),
    ],
)
def test_a_wrong_party_is_refused(book, role, message):
    with pytest.raises(InputError, match=message):
        claimsift.train(book[0], "fraud", parties=[role], link="policyholder")


def test_a_rule_counts_a_persons_claims_in_any_role(model, book, tmp_path):
    claims = claims_naming(book, (CLAIMANT, WILLIAM), (WITNESS, WILLIAM), (WITNESS, WILLIAM))
    assert hits(model, claims, rules_file(tmp_path, 'link = "any person", min = 1')) == [0, 1, 1]
    assert hits(model, claims, rules_file(tmp_path, 'link = "witness", min = 1')) == [0, 0, 1]


def test_a_watch_list_of_people_matches_other_spellings_and_no_namesake(model, book, tmp_path):
    listed = "name,birth_date,address,why\nBill Quennell,14/03/1961,7 Larch Rd,x\nAnn Lee,,,y\n"
    (tmp_path / "people.csv").write_text(listed)
    claims = claims_naming(
        book,
        (CLAIMANT, WILLIAM),
        (WITNESS, WILLIAM),
        (CLAIMANT, ("Bill Quennell", "1975-05-30", "90 Quay Street")),
        (CLAIMANT, ("Ann Lee", "", "")),
    )
    claimants = rules_file(tmp_path, 'party = "claimant", list = "people.csv"')
    with pytest.warns(claimsift.Notice, match="say too little"):
        assert hits(model, claims, claimants) == [1, 0, 0, 0]
    anyone = rules_file(tmp_path, 'party = "any person", list = "people.csv"')
    assert hits(model, claims, anyone) == [1, 1, 0, 0]
    assert hits(model, claims[3:], anyone) == [0]


def test_a_watch_list_of_businesses_ignores_legal_forms(model, book, tmp_path):
    (tmp_path / "firms.csv").write_text("repairer_name\nQuennell Motors Limited\n")
    names = ("QUENNELL MOTORS LTD.", "Larch Motors Limited", "")
    claims = claims_naming(book, *((["repairer_name"], [name]) for name in names))
    rules = rules_file(tmp_path, 'party = "repairer", list = "firms.csv"')
    assert hits(model, claims, rules) == [1, 0, 0]
    assert hits(model, claims[2:], rules) == [0]


@pytest.mark.parametrize(
    ("party", "listed", "message"),
    [
        ("claimant", "name\nAnn Lee\n", "never matched on a name alone"),
        ("claimant", "who,address\nAnn Lee,7 Larch Rd\n", 'no column "name"'),
        ("policyholder", "name\nAnn Lee\n", "no such party"),
    ],
)
def test_a_list_of_parties_that_can_match_nothing_is_refused(
    model, book, tmp_path, party, listed, message
):
    (tmp_path / "people.csv").write_text(listed)
    with pytest.raises(InputError, match=message):
        model.score(book[1], rules=rules_file(tmp_path, f'party = "{party}", list = "people.csv"'))
