"""Reports and summaries list what their command was given."""

import json

import pandas as pd
import pytest

from claimsift import actuarial


def summary_of(report):
    return json.loads(report.with_name("summary.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "key", "value", "row"),
    [
        ("capital", "fine", 1e8, "Fine\t100,000,000"),
        ("capital", "wealth", "wealth", "Wealth\tcolumn wealth"),
        ("deter", "fine", 1e8, "Fine\t100,000,000"),
        ("deter", "prevention_cost", ["30%=1e9,90%=3e10"], "Prevention cost\t30%=1e9,90%=3e10"),
        ("individual", "loss", 10_000, "Loss\t10,000"),
        ("simulate", "overlaps", [0, 0.5], "Overlaps\t0, 0.5"),
        ("study", "folds", 3, "Folds\t3"),
    ],
)
def test_an_input_is_in_the_summary_and_on_the_page(page, reports, name, key, value, row):
    assert summary_of(reports[name])["inputs"][key] == value
    page.goto(reports[name].as_uri())
    assert row in page.locator(".record tr").all_inner_texts()


def test_the_listed_inputs_repeat_the_result(reports, folder, monkeypatch):
    monkeypatch.chdir(folder)
    summary = summary_of(reports["capital"])
    assert actuarial.capital(**summary["inputs"]).fraud.capital == summary["fraud"]["capital"]


def test_only_figures_that_were_used_are_listed(folder):
    policies = pd.read_csv(folder / "policies.csv")
    found = actuarial.capital(policies, 0.5, tempted=1, insured_value="premium*10", years=0)
    assert found.inputs["insured_value"] == "premium*10" and "wealth" not in found.inputs


def test_a_model_that_gave_the_rate_is_named(cli, reports, commands):
    model = reports["train"].with_name("model.claimsift")
    found = cli(*commands["individual"], "--model", model, "--json").json
    assert (found["inputs"]["model"], found["inputs"]["detection"]) == (
        str(model),
        found["detection"],
    )
