import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.checks.sensitive import sensitive_column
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
