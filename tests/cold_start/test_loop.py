import json

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.training.cold_start.task import OUTCOMES_NEEDED

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
COLUMNS = ["claim_id", "claim_date", "amount", "fault", "cover", "police_report"]
RULE = """
[[rules]]
name = "Large"
action = "refer"
when = [{ column = "amount", min = %f }]
"""


@pytest.fixture(scope="module")
def book():
    claims = make_claims(6_000, seed=0, fraud_rate=0.15).claims
    return claims.sort_values("claim_date", ignore_index=True)[[*COLUMNS, "fraud"]]


def start(claims, **settings):
    return claimsift.train(claims, "fraud", cold_start=True, jobs=1, **settings)


def codes(model):
    return {finding["code"] for finding in model.summary["findings"]}


def filled_in(model, batch, capacity="20%"):
    worklist = model.score(batch[COLUMNS], capacity=capacity)
    return worklist.assign(fraud=batch["fraud"].where(worklist["refer"] | worklist["audit"], ""))


@pytest.fixture(scope="module")
def first_model(book):
    return start(book[COLUMNS][:500])


@pytest.fixture(scope="module")
def worklists(book, first_model):
    first = filled_in(first_model, book[:500])
    return pd.concat([first, filled_in(start(first), book[500:1000])])


@pytest.mark.parametrize("outcomes", [None, "", "No", ["Yes"] * 3 + ["No"] * 497])
def test_a_book_with_no_usable_outcomes_starts_at_random(book, outcomes):
    claims = book[COLUMNS][:500]
    model = start(claims if outcomes is None else claims.assign(fraud=outcomes))
    assert model.summary["cold_start"]["stage"] == "random"
    assert model.summary["expected"] is None
    assert "no-forecast-yet" in codes(model)
    assert ("honest-by-default" in codes(model)) == bool(outcomes)
    assert ("no-outcome-column" in codes(model)) == (outcomes is None)


def test_first_checks_are_random_seeded_and_recorded(book, first_model):
    def drawn(rows, **settings):
        return first_model.score(book[COLUMNS][rows], **settings)["audit"].tolist()

    worklist = first_model.score(book[COLUMNS][:500])
    assert (worklist["refer"].sum(), worklist["audit"].sum()) == (0, 50)
    assert (worklist["check_probability"] == 0.1).all()
    assert worklist["fraud_probability"].isna().all()
    assert drawn(slice(500)) == worklist["audit"].tolist()
    assert drawn(slice(500)) != drawn(slice(500), seed=1)
    assert drawn(slice(500)) != drawn(slice(500, 1000))
    assert sum(drawn(slice(500), capacity=20, audit=5)) == 25


@pytest.mark.parametrize(("by_rule", "referred"), [(10, 10), (200, 48)])
def test_rules_choose_first_but_leave_some_checks_random(
    book, first_model, tmp_path, by_rule, referred
):
    claims, rules = book[COLUMNS][:500], tmp_path / "rules.toml"
    limit = claims["amount"].nlargest(by_rule + 1).iloc[-2:].mean()
    rules.write_text(RULE % limit)
    worklist = first_model.score(claims, capacity=50, rules=rules)
    assert (worklist["refer"].sum(), worklist["audit"].sum()) == (referred, 50 - referred)
    assert (worklist["amount"][worklist["refer"]] > limit).all()


def test_every_form_of_the_checks_gives_the_same_model(book, worklists):
    checked, plain = worklists["fraud"] != "", worklists[[*COLUMNS, "fraud"]]
    default_no = plain.replace({"fraud": {"": "No"}})
    chosen_by = np.select([worklists["audit"], worklists["refer"]], ["audit", "model"], "")
    models = [
        start(worklists),
        start(worklists.replace({"fraud": {"": "No"}})),
        start(plain),
        start(default_no.assign(seen=np.where(checked, "Yes", "No")), investigated="seen"),
        start(default_no.assign(by=chosen_by), checked_by="by"),
    ]
    later = book[1000:]
    scores = [model.score(later[COLUMNS], reasons="none")["fraud_score"] for model in models]
    for model, score in zip(models, scores, strict=True):
        progress = model.summary["cold_start"]
        assert (progress["stage"], progress["checked"]) == ("learning", 200)
        np.testing.assert_allclose(score, scores[0], atol=1e-4)
    fraud = later["fraud"] == "Yes"
    assert fraud[scores[0].nlargest(500).index].mean() > 1.3 * fraud.mean()


