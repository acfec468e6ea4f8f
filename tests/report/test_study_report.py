import json

import pandas as pd
import pytest


@pytest.fixture
def ranking(reports):
    summary = json.loads(reports["study"].with_name("summary.json").read_text("utf-8"))
    return summary["stages"][0]["ranking"]


def test_the_figures_before_and_after_the_choice_cover_the_same_folds(reports, ranking):
    table = pd.read_csv(reports["study"].with_name("results.csv"))
    e1 = table.pivot(index="candidate", columns="fold", values="e1")
    before = e1.loc[e1.mean(axis=1).idxmin(), [2, 3]].mean()
    after = (e1.loc[e1[1].idxmin(), 2] + e1.loc[(e1[1] + e1[2]).idxmin(), 3]) / 2
    assert (ranking["before_choice"], ranking["after_choice"]) == pytest.approx((before, after))
    page = reports["study"].read_text("utf-8")
    assert f"the last 2 of the 3 folds, its E1 is {before:.3f}" in page


def test_the_page_gives_directions_and_marks_noise(page, reports, ranking):
    page.goto(reports["study"].as_uri())
    assert "E1 (lower is better)" in page.inner_text(".lead")
    table = page.locator("table").first
    assert {"AUC\xa0↑", "E1\xa0↓"} <= set(table.locator("th").all_inner_texts())
    marked = ["within noise" in text for text in table.locator("td:first-child").all_inner_texts()]
    assert marked == [each["name"] in ranking["level"] for each in ranking["standings"][:10]]
    assert any(marked)


def test_the_terminal_does_so_too(cli, folder, reports, ranking):
    printed = cli("study", folder / "plan.toml", "--jobs", 1, "--out", reports["study"].parent).out
    assert "Higher is better for AUC, and lower for the rest." in printed
    for each in ranking["standings"][:8]:
        assert (f"{each['name']} *" in printed) == (each["name"] in ranking["level"])
