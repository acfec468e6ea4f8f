"""Rules in `train` and `monitor`, from files to reports."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.files import json_text
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions
from claimsift.report.monitoring import monitoring_report
from claimsift.scoring.model_file.storage import model_files

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
ODD = 'Fax "<b>\\'
RULES = """
[[rules]]
name = "<i>Tipped</i> off"
action = "refer"
when = [{ column = "tip", list = "tips.csv" }]

[[rules]]
name = "Hunch"
action = "refer"
when = [{ column = "hunch", min = 0.96 }]
"""


def planted(rows, seed):
    """A tip that the model is not given, an idle hunch, and patterns that no rule has."""
    claims, random = make_claims(rows, seed, drift=0).claims, np.random.default_rng(seed)
    claims = claims.drop(columns=["make", "garage", "vehicle_age", "handler"])
    tipped, odd = random.random((2, rows)) < [[0.015], [0.04]]
    claims["tip"], claims["hunch"] = np.where(tipped, "SECRET-7", ""), random.random(rows)
    claims.loc[odd, "channel"] = ODD
    claims["club"] = random.choice(["a", "b"], rows, p=[0.95, 0.05])
    new = (claims["claim_date"] - claims["policy_start"]).dt.days <= 60
    fraud = tipped | (odd | new | (claims["club"] == "b")) & (random.random(rows) < 0.5)
    return claims.assign(fraud=claims["fraud"].mask(fraud, "Yes"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    (folder / "rules.toml").write_text(RULES)
    (folder / "tips.csv").write_text("tip\nsecret 7\n")
    return folder


def train(folder, **settings):
    settings |= {"drop": ["tip", "hunch"], "protected": "club", "model": "logistic", "jobs": 1}
    return claimsift.train(planted(9_000, 1), "fraud", **settings)


@pytest.fixture(scope="module")
def model(folder):
    return train(folder, rules=folder / "rules.toml", out=folder)


@pytest.fixture(scope="module")
def later():
    claims = planted(24_000, 2)
    return claims[claims["claim_date"] >= "2025"].reset_index(drop=True)


@pytest.fixture(scope="module")
def watch(model, folder):
    def run(claims, **request):
        request = MonitorOptions(**{"rules": folder / "rules.toml"} | request)
        return json.loads(json_text(monitor_claims(model, claims, request)))

    return run


def caught(review, way):
    return review["comparison"]["ways"][way]["frauds_caught"]


def test_training_judges_the_rules_and_fits_the_same_model(model, folder):
    review, page = model.summary["rules"], (folder / "report.html").read_text("utf-8")
    assert [record["verdict"] for record in review["records"]] == ["pays", "does-not-pay"]
    unpaid = [f for f in model.summary["findings"] if f["code"] == "rule-does-not-pay"]
    assert [finding["evidence"]["rule"] for finding in unpaid] == ["Hunch"]
    assert review["claims"] == sum(period["claims"] for period in model.summary["backtest"])
    assert review["comparison"]["model_over_rules"]["low"] > 0
    assert "&lt;i&gt;Tipped" in page
    assert "<i>Tipped" not in page
    assert "secret" not in (page + json.dumps(model.summary)).lower()
    bare = [each.model_copy(update={"summary": {}}) for each in (model, train(folder))]
    assert model_files(bare[0]) == model_files(bare[1])


def test_monitor_counts_what_scoring_would_catch(watch, model, later, folder):
    review, fraud = watch(later)["rules"], later["fraud"] == "Yes"
    capacity = round(review["comparison"]["referred"])
    for way, rules in (("model", None), ("both", folder / "rules.toml")):
        refer = model.score(later, capacity=capacity, rules=rules, reasons="none")["refer"]
        assert caught(review, way)["value"] == pytest.approx(fraud[refer].sum(), abs=1)
        if rules is None:
            only = fraud & (later["tip"] != "") & (later["hunch"] < 0.96) & ~refer
    assert review["records"][0]["frauds_only"]["value"] == pytest.approx(only.sum(), abs=1)


def test_suggestions_paste_and_fire_as_stated(watch, model, later, folder, tmp_path):
    result = watch(later)
    suggestions = result["rules"]["suggestions"]
    pasted = re.findall(r'(?s)<pre class="paste">(.*?)</pre>', monitoring_report(result))
    (tmp_path / "tips.csv").write_text("tip\nsecret 7\n")
    (tmp_path / "more.toml").write_text("\n".join([RULES, *map(html.unescape, pasted)]))
    judges = later[later["claim_date"] > later["claim_date"].median()]
    assert (suggestions["claims"], suggestions["searched"]) == (
        len(judges),
        len(later) - len(judges),
    )
    names = model.score(judges, rules=tmp_path / "more.toml")["rules"].str.split("; ")
    for rule in suggestions["rules"]:
        fires = names.map(lambda fired, name=rule["name"]: name in fired)
        assert rule["fired"] == fires.sum()
        assert rule["hit_rate"]["value"] == pytest.approx((judges["fraud"][fires] == "Yes").mean())
    assert any(ODD in rule["name"] for rule in suggestions["rules"])
    assert any("[[derived]]" in rule["toml"] for rule in suggestions["rules"])
    again = watch(later, rules=tmp_path / "more.toml")["rules"]["suggestions"]["rules"]
    assert not {rule["name"] for rule in again} & {rule["name"] for rule in suggestions["rules"]}


def test_no_suggestion_rests_on_a_protected_column(watch, model, later):
    found = model.summary["rules"]["suggestions"]["rules"]
    assert found
    assert not any("club" in rule["toml"] for rule in found)
    women = (later["sex"] == "Female") & (later["region"] == "North")
    skewed = later.assign(fraud=later["fraud"].mask(women, "Yes"))
    found = watch(skewed, protected=["channel", "policy_start"])["rules"]["suggestions"]["rules"]
    assert found
    assert not any(re.search("sex|channel|policy_start", rule["toml"]) for rule in found)


def test_shuffled_outcomes_suggest_nothing(watch, later):
    for seed in range(6):
        shuffled = later.assign(fraud=np.random.default_rng(seed).permutation(later["fraud"]))
        review = watch(shuffled)["rules"]
        assert review["suggestions"]["rules"] == []
        assert "pays" not in [record["verdict"] for record in review["records"]]


def test_a_pattern_that_has_ended_is_not_suggested(watch, later):
    ended = (later["claim_date"] > "2025-06-15") & (later["channel"] == ODD)
    found = watch(later.assign(fraud=later["fraud"].mask(ended, "No")))["rules"]["suggestions"]
    assert not any(ODD in rule["name"] for rule in found["rules"])


def test_audit_weights_stand_for_the_unchecked_claims(watch, model, later, folder):
    request = {"capacity": "10%", "audit": "15%", "rules": folder / "rules.toml", "reasons": "none"}
    full, held = watch(model.score(later, **request))["rules"], 0
    for seed in range(10):
        worklist = model.score(later, **request, seed=seed)
        checked = worklist["refer"] | worklist["audit"]
        audited = watch(worklist.assign(fraud=worklist["fraud"].where(checked)))["rules"]
        assert caught(audited, "both")["value"] == pytest.approx(caught(full, "both")["value"])
        wide, narrow = caught(audited, "model"), caught(full, "model")
        assert wide["high"] - wide["low"] > 1.2 * (narrow["high"] - narrow["low"])
        held += wide["low"] < narrow["value"] < wide["high"]
    # A 90% range misses one audit in ten, and four or more with a chance of about 1%.
    assert held >= 7

    result = watch(worklist.assign(fraud=worklist["fraud"].where(worklist["refer"])))
    assert (result["rules"]["comparison"], result["rules"]["suggestions"]) == (None, None)
    assert "cannot be compared" in monitoring_report(result)


def test_frauds_still_to_be_confirmed_are_allowed_for(watch, later):
    random, fraud = np.random.default_rng(0), later["fraud"] == "Yes"
    wait = np.where(fraud, random.uniform(30, 200, len(later)), 10).round()
    closed = later["claim_date"] + pd.to_timedelta(wait, "D")
    known = closed <= "2025-12-31"
    young = later.assign(closed=closed.where(known), fraud=later["fraud"].where(known, "No"))
    records = watch(young, outcome_date="closed", as_of="2025-12-31")["rules"]["records"]
    for record, fires in zip(records, (later["tip"] != "", later["hunch"] >= 0.96), strict=True):
        confirmed, in_the_end = (fraud & fires & known).sum(), (fraud & fires).sum()
        assert abs(record["frauds"]["value"] - in_the_end) < (in_the_end - confirmed) / 2


def test_bad_rules_do_not_condemn_the_model(watch, later, rules_file):
    result = watch(later, rules=rules_file(("Broad", "refer", '{ column = "hunch", min = 0.6 }')))
    assert result["verdict"]["retrain"] is not True
    assert result["rules"]["comparison"]["both_over_model"]["high"] < 0


def test_claims_without_outcomes_still_show_how_often_rules_fire(
    cli, later, folder, model, tmp_path
):
    later.drop(columns="fraud").to_csv(tmp_path / "new.csv", index=False)
    given = folder / "model.claimsift", tmp_path / "new.csv", "--rules", folder / "rules.toml"
    assert "no rule can be judged" in cli("monitor", *given, "--out", tmp_path).out
    records = json.loads((tmp_path / "monitor.json").read_text())["rules"]["records"]
    assert (records[1]["fired"], records[1]["right"]) == ((later["hunch"] >= 0.96).sum(), None)


def test_train_takes_rules_from_its_config_and_honours_filters(tmp_path, rules_file):
    rules_file(
        ("North", "flag", '{ column = "region", include = "North" }, { column = "gap", min = 0 }')
    )
    (tmp_path / "train.toml").write_text(
        'rules = "rules.toml"\ndrop = ["gap"]\n[[filters]]\ncolumn = "region"\ninclude = "North"\n'
        '[[derived]]\nname = "gap"\nop = "difference"\nleft = "witnesses"\nright = "witnesses"'
    )
    settings = {"config": tmp_path / "train.toml", "model": "logistic", "jobs": 1}
    claims = planted(9_000, 1)[["claim_date", "region", "witnesses", "fault", "fraud"]]
    summary = claimsift.train(claims, "fraud", **settings).summary
    assert summary["rules"]["records"][0]["share"] == pytest.approx(1)
    assert "rule-column-unseen" in [finding["code"] for finding in summary["findings"]]


def test_train_refuses_a_wrong_rule_before_it_fits(monkeypatch, rules_file):
    monkeypatch.setattr("claimsift.training.fraud.train.run_procedure", None)
    rules = rules_file(("Typo", "refer", '{ column = "amuont", min = 1 }'))
    with pytest.raises(claimsift.InputError, match=r'(?s)"Typo".*did you mean "amount"'):
        claimsift.train(planted(2_000, 1), "fraud", rules=rules)


def test_a_rule_on_a_column_that_gives_the_outcome_away_is_noticed(cli, trained, rules_file):
    rules = rules_file(("Late", "refer", '{ column = "case_status", exclude = [""] }'))
    result = cli(
        "monitor", trained / "model.claimsift", trained / "new.csv", "--rules", rules, "--json"
    ).json
    assert ("rule-on-hindsight", "case_status") in [
        (f["code"], f["column"]) for f in result["findings"]
    ]


ODD_BATCHES = {
    "one claim": lambda claims: claims[:1],
    "three claims": lambda claims: claims[:3],
    "one day": lambda claims: claims[:400].assign(claim_date=claims["claim_date"][0]),
    "no dates": lambda claims: claims[:400].assign(claim_date=None),
    "no fraud": lambda claims: claims[:400].assign(fraud="No"),
    "one outcome": lambda claims: claims[:400].assign(fraud=claims["fraud"][:1]),
    "one rule refers all": lambda claims: claims[:400].assign(hunch=1),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("batch", ODD_BATCHES)
def test_an_odd_batch_gets_a_review_without_false_confidence(watch, later, batch):
    claims = ODD_BATCHES[batch](later)
    result = watch(claims)
    assert result["rules"]["records"][1]["fired"] == (claims["hunch"] >= 0.96).sum()
    assert result["rules"]["records"][1]["verdict"] != "pays"
    assert "Each rule" in monitoring_report(result)


def test_a_claim_on_several_rows_counts_once(later, folder):
    few = planted(2_000, 1)[["claim_id", "claim_date", "fault", "cover", "fraud"]]
    model = claimsift.train(few, "fraud", id="claim_id", model="logistic", jobs=1)
    once = later[:2_000]
    twice = pd.concat([once.assign(hunch=0.0), once], ignore_index=True)
    request = MonitorOptions(rules=folder / "rules.toml")
    records = [monitor_claims(model, claims, request)["rules"].records for claims in (once, twice)]
    assert records[0] == records[1]


def test_a_worklist_of_referrals_alone_judges_only_what_was_checked(watch, model, later, folder):
    worklist = model.score(later, capacity="10%", rules=folder / "rules.toml")
    review = watch(worklist[worklist["refer"]])["rules"]
    assert review["comparison"] is None
    assert review["records"][0]["right"]["value"] == pytest.approx(1)
    assert [record["verdict"] for record in review["records"]] == ["undecided", "undecided"]
