from pathlib import Path

import pytest

from claimsift.desk import cases
from claimsift.desk.erasing import patterns
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.errors import NotFound
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.log import export_log, kept_file, log_page
from claimsift.desk.models import current_model, kept_model
from claimsift.desk.search import search
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.reading.sources.reader import read_table

from ..postgres_server import PASSWORD, USER
from .sample import everything, install_model, records

TRACES = ("SECRET-1", "secret-1", "SECRET-2", "Quillfeather", "Lantern", "limping")
TRACES += ("07700 900123", "+447700900123")


def on_disk(store, postgres):
    """The bytes of the store's tables and indexes, and of SQLite's write-ahead log."""
    if file := store.address.file:
        return b"".join(path.read_bytes() for path in file.parent.glob(f"{file.name}*"))
    postgres.run("CHECKPOINT")
    [(data,)] = postgres.run("SHOW data_directory")
    with store.reading() as connection:
        query = "SELECT pg_relation_filepath(oid) FROM pg_class WHERE oid >= 16384"
        paths = filter(None, connection.exec_driver_sql(query).scalars())
        return b"".join(Path(data, path).read_bytes() for path in paths)


def test_erasing_leaves_no_trace_but_a_record(linked_desk, new_claims, postgres):
    store, claims = linked_desk, records(new_claims[:80])
    own = {"claimant": "Ada Quillfeather", "address": "9 Lantern Yard", "policyholder": "Q1"}
    claims[3] |= own | {"claim_id": "SECRET-1", "phone": "07700 900123", "account": "GB11 RING 1"}
    claims[9] |= own | {"claim_id": "SECRET-2", "phone": "+447700900123"}
    other = claims[70]["claim_id"]
    claims[70] |= {"account": "GB11 RING 1"}
    assert "SECRET-1" in post_claims(store, claims, "feed")[70]["linked_claims"]
    post_claims(store, [claims[9] | {"phone": None}], "feed")
    cases.set_outcome(store, "SECRET-1", "investigator", "fraud", "Was not limping.")
    note = f"Ask ada quillfeather (+44 7700 900 123) of secret-1 about {claims[3]['garage']}."
    cases.add_note(store, other, "investigator", note)
    assert all(trace.encode() in on_disk(store, postgres) for trace in TRACES)
    events = len(everything(store)["events"])

    erased = erase(store, Claimant(["SECRET-2"], [("Phone", "0770-090-0123")]), "manager")

    assert (erased.claims, erased.compacted) == (2, True)
    left = repr(everything(store)).encode() + b"".join(export_log(store)) + on_disk(store, postgres)
    assert [trace for trace in TRACES if trace.encode() in left] == []
    assert not any(search(store, text).items for text in ("quillfeather", "07700900123", "SECRET"))
    with pytest.raises(NotFound):
        claim_view(store, "SECRET-1")
    view = claim_view(store, other)
    struck = f"Ask [erased] ([erased]) of [erased] about {claims[3]['garage']}."
    assert [event.details["note"] for event in view.events if "note" in event.details] == [struck]
    assert not any(linked.outcome == "fraud" and linked.stored for linked in view.links.nearest)
    assert len(read_table(store.address)) == 78
    added = log_page(store).items[: len(everything(store)["events"]) - events]
    assert [event.action for event in added] == ["dropped", "erased", "erased", "erased"]
    record = added[1]
    assert (record.actor, record.action, record.details["claims"]) == ("manager", "erased", 2)


def test_a_models_copy_of_an_erased_claim_links_nothing(
    new_desk, linked_model, plain_model, book, new_claims, tmp_path
):
    store = new_desk(tmp_path / "desk.db", linked_model)
    old = book[0][book[0]["account"].str.len() > 20].drop_duplicates("account", keep=False)[-1:]
    claim_id, later = (
        old["claim_id"].item(),
        records(new_claims[:3].assign(account=old["account"].item())),
    )
    load_claims(store, old, "manager", history=True)
    assert claim_id in post_claims(store, later[:1], "feed")[0]["linked_claims"]
    erase(store, Claimant([claim_id]), "manager")
    assert claim_id not in post_claims(store, later[1:2], "feed")[0]["linked_claims"]
    for model in (plain_model, linked_model):
        install_model(store, model)
    assert claim_id not in post_claims(store, later[2:], "feed")[0]["linked_claims"]


