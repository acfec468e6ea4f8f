"""Which version of a claim and which outcome count."""

from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

import claimsift
from claimsift.desk import cases
from claimsift.desk.calendar import set_time_zone
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.errors import NotFound, TooManyClosures
from claimsift.desk.figures import workload
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.queue import case_page, claim_with_id
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table

from .sample import FEW_COLUMNS, everything, open_cases, records, saved_model


@pytest.fixture
def store(new_desk, plain_model, tmp_path):
    desk = new_desk(tmp_path / "desk.db", plain_model, loaded=100)
    yield desk
    assert verify(desk).differences == []


def report(store, claim_id, fraud, day=None, **how):
    said = pd.DataFrame({"claim_id": [claim_id], "fraud": [fraud], "outcome_date": [day]})
    return load_claims(store, said, "manager", **how)


def disputed(store):
    return {claim.id: claim.disputed_as for claim in case_page(store, "disputed").items}


def test_a_default_no_closes_no_case(store, new_claims):
    before = open_cases(store)
    loaded = load_claims(store, new_claims[:100].assign(fraud="No"), "manager")
    assert open_cases(store) == before != []
    assert (loaded.outcomes, loaded.closed) == (0, 0)
    assert "immature-outcomes" in [notice.code for notice in loaded.notices]
    loaded = load_claims(store, new_claims[:100].assign(fraud="No"), "manager", history=True)
    assert (loaded.closed, open_cases(store)) == (len(before), [])


@pytest.mark.parametrize(
    ("delay", "age", "outcome"), [(90, 89, None), (90, 90, "honest"), (0, 400, None)]
)
def test_an_undated_no_counts_once_the_delay_has_passed(
    delay, age, outcome, new_desk, book, new_claims, tmp_path
):
    history = book[0].dropna(subset="closed")[FEW_COLUMNS]
    model = saved_model(history, tmp_path, id="claim_id", outcome_delay=f"{delay}d")
    store = new_desk(tmp_path / "desk.db", model)
    claim = new_claims[:1].assign(claim_date=pd.Timestamp(store.now().date() - timedelta(age)))
    load_claims(store, claim, "manager")
    report(store, claim["claim_id"][0], "No")
    assert claim_with_id(store, claim["claim_id"][0]).outcome == outcome


@pytest.mark.parametrize("day", [None, "2026-05-01"])
def test_a_decision_stands_and_a_manager_sees_the_disagreement(store, day):
    claim_id = open_cases(store)[0].id
    decided = cases.set_outcome(store, claim_id, "investigator", "fraud", "", date(2025, 6, 1), 250)
    loaded = report(store, claim_id, "No", day)
    now = claim_with_id(store, claim_id)
    assert (now.outcome, now.outcome_date, now.saved) == ("fraud", decided.outcome_date, 250)
    assert "outcomes-not-recorded" in [notice.code for notice in loaded.notices]
    assert disputed(store) == {claim_id: "honest"}
    cases.uphold(store, claim_id, "manager", None)
    report(store, claim_id, "No", day)
    assert disputed(store) == {}


def test_an_exports_default_no_disputes_no_fraud(store, new_claims):
    export = new_claims[:200].assign(fraud="No")
    load_claims(store, export, "manager")
    for row in (5, 150):
        cases.set_outcome(store, export["claim_id"][row], "investigator", "fraud")
    for repeated in (export, export[150:151]):
        loaded = load_claims(store, repeated, "manager")
        assert "outcomes-not-recorded" not in [notice.code for notice in loaded.notices]
    post_claims(store, records(export[150:151]), "feed")
    assert disputed(store) == {}


def test_deciding_the_same_again_settles_a_disagreement(store):
    claim_id = open_cases(store)[0].id
    cases.set_outcome(store, claim_id, "investigator", "fraud")
    said = {"claim_id": claim_id, "fraud": "No", "outcome_date": "2026-05-01"}
    [answer] = post_claims(store, [said], "feed")
    assert "outcomes-not-recorded" in [notice["code"] for notice in answer["notices"]]
    assert disputed(store) == {claim_id: "honest"}
    cases.reopen(store, claim_id, "manager", None)
    cases.set_outcome(store, claim_id, "manager", "fraud")
    post_claims(store, [said], "feed")
    assert disputed(store) == {}


