"""The one-class model, and what the report and the terminal show of each kind of model."""

import numpy as np
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.errors import InputError
from claimsift.report.model_details import model_details

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
ONE_CLASS = "profile-one-class"


@pytest.fixture(scope="module")
def periods():
    columns = ["claim_date", "amount", "driver_age", "fault", "cover", "garage", "fraud"]
    parts = make_claims(3000, drift=0, fraud_rate=0.15).split()
    return [own.claims[columns].rename(columns={"fault": "<b>fault"}) for own in parts]


def test_without_labels_there_is_a_ranking_and_no_probability(periods, tmp_path, cli):
    history, later = (own.drop(columns="fraud") for own in periods)
    history.to_csv(tmp_path / "claims.csv", index=False)
    flags = ("--model", ONE_CLASS, "--capacity", "5%", "--out", tmp_path / "model", "--json")
    summary = cli("train", tmp_path / "claims.csv", *flags).json
    assert (summary["expected"], summary["validation"]) == (None, "none")
    assert summary["cutoff_on"] == "score"
    assert summary["referred_share"] == pytest.approx(0.05, abs=0.001)
    assert "The profile" in model_details(summary)

    later.loc[0, "amount"] = 1e7
    worklist = claimsift.load(tmp_path / "model" / "model.claimsift").score(later)
    assert worklist["fraud_probability"].isna().all()
    assert worklist["refer"].mean() == pytest.approx(0.05, abs=0.025)
    assert worklist["refer"][0]
    assert worklist["reason_1"][0].startswith("amount is 10,000,000")


def test_a_target_only_keeps_frauds_out_of_the_profile(periods):
    history, later = periods
    history = history.drop(columns="garage")
    history.loc[history.index[history["fraud"] == "Yes"][3:], "fraud"] = "No"
    told = claimsift.train(history, "fraud", model=ONE_CLASS)
    honest = claimsift.train(
        history[history["fraud"] == "No"].drop(columns="fraud"), model=ONE_CLASS
    )
    assert np.allclose(told.score(later)["fraud_score"], honest.score(later)["fraud_score"])
    assert told.summary["expected"] is None
    assert "labels-not-learned" in [own["code"] for own in told.summary["findings"]]


@pytest.mark.parametrize(
    "settings",
    [{"amount": "amount"}, {"fraud_cost": 900}, {"fraud_rate": "5%"}, {"balance": "smote"}],
)
def test_the_one_class_model_refuses_what_needs_frauds(periods, settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}` cannot"):
        claimsift.train(periods[0], model=ONE_CLASS, **settings)


def test_a_few_claims_make_no_profile(periods):
    with pytest.raises(InputError, match="has 5 claims"):
        claimsift.train(periods[0][:5], model=ONE_CLASS)


def test_a_bad_balance_is_refused_before_the_file_is_read():
    with pytest.raises(InputError, match="no balance"):
        claimsift.train("absent.csv", "fraud", balance="half")


def test_a_weighted_svm_refers_by_its_probability(periods):
    model = claimsift.train(periods[0], "fraud", model="svm-linear", fraud_weight=14, jobs=1)
    worklist = model.score(periods[1])
    assert (worklist["refer"] == (worklist["fraud_probability"] >= model.summary["cutoff"])).all()
    assert worklist["refer"].mean() == pytest.approx(0.1, abs=0.04)
    assert worklist["fraud_probability"].mean() == pytest.approx(0.15, abs=0.04)
    assert "Leave-one-out bound" in model_details(model.summary)


def test_a_trees_rules_reach_the_terminal(periods, tmp_path, cli):
    periods[0].to_csv(tmp_path / "claims.csv", index=False)
    flags = ("--target", "fraud", "--model", "tree", "--balance", "20/80", "--out", tmp_path / "m")
    assert '<b>fault is "' in cli("train", tmp_path / "claims.csv", *flags, "--jobs", 1).out
    page = model_details(claimsift.load(tmp_path / "m" / "model.claimsift").summary)
    assert "&lt;b&gt;fault is" in page


@pytest.mark.parametrize(
    ("name", "heading"),
    [("profile", "% of frauds"), ("pls", "VIP score"), ("stepwise", "order of entry")],
)
def test_details_reach_the_page_as_text(name, heading, periods):
    page = model_details(claimsift.train(periods[0], "fraud", model=name, jobs=1).summary)
    assert heading in page
    assert "&lt;b&gt;fault" in page
    assert "<b>fault" not in page


def test_a_model_with_a_step_and_a_setting_is_saved(periods, tmp_path, cli):
    periods[0].to_csv(tmp_path / "claims.csv", index=False)
    flags = ("--model", "lda", "--step", "PCA=4", "--setting", "shrinkage = 0.2", "--jobs", 1)
    cli("train", tmp_path / "claims.csv", "--target", "fraud", *flags, "--out", tmp_path / "m")
    model = claimsift.load(tmp_path / "m" / "model.claimsift")
    names = {
        each["name"].partition(", weight")[0].strip(")") for each in model.summary["candidates"]
    }
    assert names == {"lda (shrinkage 0.2, pca components 4"}
    assert model.predictor.members[0].steps[0].directions.shape[1] == 4
    reasons = model.score(periods[1]).query("refer")["reason_1"]
    assert reasons.str.len().min() > 0 and not reasons.str.contains("Component").any()


def test_the_segments_are_those_of_the_named_column(periods):
    model = claimsift.train(periods[0], "fraud", model="segmented", setting={"by": "COVER"}, jobs=1)
    assert "A model for each value of cover" in model_details(model.summary)
    with pytest.raises(InputError, match='did you mean "cover"'):
        claimsift.train(periods[0], "fraud", model="segmented", setting="by=covre", jobs=1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"setting": "trees=5"}, "needs the model"),
        ({"model": "forest", "setting": "trees"}, "KEY=VALUE"),
        ({"model": "forest", "setting": "tres=5"}, 'did you mean "trees"'),
        ({"model": "forest", "setting": "replacement=yes"}, "false or true"),
        ({"model": "forest", "setting": {"trees": [5, 9]}}, "whole number"),
        ({"step": "pac=3"}, 'did you mean "pca"'),
        ({"step": {"step": "pca", "components": 0}}, "from 1"),
    ],
)
def test_a_bad_setting_or_step_is_refused_before_the_file_is_read(settings, words):
    with pytest.raises(InputError, match=words):
        claimsift.train("absent.csv", "fraud", **settings)


def test_importance_and_a_stacks_weights_are_shown_and_otherwise_nothing():
    details = {"importance": {"age": 100.0, "make": 3.0}}

    def shown(model, details):
        return model_details({"model": model, "details": details, "findings": []})

    assert "<svg" in shown("boosting", details)
    assert "0.61" in shown("stack", {"stack": {"forest": 0.61}})
    assert shown("average", details) == ""
    assert shown("lda", {}) == ""
