"""The Team page and `monitor` judge each of the desk's models on the same claims."""

import pytest

from claimsift.desk import cases, performance
from claimsift.desk.capacity import set_capacity
from claimsift.desk.intake import load_claims
from claimsift.desk.performance import performances
from claimsift.desk.values import WeeklyCapacity

from .sample import install_model, open_cases

OUTCOMES = ["fraud", "closed"]


def close_cases(store, year, count):
    """Close the best open cases with their true outcomes."""
    is_fraud = year.set_index("claim_id")["fraud"] == "Yes"
    for claim in [claim for claim in open_cases(store) if claim.id in is_fraud][:count]:
        outcome = "fraud" if is_fraud[claim.id] else "honest"
        cases.set_outcome(store, claim.id, "investigator", outcome, "", None, None)


def figures(result):
    """All of a result but the notes on how its claims were read."""
    shown = ("rows", "claims", "verdict", "expected", "delivered", "periods", "drift", "fairness")
    return {name: result[name] for name in shown}


def test_the_team_page_and_monitor_agree_on_every_model(
    cli, location, linked_desk, linked_model, plain_model, book
):
    store, (history, year) = linked_desk, book
    load_claims(store, history[-300:], "manager", history=True)
    # These are from after the training, but the desk could refer none of them.
    load_claims(store, year[:100], "manager", history=True)
    load_claims(store, year[100:150], "feed")
    set_capacity(store, WeeklyCapacity(40, 10), "manager")
    load_claims(store, year[150:400].drop(columns=OUTCOMES), "feed")
    close_cases(store, year, 30)
    [before] = performances(store).items
    monitored = cli("monitor", linked_model, location, "--json").json
    assert figures(monitored) == figures(before.result) and monitored["rows"] == 250
    assert monitored["findings"][-1]["evidence"] == {"claims": 450}

    install_model(store, plain_model)
    current, earlier = performances(store).items
    assert current.result is None and (earlier.sha256, earlier.is_current) == (before.sha256, False)
    assert figures(earlier.result) == figures(before.result)

    set_capacity(store, WeeklyCapacity(70, 15), "manager")
    load_claims(store, year[400:600].drop(columns=OUTCOMES), "feed")
    close_cases(store, year, 35)
    shown = performances(store).items
    assert [model.result["rows"] for model in shown] == [200, 250]
    assert shown[1].result["delivered"]["checked"] > before.result["delivered"]["checked"]
    for path, model in zip((plain_model, linked_model), shown, strict=True):
        assert figures(cli("monitor", path, location, "--json").json) == figures(model.result)


def test_a_model_that_comes_back_keeps_its_claims(linked_desk, linked_model, plain_model, book):
    for turn, model in enumerate((linked_model, plain_model, linked_model)):
        install_model(linked_desk, model)
        load_claims(linked_desk, book[1][30 * turn :][:30].drop(columns=OUTCOMES), "feed")
    assert [model.result["rows"] for model in performances(linked_desk).items] == [60, 30]
    assert performances(linked_desk, 1).more and not performances(linked_desk, 2).more


def test_an_earlier_model_is_judged_again_only_if_its_claims_change(
    sqlite_desk, linked_model, book, monkeypatch
):
    store, claims = sqlite_desk, book[1].drop(columns=OUTCOMES)
    load_claims(store, claims[:60], "feed")
    install_model(store, linked_model)
    earlier = performances(store).items[1]
    load_claims(store, claims[60:90], "feed")
    assert performances(store).items[1] is earlier
    cases.set_outcome(store, claims["claim_id"].iloc[0], "investigator", "fraud", "", None, None)
    assert performances(store).items[1].result["delivered"]["frauds_found"] == 1
    monkeypatch.setattr(performance, "monitor_claims", pytest.fail)
    performances(store)


def test_a_model_without_a_period_is_monitored_on_the_claims_after_its_training(
    cli, new_desk, linked_model, plain_model, book, tmp_path
):
    store = new_desk(tmp_path / "desk.db", linked_model)
    load_claims(store, book[0][:50], "manager", history=True)
    load_claims(store, book[1][20:120].drop(columns=OUTCOMES), "feed")
    assert cli("monitor", plain_model, tmp_path / "desk.db", "--json").json["rows"] == 100