def test_a_file_of_outcomes_is_refused_for_the_true_cause(store, new_claims):
    known, before = new_claims["claim_id"][0], everything(store)
    with pytest.raises(InputError, match=r'no claim "typo" \(row 1\)'):
        load_claims(store, pd.DataFrame({"claim_id": [known, "typo"], "fraud": "Yes"}), "manager")
    with pytest.raises(InputError, match='"Outcome", where this desk reads "fraud"'):
        load_claims(store, pd.DataFrame({"claim_id": [known], "Outcome": "fraud"}), "manager")
    assert everything(store) == before


def test_a_disagreement_ends_when_the_file_agrees(store):
    claim_id = open_cases(store)[0].id
    cases.set_outcome(store, claim_id, "investigator", "fraud")
    report(store, claim_id, "No")
    report(store, claim_id, "Yes")
    assert disputed(store) == {}


def test_an_undated_fraud_counts_from_its_load_and_names_its_file(store, tmp_path):
    claim_id = open_cases(store)[0].id
    (tmp_path / "night.csv").write_text(f"claim_id,fraud\n{claim_id},Yes\n")
    load_claims(store, tmp_path / "night.csv", "manager")
    view = claim_view(store, claim_id)
    assert (view.claim.status, view.claim.outcome_date) == ("closed", store.now().date())
    event = view.events[-1]
    assert (event.actor, event.details["file"]) == ("(file)", "night.csv")
    assert (view.claim.outcome_source, view.claim.case.owner) == ("file", None)


def test_an_older_file_does_not_undo_a_later_outcome(store):
    claim_id = open_cases(store)[0].id
    for fraud, day, outcome in [
        ("No", "2026-02-01", "honest"),
        ("Yes", "2026-03-01", "fraud"),
        ("No", "2026-02-01", "fraud"),
        ("No", "2026-02-15", "fraud"),
        ("No", "2026-04-01", "honest"),
        ("Yes", "2026-03-01", "honest"),
    ]:
        report(store, claim_id, fraud, day)
        assert claim_with_id(store, claim_id).outcome == outcome, day


def test_a_load_that_would_close_more_than_agreed_stores_nothing(store):
    claim_id, before = open_cases(store)[0].id, everything(store)
    with pytest.raises(TooManyClosures, match="would close 1 open case"):
        report(store, claim_id, "No", "2026-02-01", may_close=0)
    assert everything(store) == before
    assert report(store, claim_id, "No", "2026-02-01", may_close=1).closed == 1


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize(
    ("day", "fault"), [("2026-06-02", "after today"), ("2020-01-01", "before")]
)
def test_an_impossible_date_is_refused_by_row_and_column(store, new_claims, history, day, fault):
    claims, before = new_claims[99:103].assign(fraud="No", outcome_date=None), everything(store)
    for row in (0, 2):
        dated = claims.assign(outcome_date=[day if at == row else None for at in range(4)])
        with pytest.raises(InputError, match=f'row {row} of column "outcome_date".*{fault}'):
            load_claims(store, dated, "manager", history=history)
    with pytest.raises(InputError, match=fault):
        report(store, claims["claim_id"][99], "No", day)
    assert everything(store) == before


def test_days_and_weeks_follow_the_time_zone(store):
    store.now = lambda: datetime(2026, 6, 7, 20, tzinfo=UTC)
    claim_id = open_cases(store)[0].id
    cases.set_follow_up(store, claim_id, "investigator", date(2026, 6, 8), None)
    assert (workload(store).week, workload(store).due) == (date(2026, 6, 1), 0)
    assert set_time_zone(store, "australia/sydney", "manager") == "Australia/Sydney"
    assert (workload(store).week, workload(store).due) == (date(2026, 6, 8), 1)
    assert cases.set_outcome(store, claim_id, "feed", "honest").outcome_date == date(2026, 6, 8)
    with pytest.raises(InputError, match='did you mean "Europe/Berlin"'):
        set_time_zone(store, "Berlin", "manager")