@pytest.fixture
def store(new_desk, linked_model, tmp_path):
    return new_desk(tmp_path / "desk.db", linked_model)


def test_a_claimant_is_struck_from_other_text_and_stays_erased(store, new_claims, tmp_path):
    claims = new_claims[:30].assign(first_name="Sam", surname="Jones", email=None, witness=None)
    own = ["first_name", "surname", "email", "phone", "account", "address"]
    claims.loc[0, own] = [
        "Zoë",
        "Quillfeather",
        "zqfthr@example.com",
        "07700 900123",
        "GB11 RING 1",
        "9 Lantern Yard",
    ]
    claims.loc[1, "account"] = "GB11 RING 1"
    claims.loc[2, "witness"] = "QUILLFEATHER, Zoe"
    erased_id = claims["claim_id"][0]
    story = (
        "Hit by {} of {}, who gave {} and {} and said that her own claim is {} and nothing else."
    )
    mentions = (
        "zoe quillfeather",
        "9 lantern yard",
        "+44 7700 900123",
        "ZQFTHR@example.com",
        erased_id.lower(),
    )
    claims.loc[3, "description"] = story.format(*mentions)
    claims.to_csv(export := tmp_path / "quillfeather_zoe-claims.csv", index=False)
    load_claims(store, export, "manager")
    cases.add_note(store, claims["claim_id"][4], "investigator", "Mrs Quillfeather rang Sam Jones.")
    cases.set_outcome(store, erased_id, "investigator", "honest")

    erased = erase(store, Claimant([erased_id]), "manager")

    assert claims["claim_id"][1] in next(left.what for left in erased.left if "GB11" in left.what)
    claims.to_csv(tmp_path / "next.csv", index=False)
    loaded = load_claims(store, tmp_path / "next.csv", "manager")
    assert (loaded.new, loaded.changed) == (0, 0)
    assert "erased-claims" in [notice.code for notice in loaded.notices]
    [answer] = post_claims(store, records(claims[:1]), "feed")
    assert (answer["refer"], answer["notices"][-1]["code"]) == (False, "erased-claims")
    left = repr(everything(store)).lower()
    traces = ("quillfeather", "zqfthr@", "900123", "lantern", erased_id.lower())
    assert [trace for trace in traces if trace in left] == []
    assert not search(store, "quillfeather").items
    views = [claim_view(store, claims["claim_id"][row]) for row in (1, 2, 3, 4)]
    assert views[0].versions[0].fields["account"] == "GB11 RING 1"
    assert views[1].versions[0].fields["witness"] == "[erased]"
    assert views[2].versions[0].fields["description"] == story.format(*["[erased]"] * 5)
    assert views[3].events[-1].details["note"] == "Mrs [erased] rang Sam Jones."
    assert verify(store).differences == []


def test_a_common_name_leaves_other_words_and_people_alone(store, new_claims):
    claims = new_claims[:5].assign(claimant=["Mark Green", "Ann Green", "Bo Li", "Bo Li", "Bo Li"])
    claims.loc[2, "description"] = "A green van left a mark on the door, and Mark Green drove it."
    load_claims(store, claims, "manager")
    erase(store, Claimant([claims["claim_id"][0]]), "manager")
    relative, other = (claim_view(store, claims["claim_id"][row]).versions[0] for row in (1, 2))
    assert relative.fields["claimant"] == "Ann Green"
    assert (
        other.fields["description"] == "A green van left a mark on the door, and [erased] drove it."
    )


@pytest.mark.parametrize("by_value", [False, True])
def test_a_training_claim_that_was_never_loaded_is_erased_from_the_store(
    by_value, store, linked_model, book
):
    old = book[0][book[0]["account"].str.len() > 20].drop_duplicates("account", keep=False).iloc[-1]
    claimant = (
        Claimant(values=[("account", old["account"])]) if by_value else Claimant([old["claim_id"]])
    )

    def history():
        with store.reading() as connection:
            kept = kept_model(connection, current_model(store).sha256)
        return kept.linking.history.ids.to_pylist()

    before = history()
    assert erase(store, claimant, "manager").claims == len(before) - len(history()) > 0
    assert old["claim_id"] in set(before) - set(history())
    assert old["claim_id"] not in repr(everything(store)["link_rows"])
    downloaded = kept_file(store, current_model(store).sha256)[1]
    assert downloaded == linked_model.read_bytes()


