from datetime import timedelta

import numpy as np
import pytest

from claimsift.dataset.outcomes.audit_weights import audit_weights
from claimsift.dataset.outcomes.check_plan import read_check_plan
from claimsift.desk import cases
from claimsift.desk.backup import back_up
from claimsift.desk.capacity import set_capacity
from claimsift.desk.figures import workload
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.storage.store import open_store
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table
from claimsift.scoring.rules.rule_file import load_rules

from .sample import install_model, open_cases, records


def best(answers, count):
    return {a["id"] for a in sorted(answers, key=lambda a: -a["fraud_score"])[:count]}


def opened_for(store, *reasons):
    return {claim.id for claim in open_cases(store) if claim.case.reason in reasons}


def test_a_weeks_file_fills_the_capacity_with_the_audit_inside(desk, new_claims):
    set_capacity(desk, WeeklyCapacity(30, 10), "manager")
    answers = post_claims(desk, records(new_claims[:220]), "feed")
    assert (
        opened_for(desk, "score") == best(answers, 20) == {a["id"] for a in answers if a["refer"]}
    )
    audits = open_cases(desk)[:10]
    assert [claim.id for claim in audits] == sorted(opened_for(desk, "audit"))
    plan = read_check_plan(read_table(desk.address))
    assert plan.probability.tolist() == np.where(plan.refer == 1, 1, 10 / 200).tolist()


def test_a_full_week_keeps_its_best_claims_and_any_that_were_touched(desk, new_claims):
    set_capacity(desk, WeeklyCapacity(6), "manager")
    answers = post_claims(desk, records(new_claims[:10]), "feed")
    weakest = cases.take(desk, open_cases(desk)[-1].id, "investigator").id
    first = opened_for(desk, "score")
    for start in range(10, 130, 30):
        answers += post_claims(desk, records(new_claims[start : start + 30]), "feed")
        assert len(open_cases(desk)) == 6
    assert opened_for(desk, "score") == best(answers, 5) | {weakest}
    view = claim_view(desk, min(first - opened_for(desk, "score")))
    assert (view.claim.status, view.events[-1].action) == ("not-referred", "withdrawn")

    cases.set_outcome(desk, open_cases(desk)[0].id, "feed", "honest")
    set_capacity(desk, WeeklyCapacity(3), "manager")
    assert len(open_cases(desk)) == 2
    set_capacity(desk, WeeklyCapacity(25, 5), "manager")
    load = workload(desk)
    assert (load.open, load.referred_this_week, load.audited_this_week) == (24, 20, 5)
    assert not np.isnan(read_check_plan(read_table(desk.address)).probability).any()


def test_rules_go_first_within_the_capacity(sqlite_desk, plain_model, new_claims, tmp_path):
    rule = '[[rules]]\nname = "{0}"\naction = "{0}"\nwhen = [{{ column = "amount", {1} }}]\n'
    (tmp_path / "r.toml").write_text(
        rule.format("refer", "max = 800") + rule.format("clear", "min = 2000")
    )
    install_model(sqlite_desk, plain_model, load_rules(tmp_path / "r.toml"))
    set_capacity(sqlite_desk, WeeklyCapacity(20), "manager")
    load_claims(sqlite_desk, new_claims[:200], "manager")
    small, queue = int((new_claims["amount"][:200] <= 800).sum()), open_cases(sqlite_desk)
    assert 0 < small < 20
    assert [claim.case.reason for claim in queue] == ["rule"] * small + ["score"] * (20 - small)
    assert all(claim.answer["rules"] != ["clear"] for claim in queue)


