import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift import InputError
from claimsift.scoring.model_file.storage import model_files

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


def test_later_amounts_are_as_forecast(models, costs):
    model, later = models["number"], costs[1]
    scored = model.score(later, reasons="none")
    assert 0.87 <= scored.eval("predicted_low <= cost <= predicted_high").mean() <= 0.93
    assert scored["predicted"].sum() == pytest.approx(later["cost"].sum(), rel=0.08)
    assert model.summary["inflation"]["yearly"] == pytest.approx(0.12, abs=0.04)
    assert model.expected["d2"].low > 0.5 > 0.05 > model.summary["baseline"]["d2"]["value"]
    assert model.summary["columns"]["estimate"]["used"]


def test_the_same_claim_costs_more_later_up_to_a_horizon(models, costs):
    days = pd.to_datetime(["2025-01-01", "2026-01-01", "2029-01-01", "2030-01-01"])
    with pytest.warns(claimsift.Notice, match="beyond-the-trend"):
        amounts = models["number"].score(costs[1].iloc[[0] * 4].assign(claim_date=days))[
            "predicted"
        ]
    yearly = models["number"].summary["inflation"]["yearly"]
    assert amounts.iloc[1] / amounts.iloc[0] == pytest.approx(1 + yearly, rel=1e-3)
    assert amounts.iloc[1] < amounts.iloc[2] == amounts.iloc[3]


def test_later_classes_are_as_forecast_and_reasons_quote_the_text(models, costs):
    model, later = models["class"], costs[1]
    scored, expected = model.score(later), model.expected["accuracy"]
    assert (scored["predicted"] == later["peril"]).mean() == pytest.approx(expected.value, abs=0.03)
    assert expected.low > 0.8 > model.summary["baseline"]["accuracy"]["high"]
    assert np.sum(model.summary["confusion"]["counts"]) == model.summary["judged"]["claims"]
    assert scored["reason_1"].str.match(r'description says ".+" \(points to').mean() > 0.5


@pytest.mark.parametrize(("task", "target"), [("number", "cost"), ("class", "peril")])
def test_shuffled_targets_get_the_baselines_forecast(fit, costs, codes, task, target):
    claims = costs[0].iloc[::4]
    shuffled = claims.assign(**{target: np.random.default_rng(0).permutation(claims[target])})
    summary = fit(shuffled, task, model=None, text="description").summary
    assert summary["model"] == "baseline"
    assert summary["expected"] == {"claims": summary["expected"]["claims"]} | summary["baseline"]
    assert "no-better-than-baseline" in codes(summary)


def test_no_round_sees_the_claims_that_judge_it(fit, few):
    """Changing the last block's amounts moves neither its predictions nor any earlier round."""
    before = fit(few, "number", model=None).summary["backtest"]
    start = before[-1]["period"].split(" to ")[0]
    changed = few.assign(
        cost=few["cost"].where(few["claim_date"] < start, few["cost"][::-1].values)
    )
    after = fit(changed, "number", model=None).summary["backtest"]
    assert after[:-1] == before[:-1]
    assert after[-1]["predicted"] == pytest.approx(before[-1]["predicted"])
    assert after[-1]["actual"] != before[-1]["actual"]


def test_neither_row_order_nor_cores_change_the_model(fit, few):
    first = fit(few, "number", model=None)
    second = fit(few.sample(frac=1, random_state=0), "number", model=None, jobs=2)
    assert first.expected == second.expected
    assert (
        len({model_files(each.model_copy(update={"summary": {}})) for each in (first, second)}) == 1
    )


@pytest.mark.parametrize(
    ("amount", "model", "says", "advice"),
    [
        (-250.0, "gamma", r"negative in 1 of the claims, first in row \d+ \(-250\)", "linear"),
        (-250.0, "tweedie-lasso", "needs amounts of 0 or more", "linear"),
        (0.0, "gamma", "is 0 in 1 of the claims", "tweedie"),
    ],
)
def test_an_amount_that_a_method_cannot_take(fit, few, amount, model, says, advice):
    with pytest.raises(InputError, match=says) as refusal:
        fit(few.assign(cost=few["cost"].mask(few.index == 7, amount)), "number", model=model)
    assert f'model="{advice}"' in refusal.value.hint
    assert refusal.value.column == "cost"


@pytest.mark.parametrize(
    ("change", "power", "lowest"),
    [
        (lambda cost: cost.mask(cost.index % 3 == 0, 0), 1.5, 0),
        (lambda cost: cost.mask(cost.index == 7, -250), 1.5, 0),
        (lambda cost: cost - 4_000, 0, -np.inf),
    ],
    ids=["zeros", "a recovery", "gains and losses"],
)
def test_the_default_takes_zeros_and_negative_amounts(fit, few, change, power, lowest):
    claims = few.assign(cost=change(few["cost"]))
    model = fit(claims, "number", model=None)
    assert model.summary["power"] == power
    assert model.expected["d2"].value > 0.1
    scored = model.score(claims)
    assert scored["predicted_low"].min() >= lowest
    assert (scored["predicted"] < 0).any() == (power == 0)
    reported = [
        finding["evidence"]["claims"]
        for finding in model.summary["findings"]
        if finding["code"] == "negative-amounts"
    ]
    negatives = (claims["cost"] < 0).sum()
    assert reported == ([negatives] if negatives else [])


