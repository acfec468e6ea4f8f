import json
import re

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.checks.sensitive import sensitive_column
from claimsift.monitoring.fairness import TreatedClaims, fairness
from claimsift.monitoring.group_gaps import format_gap
from claimsift.monitoring.groups import groups_of
from claimsift.reading.columns.kinds import infer_columns
from claimsift.reading.sources.reader import read_table


def column(name, values):
    return infer_columns(read_table(pd.DataFrame({name: values, "n": 1}))).columns[name]


def unfair(claims):
    """Sex follows `fault`, which raises the score, for most claims."""
    follows = np.where(claims["fault"] == "Policyholder", "Male", "Female")
    linked = np.random.default_rng(0).random(len(claims)) < 0.7
    return claims.assign(sex=claims["sex"].mask(linked, follows))


def test_rates_by_group_are_the_plain_rates(watch, worklist):
    result = watch(worklist)
    for row in result["fairness"][0]["groups"]:
        group = worklist[worklist["sex"] == row["group"]]
        fraud = group["fraud"] == "Yes"
        assert row["referral_rate"]["value"] == pytest.approx(group["refer"].mean())
        assert row["false_alarm_rate"]["value"] == pytest.approx(group["refer"][~fraud].mean())
        assert row["miss_rate"]["value"] == pytest.approx(1 - group["refer"][fraud].mean())
    assert not {"unequal-rates", "stands-in"} & result["codes"]


def test_monitor_finds_a_planted_unfairness_from_an_audit(watch, worklist):
    claims = unfair(worklist)
    result = watch(claims.assign(fraud=claims["fraud"].where(claims["refer"] | claims["audit"])))
    [gap] = [found["evidence"] for found in result["findings"] if found["code"] == "unequal-rates"]
    assert (gap["group"], gap["rate"]) == ("Male", "false_alarm_rate")
    assert [entry["column"] for entry in result["fairness"][0]["stand_ins"]] == ["fault"]


def test_train_finds_a_planted_unfairness(history, tmp_path):
    settings = {"protected": ["sex"], "model": "logistic", "jobs": 1, "out": tmp_path}
    summary = claimsift.train(unfair(history), "fraud", **settings).summary
    raised = {found["code"] for found in summary["findings"] if found["severity"] == "warning"}
    assert {"unequal-rates", "stands-in"} <= raised
    sensitive = [found for found in summary["findings"] if found["code"] == "sensitive-column"]
    assert [found["column"] for found in sensitive] == ["driver_age"]
    assert "◆ <span" in (tmp_path / "report.html").read_text()


def test_any_column_can_be_watched_and_an_absent_one_is_said(watch, later):
    claims = later[:900].drop(columns="sex").assign(language=["en", "cy", "en"] * 300)
    result = watch(claims, protected=["Language", "driver_age"])
    assert [entry["column"] for entry in result["fairness"]] == ["driver_age", "language"]
    assert "absent-column" in result["codes"]


def test_numbers_are_banded_and_small_groups_pooled():
    ages = groups_of(column("age", np.repeat(np.arange(20, 70), 10)))
    assert ages.names == ("under 30", "30 to 39", "40 to 49", "50 to 59", "60 and over")
    assert np.bincount(ages.index).tolist() == [100] * 5
    few = groups_of(column("origin", ["a"] * 50 + ["b"] * 9 + ["c"] * 5 + [""] * 40))
    assert dict(zip(few.names, np.bincount(few.index), strict=True)) == {
        "a": 50,
        "blank": 40,
        "smaller groups": 14,
    }


@pytest.mark.parametrize(
    ("name", "values", "trait"),
    [
        ("insured_sex", "1 2", "sex"),
        ("Geschlecht", "1 2", "sex"),
        ("v7", "M F", "sex"),
        ("title", "Mr Mrs Ms Dr Mr", "sex"),
        ("Nazionalità", "a b", "nationality"),
        ("Staatsangehörigkeit", "a b", "nationality"),
        ("CountryOfBirth", "a b", "nationality"),
        ("group", "White Black Asian Other", "ethnicity"),
        ("v9", "Catholic Muslim None", "religion"),
        ("colour", "White Black Other", None),
        ("Essex_branch", "a b", None),
        ("trace", "a b", None),
        ("size", "S M L", None),
        ("built", "German Japanese Korean", None),
    ],
)
def test_sensitive_columns_are_known_by_name_or_values(name, values, trait):
    finding = sensitive_column(column(name, values.split() * 20))
    assert (finding and finding.evidence["trait"]) == trait


def gaps_among(model, features, groups, refer, fraud, weight):
    """The gaps of the table for one column of `groups`, as (group, rate, gap)."""
    claims = TreatedClaims(features, refer, fraud, weight, np.ones(len(refer)))
    [table], _ = fairness(model, claims, [groups])
    return [(row["group"], *gap) for row in table["groups"] for gap in row["gaps"].items()]


@pytest.mark.parametrize(
    ("shares", "audit"), [([1, 1], 1), ([1] * 8, 1), ([40, 20, 2, 1, 1], 1), ([1] * 4, 0.2)]
)
def test_random_groups_are_within_chance_19_times_in_20(model, monkeypatch, shares, audit):
    monkeypatch.setattr("claimsift.monitoring.fairness.stand_ins", lambda *_: [])
    random, size = np.random.default_rng(0), 3_000
    names = np.array(list("abcdefgh"))[: len(shares)]
    groups = column("origin", random.choice(names, size, p=np.divide(shares, sum(shares))))
    beyond = []
    for _ in range(300):
        refer = random.random(size) < 0.1
        fraud = random.random(size) < np.where(refer, 0.4, 0.05)
        weight = np.where(refer, 1, (random.random(size) < audit) / audit)
        gaps = gaps_among(model, None, groups, refer, np.where(weight, fraud, np.nan), weight)
        beyond.append(not all(gap["within_chance"] for *_, gap in gaps))
    # The upper limit is 5%, and two standard errors of 300 draws.
    assert 0.005 <= np.mean(beyond) <= 0.075


def test_a_real_gap_is_beyond_chance_and_inside_its_range(model, monkeypatch):
    monkeypatch.setattr("claimsift.monitoring.fairness.stand_ins", lambda *_: [])
    random = np.random.default_rng(0)
    names = random.choice(list("abcde"), 5_000)
    refer = random.random(5_000) < np.where(names == "c", 0.16, 0.1)
    gaps = gaps_among(model, None, column("origin", names), refer, None, np.ones(5_000))
    [gap] = [gap for group, _, gap in gaps if group == "c"]
    assert gap["value"] == pytest.approx(refer[names == "c"].mean() - refer[names != "c"].mean())
    assert not gap["within_chance"] and 0 < gap["low"] < 0.06 < gap["high"]


def test_the_terminal_and_the_report_show_the_gaps_of_the_json(cli, folder, later, tmp_path):
    unfair(later[:3_000]).to_csv(claims := tmp_path / "claims.csv", index=False)
    said = cli("monitor", folder / "model.claimsift", claims, "--out", tmp_path).out
    tables = json.loads((tmp_path / "monitor.json").read_text())["fairness"]
    [table] = [table for table in tables if table["column"] == "sex"]
    gap = format_gap(table["groups"][1]["gaps"]["referral_rate"])
    assert gap + "*" in said and table["summary"].startswith("Beyond chance")
    page = re.sub("<[^>]+>", "", (tmp_path / "monitor.html").read_text())
    assert gap in page and "◆ beyond chance" in page
