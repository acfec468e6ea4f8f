from collections import Counter
from datetime import timedelta

import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.desk import cases
from claimsift.desk.capacity import set_capacity
from claimsift.desk.intake import load_claims
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.scoring.rules.rule_file import load_rules
from tests.desk.sample import FEW_COLUMNS, install_model, open_at_monday, open_cases, performance

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


@pytest.fixture(scope="module")
def book():
    return make_claims(1_200, seed=0, fraud_rate=0.15).claims[FEW_COLUMNS]


def install_cold(store, source, path, rules=None):
    model = claimsift.train(source, cold_start=True, id="claim_id", jobs=1)
    model.save(path)
    install_model(store, path, rules)
    return model.summary["cold_start"]


def reasons(store):
    return Counter(claim.case.reason for claim in open_cases(store))


@pytest.mark.parametrize("is_set_first", [True, False])
def test_the_desk_starts_with_rules_and_random_checks_and_learns(book, tmp_path, is_set_first):
    claims, rules = book.drop(columns="fraud"), tmp_path / "rules.toml"
    limit = claims["amount"][:600].nlargest(6).iloc[-2:].mean()
    condition = f'{{ column = "amount", min = {limit} }}'
    rules.write_text(f'[[rules]]\nname = "Large"\naction = "refer"\nwhen = [{condition}]\n')
    with open_at_monday(tmp_path / "desk.db") as store:
        install_cold(store, claims, tmp_path / "first.claimsift", load_rules(rules))
        if is_set_first:
            set_capacity(store, WeeklyCapacity(50), "manager")
        load_claims(store, claims[:600], "manager")
        set_capacity(store, WeeklyCapacity(50), "manager")
        assert reasons(store) == {"rule": 5, "audit": 45}

        frauds = set(book["claim_id"][book["fraud"] == "Yes"].astype(str))
        checked = {claim.id for claim in open_cases(store)}
        for claim_id in checked:
            outcome = "fraud" if claim_id in frauds else "honest"
            cases.close(store, claim_id, "investigator", outcome, None)
        assert performance(store) is not None
        progress = install_cold(store, store.address, tmp_path / "second.claimsift")
        assert (progress["stage"], progress["checked"]) == ("learning", 50)
        assert progress["frauds"] == len(checked & frauds)

        next_monday = store.now() + timedelta(7)
        store.now = lambda: next_monday
        load_claims(store, claims[600:], "manager")
        # The desk keeps part of an audit's place for the claims that it still expects this week.
        assert reasons(store) in ({"score": 48, "audit": 1}, {"score": 48, "audit": 2})
        assert verify(store).differences == []


def test_without_a_capacity_each_claim_has_the_models_chance(book, tmp_path):
    claims = book.drop(columns="fraud")
    with open_at_monday(tmp_path / "desk.db") as store:
        install_cold(store, claims, tmp_path / "model.claimsift")
        load_claims(store, claims, "manager")
        stored = claimsift.read(store.address)
        assert set(stored["check_probability"]) == {0.1}
        assert reasons(store).keys() == {"audit"}
        # The mean is 120, and this allows five standard deviations.
        assert 68 < reasons(store)["audit"] < 172
