import json
import subprocess
import sys

import pytest

import claimsift


@pytest.fixture
def run(cli, folder, tmp_path):
    def monitor(claims, *flags):
        claims.to_csv(tmp_path / "batch.csv", index=False)
        return cli("monitor", folder / "model.claimsift", tmp_path / "batch.csv", *flags)

    return monitor


def test_delivered_stands_beside_the_restated_forecast(run, model, worklist, later):
    result = run(worklist[later.columns], "--json", "--fail-on", "warning")
    expected, delivered = result.json["expected"], result.json["delivered"]
    assert result.status == 0
    assert expected.keys() == model.summary["expected"].keys() <= delivered.keys()
    assert expected["frauds_caught"] == vars(model.forecast.over(len(worklist))["frauds_caught"])
    caught = (worklist["refer"] & (worklist["fraud"] == "Yes")).sum()
    assert delivered["frauds_caught"] == {"value": caught, "low": caught, "high": caught}
    assert delivered["saving"]["value"] == 3_000 * caught - 100 * worklist["refer"].sum()
    periods = result.json["periods"]
    assert sum(period["delivered"]["frauds_caught"]["value"] for period in periods) == caught
    assert result.json["verdict"]["retrain"] is False


def test_a_model_that_no_longer_finds_fraud_is_to_be_retrained(run, later, tmp_path):
    claims = later.sample(4_000, random_state=0)
    claims["fraud"] = claims["fraud"].sample(frac=1, random_state=1).to_numpy()
    result = run(claims, "--fail-on", "error", "--out", tmp_path / "out")
    assert result.status == 3
    assert "Retrain:" in result.out
    assert json.loads((tmp_path / "out/monitor.json").read_text())["verdict"]["retrain"] is True


def test_fail_on_follows_severity_and_text_stays_text(run, later, tmp_path):
    claims = later.sample(600, random_state=0).drop(columns="fraud")
    claims.iloc[:120, claims.columns.get_loc("make")] = "<b>x</b>"
    assert run(claims, "--fail-on", "error", "--json").json["delivered"] is None
    assert run(claims, "--fail-on", "error").status == 0
    assert run(claims, "--fail-on", "warning", "--out", tmp_path / "out").status == 3
    page = (tmp_path / "out/monitor.html").read_text()
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page


@pytest.mark.parametrize(
    "flags", [("--fail-on", "info"), ("--target", "outcome"), ("--protected", "creed")]
)
def test_bad_flags_are_refused(run, later, flags):
    result = run(later[:50], *flags)
    assert result.status == 2
    assert flags[1] in result.err


def test_training_claims_get_no_clean_bill(watch, history):
    result = watch(history)
    assert "overlaps-training" in result["codes"]
    assert result["verdict"]["retrain"] is None


def test_a_worklist_at_another_capacity_is_judged_at_that_capacity(watch, model, later):
    claims = model.score(later.sample(5_000, random_state=3), reasons="none", capacity="50%")
    result = watch(claims.assign(fraud=claims["fraud"].where(claims["refer"])))
    assert result["delivered"]["referred"]["value"] == 2_500
    assert "other-referrals" in result["codes"]
    assert (result["verdict"]["retrain"], result["raised"]) == (False, set())


def test_another_models_worklist_is_noticed(watch, worklist):
    assert (
        "other-model" in watch(worklist.assign(fraud_score=worklist["fraud_score"] * 0.8))["codes"]
    )
    few_scores = (worklist["fraud_score"] * 0.8).where(worklist.index % 10 == 0)
    assert "other-model" in watch(worklist.assign(fraud_score=few_scores))["codes"]
    assert "other-model" not in watch(worklist.round({"fraud_score": 1}))["codes"]


def test_blanks_beside_frauds_are_not_honest(watch, later):
    claims = later[:2_000]
    result = watch(claims.assign(fraud=claims["fraud"].where(claims["fraud"] == "Yes")))
    assert result["delivered"] is None
    assert ("only-frauds-marked", "fraud") in result["raised"]


@pytest.mark.parametrize("rows", [1, 2, 40])
def test_a_tiny_batch_gets_a_report_and_no_verdict(run, later, tmp_path, rows):
    result = run(later.sample(rows, random_state=0), "--json", "--out", tmp_path / "out")
    assert result.json["verdict"]["retrain"] is None


def test_no_training_library_is_loaded():
    code = (
        "import sys, claimsift.monitoring.monitor, claimsift.report.monitoring_tables;"
        "sys.exit(bool({'sklearn', 'lightgbm', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_one_claim_is_no_reason_for_or_against_retraining(watch, later):
    assert watch(later.head(1))["verdict"]["result"] == "too-early"


def test_a_file_that_marks_only_frauds_is_not_said_to_have_no_outcomes(watch, later):
    claims = later.sample(2_000, random_state=0)
    result = watch(claims.assign(fraud=claims["fraud"].where(claims["fraud"] == "Yes")))
    assert "marks frauds but no honest claim" in result["verdict"]["reason"]


def test_two_low_periods_running_are_a_reason_to_retrain(watch, model, later):
    claims = later.sample(2 * model.forecast.claims, random_state=0).sort_values("claim_date")
    low = model.expected["frauds_caught"].low
    caught = (model.score(claims)["refer"] & (claims["fraud"] == "Yes")).to_numpy().reshape(2, -1)
    lost = (caught & (caught.cumsum(axis=1) > low - 2)).ravel()
    claims["fraud"] = claims["fraud"].mask(lost, "No")
    assert watch(claims.head(model.forecast.claims))["verdict"]["retrain"] is None
    # A wide margin keeps the precision from failing by itself.
    outlooks = model.forecast.outlooks
    outlooks = outlooks | {"precision": outlooks["precision"].model_copy(update={"footroom": 0.2})}
    forecast = model.forecast.model_copy(update={"outlooks": outlooks})
    wide = model.model_copy(update={"forecast": forecast})
    verdict = watch(claims, wide, outcome_delay="0d")["verdict"]
    assert verdict["retrain"] is True
    assert "two periods running" in verdict["reason"]


def test_a_stray_date_in_training_makes_no_overlap(watch, history, later):
    typo = history["claim_date"].mask(history.index == 5, "2032-05-01")
    model = claimsift.train(history.assign(claim_date=typo), "fraud", model="ridge", jobs=1)
    assert "overlaps-training" not in watch(later.sample(500, random_state=0), model)["codes"]
