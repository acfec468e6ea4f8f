import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.outcomes.audit_weights import audit_weights
from claimsift.dataset.outcomes.check_plan import read_check_plan
from claimsift.errors import InputError
from claimsift.evaluation.ranking import auc
from claimsift.reading.columns.target import read_outcomes
from claimsift.reading.sources.reader import read_table

KEPT = ["fraud", "fraud_rank", "refer", "audit", "check_probability"]


def planned(claims):
    return claims["refer"] | claims["audit"]


def only(claims, checked, delete=False):
    return claims[checked] if delete else claims.assign(fraud=claims["fraud"].where(checked))


def weigh(source):
    table = read_table(source)
    outcome = read_outcomes(table, "fraud", "Yes", "No")
    checked = audit_weights(read_check_plan(table), outcome, None, np.ones(len(table), bool))
    return checked, np.where(np.isnan(outcome), 0, checked.weight), outcome


def listed(size, share, random):
    """A worklist with 30% fraud among the referred tenth, and 4% among the others."""
    refer, audit = np.arange(size) < size // 10, np.zeros(size, bool)
    count = int(np.ceil(share * (~refer).sum()))
    audit[random.choice(np.flatnonzero(~refer), count, replace=False)] = True
    fraud = np.where(random.random(size) < np.where(refer, 0.3, 0.04), "Yes", "No")
    chance = np.where(refer, 1, count / (~refer).sum())
    return pd.DataFrame(
        dict(zip(KEPT, (fraud, np.arange(size) + 1, refer, audit, chance), strict=True))
    )


@pytest.mark.parametrize("delete", [False, True])
@pytest.mark.parametrize("habit", ["as planned", "audits undone", "tip-offs", "all known"])
@pytest.mark.parametrize("months", [[(3_000, 0.1)], [(1_000, 0.2), (2_010, 0.05)]])
def test_weights_give_the_true_size_and_fraud_rate(months, habit, delete):
    random, errors, sizes = np.random.default_rng(0), [], []
    for _ in range(25):
        claims = pd.concat([listed(*month, random) for month in months], ignore_index=True)
        fraud, draw = claims["fraud"] == "Yes", random.random(len(claims))
        checked = {
            "as planned": planned(claims),
            "audits undone": planned(claims) & (draw < np.where(claims["refer"], 0.9, 0.5)),
            "tip-offs": planned(claims) | (fraud & (draw < 0.5)),
            "all known": draw < 1,
        }[habit]
        _, weight, outcome = weigh(only(claims, checked, delete))
        errors.append(np.average(outcome == 1, weights=weight) - fraud.mean())
        sizes.append(weight.sum() / len(claims))
    assert abs(np.mean(errors)) <= 3 * np.std(errors) / 5 + 1e-12
    assert np.mean(sizes) == pytest.approx(1, abs=0.02)


def test_a_worklist_saved_by_excel_in_german_has_the_same_weights(tmp_path):
    claims = listed(1_010, 0.05, np.random.default_rng(1))
    claims = only(claims, planned(claims), delete=True)
    words = {name: claims[name].map({True: "WAHR", False: "FALSCH"}) for name in ("refer", "audit")}
    claims.assign(**words).to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    percent = claims["check_probability"].map("{:.4%}".format)
    claims.assign(check_probability=percent).to_csv(tmp_path / "b.csv", index=False)
    claims.to_excel(tmp_path / "c.xlsx", index=False)
    claims.to_parquet(tmp_path / "d.parquet")
    for path in tmp_path.iterdir():
        assert weigh(path)[1] == pytest.approx(weigh(claims)[1], rel=1e-4), path.name


@pytest.mark.parametrize(("column", "cell"), [("check_probability", "2"), ("refer", "maybe")])
def test_a_spoilt_cell_is_named(column, cell):
    claims = listed(100, 0.1, np.random.default_rng(0)).astype(str)
    claims.loc[5, column] = cell
    with pytest.raises(InputError, match=f'"{column}" has "{cell}" in row'):
        weigh(claims)


def test_history_counts_once_and_an_unaudited_list_not_at_all():
    random = np.random.default_rng(2)
    old, audited, plain = (listed(1_000, 0.1, random) for _ in range(3))
    parts = old[["fraud"]], only(audited, planned(audited)), only(plain, plain["refer"])[KEPT[:3]]
    weight = weigh(pd.concat(parts, ignore_index=True))[1]
    assert weight.reshape(3, -1).sum(axis=1) == pytest.approx([1_000, 1_000, 0])