def test_an_older_file_does_not_undo_a_correction_unless_it_is_restored(store, new_claims):
    old, claim_id = new_claims[:100], new_claims["claim_id"][5]
    load_claims(store, old[5:6].assign(amount=777), "manager")
    loaded = load_claims(store, old, "manager")
    assert (loaded.changed, claim_view(store, claim_id).versions[-1].fields["amount"]) == (0, 777)
    assert claim_id in next(n.message for n in loaded.notices if n.code == "earlier-version")
    assert load_claims(store, old, "manager", restore=True).changed == 1
    assert claim_view(store, claim_id).versions[-1].fields["amount"] == old["amount"][5]


@pytest.mark.parametrize(("column", "news"), [("branch", "North"), ("witnesses", 9)])
def test_an_export_with_other_news_does_not_undo_a_correction(store, new_claims, column, news):
    claim_id = new_claims["claim_id"][5]
    post_claims(store, [{"claim_id": claim_id, "amount": 777}], "feed")
    loaded = load_claims(store, new_claims[:100].assign(**{column: news}), "manager")
    latest = claim_view(store, claim_id).versions[-1].fields
    assert (latest["amount"], latest[column]) == (777, news)
    assert claim_id in next(n.message for n in loaded.notices if n.code == "earlier-version")


def test_a_damaged_export_wipes_no_values(store, new_claims):
    good = new_claims[:100].dropna(subset="phone")
    good = good[good["phone"].str.fullmatch(r"\+?[0-9 ]+")]
    rounded = [f"{float(phone.replace(' ', '')):.5E}" for phone in good["phone"]]
    assert load_claims(store, good.assign(phone=None), "manager").changed == 0
    assert load_claims(store, good.assign(phone=rounded), "manager").changed == 0
    assert load_claims(store, good[:1].assign(phone=None), "manager").changed == 1
    assert load_claims(store, good.assign(phone=None), "manager", restore=True).changed > 10


def test_a_correction_below_the_cutoff_withdraws_only_an_untouched_case(store, new_claims):
    claims = {claim["claim_id"]: claim for claim in records(new_claims[:100])}
    scores = {name: claim_with_id(store, name).answer["fraud_score"] for name in claims}
    harmless = claims[min(scores, key=scores.get)]
    untouched, taken = (claim.id for claim in open_cases(store)[:2])
    cases.take(store, taken, "investigator")
    answers = post_claims(store, [harmless | {"claim_id": n} for n in (untouched, taken)], "feed")
    assert [answer["refer"] for answer in answers] == [False, True]
    still_open = [claim.id for claim in open_cases(store)]
    assert taken in still_open and untouched not in still_open


def test_an_erased_claim_may_be_posted_with_few_columns(store, new_claims):
    erase(store, Claimant([claim_id := new_claims["claim_id"][0]]), "manager")
    [answer] = post_claims(store, [{"claim_id": claim_id, "amount": 5}], "feed")
    assert "erased-claims" in [notice["code"] for notice in answer["notices"]]


def test_fewer_columns_blank_none_of_the_others(store, new_claims):
    first, other = records(new_claims[:2])
    assert load_claims(store, new_claims[:100].drop(columns="phone"), "manager").changed == 0
    load_claims(store, new_claims[:1][["claim_id"]].assign(amount=777, status="Paid"), "manager")
    post_claims(store, [{"claim_id": first["claim_id"], "phone": None}, other], "feed")
    latest = claim_view(store, first["claim_id"]).versions[-1]
    assert latest.fields == first | {"amount": 777, "status": "Paid", "phone": None}
    with pytest.raises(InputError, match="no columns"):
        load_claims(store, pd.DataFrame({"claim_id": ["new"], "amount": [1]}), "manager")
    with pytest.raises(InputError, match="Claim 1: there are no columns"):
        post_claims(store, [first, {"claim_id": "new"}], "feed")


