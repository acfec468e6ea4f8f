import numpy as np
import pandas as pd
import pytest

from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.exports import as_exported

ROWS = 2_000


@pytest.fixture
def checked():
    return np.random.default_rng(0).random(ROWS) < 0.4


@pytest.fixture
def claims(checked):
    random = np.random.default_rng(1)
    fraud = checked & (random.random(ROWS) < 0.15)
    return pd.DataFrame({"witnesses": random.integers(0, 5, ROWS), "fraud": fraud})


def load(claims, **settings):
    return load_dataset(claims, ClaimSettings(target="fraud", **settings))


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("investigated", "Yes", "No"),
        ("SIUReviewed", 1, 0),
        ("geprüft", "ja", ""),
        ("fast_track", "N", "Y"),
        ("review", "Full", "Skipped"),
        ("investigation_date", "2024-03-01", ""),
        ("flag_7", "Y", "N"),
        ("investigation_hours", np.arange(ROWS) % 40 + 1.5, 0),
        ("investigation_type", np.resize(["desk", "field"], ROWS), "standard"),
        ("handling_route", "SIU", "standard"),
    ],
)
def test_a_marker_of_checked_claims_is_treated_as_investigated(claims, checked, name, yes, no):
    found = load(claims.assign(**{name: np.where(checked, yes, no)}))
    named = load(claims.assign(marker=checked), investigated="marker")
    assert found.features.names == ["witnesses"]
    np.testing.assert_array_equal(found.outcomes.weight, named.outcomes.weight)
    assert {"marks-checked", "only-investigated"} <= {finding.code for finding in found.findings}


def test_a_fraud_found_without_a_check_does_not_hide_the_column(claims, checked):
    claims.loc[np.flatnonzero(~checked)[:2], "fraud"] = True
    assert load(claims.assign(audited=checked)).roles.investigated == "audited"


def test_real_predictors_and_kept_columns_stay(claims, checked):
    assert (
        "investigated"
        in load(claims.assign(investigated=checked), keep="investigated").features.names
    )
    fault = np.where(checked, "Policy Holder", "Third Party")
    assert "fault" in load(claims.assign(fault=fault)).features.names
    claims.loc[np.flatnonzero(~checked)[:15], "fraud"] = True
    strong = load(claims.assign(at_fault=checked, vehicle_inspected=checked))
    assert {"at_fault", "vehicle_inspected"} <= set(strong.features.names)


def test_an_export_like_the_demos_scores_new_claims_with_no_flags(cli, portfolio, tmp_path):
    history, later = portfolio
    idle = ["policy_start", "sex", "region", "make", "garage", "channel", "handler"]
    export = as_exported(history.claims, fast_track=True).drop(columns=idle)
    export.to_csv(tmp_path / "claims.csv", index=False)
    later.claims.drop(columns="case_status").to_csv(tmp_path / "new.csv", index=False)
    flags = "--target", "fraud", "--model", "logistic", "--jobs", "1", "--out", tmp_path
    assert cli("train", tmp_path / "claims.csv", *flags).status == 0
    model, worklist = tmp_path / "model.claimsift", tmp_path / "worklist.csv"
    assert cli("score", model, tmp_path / "new.csv", "--out", worklist).status == 0
    assert pd.read_csv(worklist)["refer"].mean() > 0.02


def test_investigated_is_no_input_even_if_many_frauds_were_found_otherwise(claims, checked):
    claims.loc[np.flatnonzero(~checked)[:60], "fraud"] = True
    found = load(claims.assign(investigated=checked))
    assert (found.features.names, found.roles.investigated) == (["witnesses"], None)
