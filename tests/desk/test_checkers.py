"""The store says who chose each check, and a model that is trained on it allows for that."""

from datetime import UTC, datetime, time

import numpy as np
import pytest

import claimsift
from claimsift.demo.insurer import Handlers, simulate_insurer
from claimsift.desk import cases
from claimsift.desk.capacity import set_capacity
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.reading.sources.reader import read_table

from .sample import FEW_COLUMNS, install_model, open_cases, records, saved_model

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
COLUMNS = ["claim_id", "claim_date", "policy_start", "amount", "fault", "cover", "past_claims"]
SETTINGS = {"model": "logistic", "capacity": "5%", "jobs": 1}


def stored(store, column):
    return read_table(store.address).cells.to_pandas().set_index("claim_id")[column]


@pytest.fixture(scope="module")
def named_model(book, tmp_path_factory):
    """It has links, and a column `who` that says who chose each check."""
    who = np.resize(["J. Smith", "audit", "model"], len(book[0]))
    folder = tmp_path_factory.mktemp("named")
    roles = {"id": "claim_id", "outcome_date": "closed", "link": "account", "checked_by": "who"}
    return saved_model(book[0].assign(who=who), folder, **SETTINGS, **roles)


def test_a_history_keeps_who_chose_its_checks(new_desk, location, named_model, book):
    store, history = new_desk(location, named_model), book[0].dropna(subset="closed")[:7]
    who = ["J. Smith", "Random audit", "MODEL", "Rules", "", "", "audit"]
    history = history.assign(who=who, fraud=["No", "No", "Yes", "No", "No", "Yes", ""])
    load_claims(store, history, "manager", history=True)
    assert stored(store, "who").tolist() == ["person", "audit", "model", "rule", "", "", "audit"]
    assert stored(store, "fraud").tolist() == ["No", "No", "Yes", "No", "", "Yes", ""]

    cases.set_outcome(store, history["claim_id"].iloc[-1], "investigator", "honest", "", None, None)
    assert stored(store, "who").iloc[-1] == "audit"
    unchecked = book[0].dropna(subset="closed")[7:9].assign(who="", fraud="No")
    load_claims(store, unchecked, "manager", history=True)
    assert stored(store, "who").tolist()[-2:] == stored(store, "fraud").tolist()[-2:] == ["", ""]
    assert verify(store).differences == []


def test_the_desk_says_who_chose_each_of_its_checks(new_desk, location, named_model, new_claims):
    store = new_desk(location, named_model)
    set_capacity(store, WeeklyCapacity(8, 3), "manager")
    post_claims(store, records(new_claims[:60]), "feed")
    expected = {
        claim.id: {"score": "model", "audit": "audit"}[claim.case.reason]
        for claim in open_cases(store)
    }
    assert sorted(expected.values()) == ["audit"] * 3 + ["model"] * 5
    for claim_id in expected:
        cases.take(store, claim_id, "investigator")
    cases.close(store, next(iter(expected)), "investigator", "honest", None)
    by_hand, decided, reported, *_ = (c for c in new_claims["claim_id"] if c not in expected)
    cases.open_by_hand(store, by_hand, "investigator")
    cases.set_outcome(store, decided, "(api)", "honest", "", None, None)
    post_claims(store, [{"claim_id": reported, "fraud": "Yes"}], "feed")
    # The fraud's account brings up a new claim, and one that already has a case by hand.
    fraud = records(new_claims[new_claims["claim_id"] == reported])[0]
    twin = fraud | {"claim_id": "twin", "amount": 10}
    post_claims(store, [twin, {"claim_id": by_hand, "account": fraud["account"]}], "feed")
    expected |= dict.fromkeys([by_hand, decided, reported], "person") | {"twin": "rule"}
    who = stored(store, "who")
    assert who[who != ""].to_dict() == expected
    assert verify(store).differences == []