def test_a_workbook_and_a_european_file_are_the_same_claims(sqlite_desk, new_claims, tmp_path):
    """The model has never seen the added columns, so it does not know their kinds."""
    claims = new_claims[:40].assign(
        reserve=new_claims["amount"][:40] * 1.37,
        visited=new_claims["claim_date"][:40] + pd.Timedelta(days=3),
        called=new_claims["claim_date"][:40] + pd.Timedelta(hours=9, minutes=5),
        urgent=[True, False] * 20,
        reference="2025.1",
    )
    claims.to_excel(tmp_path / "claims.xlsx", index=False)
    european = claims.assign(called=claims["called"].dt.strftime("%d.%m.%Y %H:%M"))
    style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "index": False}
    european.to_csv(tmp_path / "claims.csv", **style)
    claims.to_csv(tmp_path / "plain.csv", index=False)
    load_claims(sqlite_desk, tmp_path / "claims.csv", "manager")
    for name in ("claims.xlsx", "plain.csv"):
        assert load_claims(sqlite_desk, tmp_path / name, "manager").repeated == 40
    assert load_claims(sqlite_desk, claims.assign(reference="2025.10"), "manager").changed == 40


def test_ids_are_exact_text(linked_desk, new_claims):
    ids = ["2025.1", "2025.10", "ab1", "AB1", "007", "7"]
    claims = new_claims[:6].assign(claim_id=ids, phone="07700 900123")
    claims["claim_date"] = pd.date_range("2025-01-01", periods=6)
    for position in range(6):
        load_claims(linked_desk, claims[position : position + 1], "manager")
    for claim_id in ids:
        view = claim_view(linked_desk, claim_id)
        assert [version.fields["claim_id"] for version in view.versions] == [claim_id]
        assert {linked.id for linked in view.links.nearest} >= set(ids) - {claim_id}
    assert (
        claimsift.read(str(linked_desk.address.url.render_as_string(False)))["claim_id"].tolist()
        == ids
    )
    with pytest.raises(NotFound, match="Did you mean"):
        claim_view(linked_desk, "Ab1")


def test_the_store_as_a_source_has_each_claims_first_version(store, new_claims):
    before = read_table(store.address).cells
    load_claims(store, new_claims[:100].assign(police_report="No", amount=500), "manager")
    names = ["claim_id", "amount", "police_report", "fraud_score"]
    assert read_table(store.address).cells.select(names) == before.select(names)


@pytest.mark.parametrize("source", ['table = "policies"', 'source = "policies.csv"'])
def test_retraining_takes_the_first_config(source, cli, new_desk, book, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history = book[0].dropna(subset="closed")[-1_000:]
    history = history[[*FEW_COLUMNS, "closed", "cover", "past_claims", "region"]]
    history = history.assign(policy=[f"Y{row}" for row in range(len(history))])
    policies = history[["policy", "cover", "past_claims", "region"]]
    claims = history.drop(columns=["cover", "past_claims"])
    claims = claims.assign(
        **{n: claims[n].dt.strftime("%d/%m/%Y") for n in claims.select_dtypes("datetime")}
    )
    for name, table in (("claims", claims), ("policies", policies)):
        table.to_sql(name, "sqlite:///insurer.db", index=False)
    policies.to_csv("policies.csv", index=False)
    (tmp_path / "train.toml").write_text(
        'target = "fraud"\nid = "claim_id"\noutcome_date = "closed"\nmodel = "logistic"\n'
        f'table = "claims"\ndate_format = "%d/%m/%Y"\n[[joins]]\nkey = "policy"\n{source}\n'
    )
    first = claimsift.train("insurer.db", config="train.toml", jobs=1)
    first.save("first.claimsift")
    store = ("--store", "desk.db", "--model", "first.claimsift", "--history")
    source = ("insurer.db", "--table", "claims", "--config", "train.toml")
    assert cli("desk", "load", *source, *store, "--json").json["new"] == len(claims)
    # The policies have changed since, and the claims must keep what they came with.
    policies.assign(cover="Changed").to_csv("policies.csv", index=False)
    second = claimsift.train("desk.db", config="train.toml", jobs=1)
    assert second.needed_types == first.needed_types
    assert second.expected["auc"].value == pytest.approx(first.expected["auc"].value)