def test_a_role_that_cannot_rewrite_the_tables_is_told(
    cli, postgres, new_desk, plain_model, new_claims
):
    url = postgres.new_database("not_owned")
    store = new_desk(url, plain_model)
    load_claims(store, new_claims[:3], "manager")
    postgres.run(f"CREATE ROLE clerk LOGIN PASSWORD '{PASSWORD}'")
    with store.writing() as connection:
        for kind in ("TABLES", "SEQUENCES"):
            connection.exec_driver_sql(f"GRANT ALL ON ALL {kind} IN SCHEMA public TO clerk")
    command = ("desk", "erase", new_claims["claim_id"][0], "--yes", "--store")
    refused = cli(*command, url.replace(USER, "clerk"))
    assert (refused.status, "must own the tables" in refused.err) == (2, True)
    assert not refused.out.startswith("Erased")
    assert cli(*command, url).status == 0


def fields_of(store, claim_id, name):
    versions = sorted(claim_view(store, claim_id).versions, key=lambda version: version.version)
    return [version.fields[name] for version in versions]


@pytest.mark.parametrize("correction", ["07700 900456", None])
def test_a_corrected_typing_error_does_not_erase_a_stranger(correction, cli, store, new_claims):
    own, stranger = records(
        new_claims[:2].assign(claim_id=["OWN-1", "OTHER-1"], phone="07700 900123")
    )
    post_claims(store, [own, stranger], "feed")
    post_claims(store, [stranger | {"phone": correction}], "feed")
    cases.set_outcome(store, "OTHER-1", "investigator", "fraud")
    command = ("desk", "erase", "--value", "phone=07700900123", "--store", store.address.file)

    asked = " ".join(cli(*command).err.split())
    assert 'erases 1 claim for good: - OWN-1: has the phone "07700900123"' in asked
    assert "only an earlier version has the value: OTHER-1." in asked
    erased = cli(*command, "--yes", "--json").json

    assert erased["claims"] == 1
    assert erased["left"][0]["what"] == "1 claim that no longer had the value (OTHER-1)"
    assert fields_of(store, "OTHER-1", "phone") == ["[erased]", correction]
    post_claims(store, [stranger], "feed")
    assert "900123" not in repr(everything(store))
    assert not search(store, "07700900123").items
    assert verify(store).differences == []


def test_a_value_corrected_since_training_does_not_erase_the_claim(store, book):
    old = book[0][book[0]["account"].str.len() > 20].drop_duplicates("account", keep=False)[-1:]
    load_claims(store, old.assign(account="GB11 RING 1"), "manager", history=True)
    erased = erase(store, Claimant(values=[("account", old["account"].item())]), "manager")
    assert erased.claims == 0
    assert old["claim_id"].item() in erased.left[0].what
    assert verify(store).differences == []


def test_a_name_is_struck_when_no_claim_of_the_claimant_remains(cli, store, new_claims):
    claims = new_claims[:2].assign(claimant="Bo Li", witness=[None, "Mrs Luvi Vimelnikri"])
    claims.loc[0, "description"] = "Hit by Luvi Vimelnikri."
    load_claims(store, claims, "manager")
    first, second = claims["claim_id"]
    cases.add_note(store, second, "investigator", "Rang VIMELNIKRI, Luvi.")
    command = (
        "desk",
        "erase",
        "--value",
        "claimant=Luvi Vimelnikri",
        "--store",
        store.address.file,
    )
    before = repr(everything(store))

    asked = cli(*command)
    assert (asked.status, "from 3 texts" in " ".join(asked.err.split())) == (2, True)
    assert repr(everything(store)) == before
    done = cli(*command, "--yes")

    assert "Looked for: claim ids, claimant. Use --value" in done.out
    assert fields_of(store, first, "description") == ["Hit by [erased]."]
    assert fields_of(store, second, "witness") == ["Mrs [erased]"]
    assert "vimelnikri" not in repr(everything(store)).lower()
    again = cli(*command, "--yes")
    assert (again.status, "No stored claim has that value" in again.err) == (2, True)