def test_a_model_with_a_yes_or_no_column_reads_the_store(new_desk, book, new_claims, tmp_path):
    history = book[0][[*FEW_COLUMNS, "closed", "account"]]
    history = history.assign(seen=np.resize(["Yes", "Yes", "No"], len(history)))
    new_claims = new_claims[new_claims.columns.intersection(history.columns)]
    roles = {"id": "claim_id", "outcome_date": "closed", "link": "account", "investigated": "seen"}
    model = claimsift.train(history, "fraud", **SETTINGS, **roles)
    model.save(tmp_path / "model.claimsift")
    store = new_desk(path := tmp_path / "desk.db", tmp_path / "model.claimsift")
    load_claims(store, history, "manager", history=True)
    load_claims(store, new_claims[:100], "feed")
    assert set(stored(store, "seen")) > {"person", ""}
    assert len(model.score(new_claims[100:110], history=path)) == 10
    assert claimsift.train(path, "fraud", **SETTINGS, **roles).summary["checked"]["picked"]


def work_a_month(store, claims, is_fraud, is_picked):
    """Load claims, and have the desk's cases and the handlers' picks checked the same day."""
    today = claims["claim_date"].max()
    store.now = lambda: datetime.combine(today, time(9), UTC)
    load_claims(store, claims, "feed")
    chosen = {claim.id: claim.case.reason for claim in open_cases(store)}
    checked = claims.loc[claims["claim_id"].isin(chosen) | is_picked, ["claim_id"]]
    outcomes = checked.assign(fraud=np.where(is_fraud[checked.index], "Yes", "No"))
    load_claims(store, outcomes.assign(outcome_date=today), "feed")
    return chosen


def test_a_model_trained_on_the_store_forecasts_the_truth(new_desk, tmp_path):
    insurer = simulate_insurer(4_000, handlers=Handlers(0.06, 2.0), drift=0)
    claims, fraud, picked = insurer.claims[COLUMNS], insurer.fraud, insurer.checked_by != ""
    history = insurer.export("2023-12-31")[[*COLUMNS, "checked_by", "fraud"]]
    first = saved_model(history, tmp_path, id="claim_id", checked_by="checked_by", **SETTINGS)
    store = new_desk(path := tmp_path / "desk.db", first)
    store.random = np.random.default_rng(0)
    load_claims(store, history, "manager", history=True)
    set_capacity(store, WeeklyCapacity(100, 50), "manager")
    year, chosen = claims[insurer.in_year(2024)], {}
    for _, month in year.groupby((year["claim_date"].dt.month - 1) // 2):
        chosen |= work_a_month(store, month, fraud, picked[month.index])

    model = claimsift.train(path, "fraud", **SETTINGS)
    model.save(tmp_path / "next.claimsift")
    by_desk = claims["claim_id"].isin(chosen).to_numpy()
    by_people = picked & ~by_desk & ~insurer.in_year(2025)
    counts = {
        "picked": by_people.sum(),
        "picked_frauds": fraud[by_people].sum(),
        "passed_over_checks": by_desk.sum(),
        "passed_over_frauds": fraud[by_desk].sum(),
        "basis": "measured",
    }
    assert {name: model.summary["checked"][name] for name in counts} == counts
    later = insurer.in_year(2025)
    worklist = model.score(claims[later], reasons="none")
    # The desk chose before the handlers, so its cases include frauds that they would have found.
    assert worklist["fraud_probability"].sum() == pytest.approx(fraud[later].sum(), rel=0.3)
    ranks = worklist["fraud_rank"]
    caught = fraud[later][ranks <= round(model.expected["referred"].value)].sum()
    forecast = model.expected["frauds_at_capacity"]
    assert forecast.holds(caught) and forecast.value == pytest.approx(caught, rel=0.25)
    assert install_model(store, tmp_path / "next.claimsift")
    assert post_claims(store, records(claims[later][:1]), "feed")