def test_the_estimate_of_missed_fraud_is_unbiased_and_its_range_holds(watch, worklist):
    claims, estimates = worklist[:2_000], []
    others = np.flatnonzero(~claims["refer"])
    missed = (claims["fraud"].iloc[others] == "Yes").sum()
    for seed in range(40):
        picked = np.random.default_rng(seed).choice(others, 150, replace=False)
        audit = np.isin(np.arange(len(claims)), picked)
        chance = np.where(claims["refer"], 1, 150 / len(others))
        drawn = claims.assign(audit=audit, check_probability=chance)
        estimates.append(watch(only(drawn, planned(drawn)))["delivered"]["frauds_missed"])
    values = np.array([estimate["value"] for estimate in estimates])
    assert abs(values.mean() - missed) < 3 * values.std() / np.sqrt(len(values))
    assert np.mean([estimate["low"] <= missed <= estimate["high"] for estimate in estimates]) >= 0.8


@pytest.mark.parametrize("delete", [False, True])
def test_monitor_recovers_the_truth_from_an_audit(watch, worklist, delete):
    fraud = (worklist["fraud"] == "Yes").to_numpy()
    result = watch(only(worklist, planned(worklist), delete))
    got = result["delivered"]
    assert got["claims"] == result["expected"]["claims"] == len(worklist)
    assert got["fraud_rate"]["value"] == pytest.approx(fraud.mean(), abs=0.02)
    truth = auc(worklist["fraud_score"].to_numpy(), fraud)
    assert got["auc"]["value"] == pytest.approx(truth, abs=0.08)
    assert not result["raised"]


@pytest.mark.parametrize("delete", [False, True])
@pytest.mark.parametrize("result_columns", [False, True])
def test_without_an_audit_no_figure_pretends(watch, model, later, delete, result_columns):
    claims = model.score(later.sample(3_000, random_state=5), reasons="none")
    tipped = (claims["fraud"] == "Yes") & (claims["fraud_rank"] % 5 == 0) & result_columns
    claims = only(claims, claims["refer"] | tipped, delete)
    result = watch(claims if result_columns else claims[later.columns])
    got, referred = result["delivered"], claims[claims["refer"]]
    assert got["frauds_caught"]["value"] == (referred["fraud"] == "Yes").sum()
    unknown = ("recall", "auc", "average_precision", "frauds_missed", "fraud_rate")
    assert [got[key] for key in unknown] == [None] * 5
    assert all(row["miss_rate"] is None for table in result["fairness"] for row in table["groups"])
    assert "no-audit" in result["codes"]
    assert not result["raised"]


@pytest.fixture(scope="module")
def long_worklist(model, later):
    return model.score(later, reasons="none", audit="10%")


@pytest.mark.parametrize("delete", [False, True])
def test_train_recovers_the_truth_from_an_audit(watch, long_worklist, later, history, delete):
    claims = only(long_worklist, planned(long_worklist), delete)
    model = claimsift.train(claims, "fraud", model="logistic", jobs=1)
    assert model.summary["fraud_rate"] == pytest.approx(0.06, abs=0.012)
    assert model.forecast.claims == pytest.approx(len(long_worklist) / 4, rel=0.12)
    assert not {"fraud_score", "refer", "audit"} & {item.name for item in model.inputs}
    result = watch(history, model)
    assert model.expected["auc"].holds(result["delivered"]["auc"]["value"])
    assert not result["raised"]
    # The cutoff is judged on its own year, since one input of the other years moves with time.
    assert model.score(later, reasons="none")["refer"].mean() == pytest.approx(0.1, abs=0.02)


def test_train_without_an_audit_says_that_most_claims_were_never_checked(
    cli, model, later, tmp_path
):
    claims = model.score(later[:4_000], reasons="none")
    only(claims, claims["refer"]).to_csv(tmp_path / "done.csv", index=False)
    found = cli("inspect", tmp_path / "done.csv", "--target", "fraud", "--json").json["findings"]
    [finding] = [finding for finding in found if finding["code"] == "no-audit"]
    assert finding["severity"] == "warning"
    [finding] = [finding for finding in found if finding["code"] == "only-investigated"]
    assert "90% of the claims were never checked" in finding["message"]