@pytest.mark.parametrize("name", ["Zoë Müller-Strauß", "ZOE MUELLER-STRAUSS", "Zoe Muller-Strauss"])
def test_other_spellings_are_struck_and_the_rest_is_listed_once(name, store, new_claims):
    texts = {
        "at 14 Quarrendon St today": "at [erased] today",
        "at 14 quarrendon today": "at [erased] today",
        "at 14 Quarrendon Road today": "at 14 Quarrendon Road today",
        "saw Mueller-Strauss, Zoe there": "saw [erased] there",
        "saw Müller-Straußs Auto": "saw [erased]-[erased] Auto",
        "saw Zoe\u0308 Mu\u0308ller-Strauß's van": "saw [erased]'s van",
        "saw Zoë and R1 there": "saw Zoë and R1 there",
    }
    claims = records(new_claims[: len(texts)].assign(description=list(texts), claimant="Bo Li"))
    own = records(new_claims[20:21])[0]
    own |= {"claim_id": "R1", "claimant": name, "address": "14 Quarrendon Street"}
    post_claims(store, [*claims, own], "feed")
    post_claims(store, [own | {"claimant": name.swapcase(), "amount": 1}], "feed")

    erased = erase(store, Claimant(["R1"]), "manager")

    stored = [fields_of(store, claim["claim_id"], "description")[0] for claim in claims]
    assert stored == list(texts.values())
    place = f"in 1 other claim ({claims[-1]['claim_id']})"
    listed = [left.what for left in erased.left if left.why.startswith("It is too short")]
    assert sorted(listed) == [f'The claim_id "R1" {place}', f'The word "{name[:3]}" {place}']


@pytest.mark.parametrize(
    ("address", "text", "struck"),
    [
        ("14 Mill St", "at 14 mill street now", "at [erased] now"),
        ("Flat 2, 14 Mill Road, Leeds", "at 14 Mill Rd now", "at [erased] now"),
        ("14 High Street", "after 14 high tides", "after 14 high tides"),
        ("14 High Street", "at 114 High St", "at 114 High St"),
        ("3 Quarry Parade", "at 3 Quarry Pde now", "at [erased] now"),
        ("Hauptstraße 14, Köln", "in der Hauptstr. 14", "in der [erased]"),
    ],
)
def test_an_address_is_found_in_its_short_forms(address, text, struck):
    pattern = patterns.street_pattern(address)
    assert patterns.strike(text, [pattern]) == struck
    assert text == struck or patterns.may_match([text], [pattern])[0]


@pytest.mark.parametrize(
    ("word", "text", "struck"),
    [
        ("Søren", "Soeren, Soren", "[erased], [erased]"),
        ("Aaberg", "Åberg", "[erased]"),
        ("Łukasz", "Lukasz", "[erased]"),
        ("Lukasz", "Łukasz", "[erased]"),
        ("William", "Mr Williams rang", "Mr Williams rang"),
        ("Иван", "ИВАН, иван", "[erased], иван"),
        ("남궁민수", "남궁민수, 나그마사", "[erased], 나그마사"),
    ],
)
def test_a_word_of_a_name_is_found_in_its_transliterations(word, text, struck):
    pattern = patterns.name_word_pattern(word, with_possessive=True)
    assert patterns.strike(text, [pattern]) == struck
    assert patterns.may_match([text], [pattern])[0]


def test_another_claimant_with_a_similar_name_keeps_it(store, new_claims):
    names = ["Michal Robert", "Michael Robert", "Michal Roberts"]
    load_claims(store, claims := new_claims[:3].assign(claimant=names), "manager")
    own, *others = claims["claim_id"]
    erased = erase(store, Claimant([own]), "manager")
    assert [fields_of(store, other, "claimant")[0] for other in others] == names[1:]
    listed = [left.what for left in erased.left]
    assert f"A mention in the claimant of 1 other claim ({others[0]})" in listed