def test_columns_that_give_the_amount_away_are_set_aside(fit, few, codes):
    share = np.random.default_rng(0).uniform(0.05, 0.95, len(few))
    claims = few.assign(
        paid=(few["cost"] * 0.98).round(-1) + 0.5,
        band=np.where(few["cost"] > 2_000, "large", "small"),
    )
    assert codes(fit(claims, "number").summary)["gives-label-away"] == ["paid", "band"]
    claims = few.assign(parts=few["cost"] * share, labour=few["cost"] * (1 - share))
    assert codes(fit(claims, "number").summary)["gives-label-away"] == ["parts", "labour"]
    assert fit(claims, "number", keep="parts").summary["columns"]["parts"]["used"]


def test_a_column_that_gives_the_class_away_is_set_aside(fit, few, codes):
    claims = few.assign(team=few["peril"].str[0] + np.where(few.index % 2, "a", "b"))
    assert codes(fit(claims, "class").summary)["gives-label-away"] == ["team"]


def test_rare_late_and_unknown_classes(fit, few):
    peril = (
        few["peril"].mask(few.index % 150 == 149, "Riot").mask(few.index >= len(few) - 12, "Cyber")
    )
    model = fit(few.assign(peril=peril.mask(few.index < 20, "Open")), "class", unlabelled="Open")
    said = {finding["code"]: finding["message"] for finding in model.summary["findings"]}
    assert 'too few claims to learn "Riot"' in said["rare-class"]
    assert '"Cyber" is first seen in the later claims' in said["new-class"]
    assert set(model.summary["classes"]) == {*few["peril"], "Cyber"}
    assert sum(model.summary["confusion"]["other"]) == 2


def test_open_and_young_claims_are_not_learned_from(fit, costs, codes):
    """Large claims settle late, so without the dates their absence looks like falling prices."""
    claims = costs[0].drop(columns="description")
    wait = pd.to_timedelta((claims["cost"] / 25).clip(upper=400).round(), "D")
    settled = claims.assign(settled=claims["claim_date"] + wait).query("settled < '2025'")
    dated = fit(settled, "number", model="gamma", outcome_date="settled").summary
    blind = fit(settled.drop(columns="settled"), "number", model="gamma").summary
    assert "late-outcomes" in codes(dated)
    assert dated["trained_on"] < blind["trained_on"]
    assert abs(dated["inflation"]["yearly"] - 0.12) < abs(blind["inflation"]["yearly"] - 0.12)


def test_falling_amounts_are_pointed_out(fit, few, codes):
    claims = few.assign(cost=few["cost"] * np.linspace(1, 0.2, len(few)))
    assert "falling-amounts" in codes(fit(claims, "number").summary)


@pytest.mark.parametrize("time", [None, "year"])
def test_claims_without_dates(fit, few, time):
    claims = few.assign(year=few["claim_date"].dt.year.clip(2023)).drop(columns="claim_date")
    summary = fit(claims if time else claims.drop(columns="year"), "number").summary
    assert summary["validation"] == ("forward" if time else "shuffled")
    assert summary["expected"]["d2"]["value"] > 0.3


def test_text_alone_is_enough(costs):
    claims = costs[0][["description", "peril"]].head(500)
    model = claimsift.train(claims, "peril", task="class", text="description", model="lda", jobs=1)
    texts = pd.DataFrame({"description": ["stolen keys", None, "cracked windscreen"]})
    assert model.score(texts)["predicted"].tolist()[::2] == ["Theft", "Glass"]


def test_links_and_history(fit, costs):
    earlier, later = (part.drop(columns="description") for part in costs)
    model = fit(earlier.iloc[::3], "number", link="garage")
    assert not model.summary["holds_claims"] and model_files(model).history
    together = model.score(later.head(200)).tail(100)
    apart = model.score(later.head(200).tail(100), history=later.head(100))
    alone = model.score(later.head(200).tail(100))
    assert np.allclose(apart["predicted"], together["predicted"])
    assert not np.allclose(alone["predicted"], together["predicted"])
    assert "linked_claims" in apart


@pytest.mark.parametrize(
    ("rows", "settings", "says"),
    [
        (30, {"target": "cost", "task": "number"}, "at least 50 are needed"),
        (None, {"task": "number"}, "which column to predict"),
        (None, {"target": "cost", "task": "amount"}, "'fraud', 'number' or 'class'"),
        (None, {"target": "cost", "task": "class"}, 'task="number"'),
        (None, {"target": "peril", "task": "number"}, 'task="class"'),
        (None, {"target": "cost"}, 'pass task="number"'),
        (None, {"target": "peril"}, 'pass task="class"'),
        (14, {"target": "peril", "task": "class"}, "two classes with at least 10"),
        (None, {"target": "cost", "task": "number", "capacity": "5%"}, "`capacity` is for fraud"),
        (None, {"target": "cost", "task": "number", "model": "gama"}, 'did you mean "gamma"'),
    ],
)
def test_what_training_refuses(few, rows, settings, says):
    with pytest.raises(InputError, match=says):
        claimsift.train(few[:rows], **settings)