def test_daily_claims_spread_the_audit_and_its_weights_add_up(sqlite_desk, new_claims):
    store, monday = sqlite_desk, sqlite_desk.now()
    store.random = np.random.default_rng(0)
    set_capacity(store, WeeklyCapacity(40, 20), "manager")
    for day in range(28):
        store.now = lambda day=day: monday + timedelta(day)
        load_claims(store, new_claims[35 * day : 35 * (day + 1)], "feed")
        load = workload(store)
        assert load.referred_this_week <= 20 and load.audited_this_week <= 20
        assert day % 7 < 6 or load.referred_this_week + load.audited_this_week >= 35
    plan = read_check_plan(read_table(store.address))
    steady = plan.probability[35 * 7 :][plan.refer[35 * 7 :] == 0]
    assert np.quantile(steady, [0.1, 0.9]) == pytest.approx(20 / 225, rel=0.5)
    assert (1 / steady[plan.audit[35 * 7 :][plan.refer[35 * 7 :] == 0]]).sum() == pytest.approx(
        len(steady), rel=0.1
    )
    outcome = np.where((plan.refer == 1) | plan.audit, 0, np.nan)
    weights = audit_weights(plan, outcome, None, np.ones(len(outcome), bool))
    assert weights.representative
    assert weights.weight.sum() == pytest.approx(35 * 28, rel=0.02)


@pytest.mark.parametrize(
    "capacity",
    [WeeklyCapacity(0), WeeklyCapacity(10**9), WeeklyCapacity(5, 5), WeeklyCapacity(5, -1)],
)
def test_a_capacity_must_leave_room_for_referrals(capacity, sqlite_desk):
    with pytest.raises(InputError, match="capacity"):
        set_capacity(sqlite_desk, capacity, "manager")


def test_a_change_of_capacity_or_audit_takes_effect_at_once(sqlite_desk, new_claims):
    store = sqlite_desk
    answers = post_claims(store, records(new_claims[:200]), "feed")
    by_cutoff, audits = opened_for(store, "score"), set()
    for cases_a_week, audit in [(12, 2), (12, 8), (40, 8), (40, 3), (5, 0), (30, 10)]:
        set_capacity(store, WeeklyCapacity(cases_a_week, audit), "manager")
        assert opened_for(store, "score") == best(answers, cases_a_week - audit)
        audits = opened_for(store, "audit")
        assert len(audits) == audit
        plan = read_check_plan(read_table(store.address))
        chance = audit / (200 - cases_a_week + audit) if audit else np.nan
        np.testing.assert_allclose(plan.probability[plan.refer == 0], chance)
    set_capacity(store, None, "manager")
    assert {claim.id for claim in open_cases(store)} == by_cutoff
    withdrawn = claim_view(store, min(audits - by_cutoff)).claim
    assert (withdrawn.status, withdrawn.answer["refer"]) == ("not-referred", False)
    assert verify(store).differences == []


def test_recorded_chances_stay_true_through_changes(new_desk, plain_model, new_claims, tmp_path):
    """Over many draws, weighting each day's audits by their chances gives that day's claims."""
    runs, store = 30, new_desk(tmp_path / "start.db", plain_model)
    monday, errors = store.now(), []
    for day in range(2):
        store.now = lambda day=day: monday + timedelta(day)
        load_claims(store, new_claims[40 * day : 40 * (day + 1)], "feed")
    for seed in range(runs):
        back_up(store, tmp_path / f"{seed}.db", "manager")
        with open_store(tmp_path / f"{seed}.db", now=store.now) as copy:
            copy.random = np.random.default_rng(seed)
            set_capacity(copy, WeeklyCapacity(20, 12), "manager")
            for _ in range(4):
                cases.take_best(copy, "investigator")
            for capacity in (WeeklyCapacity(10, 6), WeeklyCapacity(30, 16)):
                set_capacity(copy, capacity, "manager")
            plan = read_check_plan(read_table(copy.address))
        weights = np.where(plan.audit, 1 / plan.probability, 0) - (plan.refer == 0)
        errors.append([weights[:40].sum(), weights[40:].sum(), weights[::2].sum()])
        assert plan.audit.sum() == 16 and plan.probability[plan.refer == 0].sum() == pytest.approx(
            16
        )
    standard_error = np.std(errors, axis=0) / np.sqrt(runs)
    assert (np.abs(np.mean(errors, axis=0)) < 3 * standard_error).all()
    assert (standard_error < 2).all()