def test_a_learning_model_keeps_some_checks_random_unless_an_audit_is_set(book, worklists):
    model, batch = start(worklists), book[COLUMNS][1000:1500]
    worklist = model.score(batch, capacity=50)
    assert (worklist["refer"].sum(), worklist["audit"].sum()) == (48, 2)
    assert worklist["check_probability"].min() == pytest.approx(2 / 452)
    worklist = model.score(batch, capacity=50, audit=20)
    assert (worklist["refer"].sum(), worklist["audit"].sum()) == (50, 20)


def test_enough_outcomes_give_the_ordinary_model_without_losing_catch(book, worklists):
    early, later = start(worklists), book[4000:]
    model = start(pd.concat([worklists, filled_in(early, book[1000:4000], "40%")]))
    progress = model.summary["cold_start"]
    assert progress["stage"] == "ordinary"
    assert progress["frauds"] >= OUTCOMES_NEEDED
    assert model.expected["frauds_at_capacity"].value > 0
    assert "no-forecast-yet" not in codes(model)
    before, after = filled_in(early, later), filled_in(model, later)
    assert after["audit"].sum() == 40
    assert after["fraud_probability"].notna().all()
    assert (after["fraud"] == "Yes").sum() >= 0.9 * (before["fraud"] == "Yes").sum()


def test_shuffled_outcomes_get_no_forecast(book):
    claims = book[:1500].assign(fraud=np.random.default_rng(0).permutation(book["fraud"][:1500]))
    model = start(claims, model="logistic")
    assert model.summary["cold_start"]["frauds"] >= OUTCOMES_NEEDED
    assert model.summary["expected"] is None


def test_unclear_words_need_positive(book):
    claims = book[COLUMNS][:100].assign(fraud=["Proven"] * 3 + ["Cleared"] * 2 + [""] * 95)
    with pytest.raises(claimsift.InputError, match="does not show which is fraud"):
        start(claims)
    assert start(claims, positive="Proven").summary["cold_start"]["frauds"] == 3
    assert start(claims[3:], positive="Proven").summary["cold_start"]["frauds"] == 0


@pytest.mark.parametrize("frauds", [0, 3])
def test_the_refusal_of_too_few_frauds_points_to_a_cold_start(book, frauds):
    claims = book[:100].assign(fraud=["Yes"] * frauds + ["No"] * (100 - frauds))
    with pytest.raises(claimsift.InputError) as refusal:
        claimsift.train(claims, "fraud")
    assert "cold_start" in refusal.value.hint


def test_the_commands_run_the_loop_and_say_that_there_is_no_forecast(book, cli, tmp_path):
    book[COLUMNS][:500].to_csv(source := tmp_path / "claims.csv", index=False)
    model, worklist = tmp_path / "model.claimsift", tmp_path / "worklist.csv"
    for stage, rows in (("random", slice(500, 1000)), ("learning", slice(1000, 1500))):
        trained = cli("train", source, "--cold-start", "--out", tmp_path)
        assert "There is no forecast yet" in trained.out
        assert "<h1>There is no forecast yet" in (tmp_path / "report.html").read_text()
        assert json.loads((tmp_path / "summary.json").read_text())["cold_start"]["stage"] == stage
        book[COLUMNS][rows].to_csv(batch := tmp_path / "batch.csv", index=False)
        scored = cli("score", model, batch, "--capacity", "20%", "--out", worklist)
        assert "no forecast yet" in scored.out
        claims = pd.read_csv(worklist)
        claims["fraud"] = np.where(claims["refer"] | claims["audit"], book["fraud"][rows], "")
        claims.to_csv(source, index=False)
        monitored = cli("monitor", model, source, "--out", tmp_path / "monitor")
        assert monitored.status == 0, monitored.err
        assert "no forecast yet" in " ".join(monitored.out.split())
