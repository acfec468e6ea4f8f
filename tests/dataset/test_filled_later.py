import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.exports import as_exported

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
ROWS = 2_000
TARGETS = [{"target": "fraud"}, {"target": "cost", "task": "number"}]


@pytest.fixture(scope="module")
def claims():
    random = np.random.default_rng(0)
    days = pd.to_timedelta(random.integers(0, 1_095, ROWS), "D")
    size = random.gamma(4, 1, ROWS).round(2)
    return pd.DataFrame(
        {
            "claim_date": pd.Timestamp("2022-01-01") + days,
            "size": size,
            "zone": random.choice(["a", "b", "c"], ROWS),
            "cost": size * random.gamma(2, 200, ROWS),
            "fraud": random.random(ROWS) < size / 20,
        }
    )


@pytest.mark.parametrize("target", TARGETS)
def test_columns_that_the_newest_claims_lack_are_left_out(claims, target):
    random = np.random.default_rng(1)
    day = claims["claim_date"]
    is_done = (day.max() - day).dt.days > random.gamma(4, 20, ROWS)
    amounts = pd.Series(random.gamma(2, 300, ROWS))
    columns = {
        "fees": amounts.where(is_done),
        "recovered": amounts.where(is_done, 0),
        "liability": np.where(is_done, random.choice(["full", "split"], ROWS), "Pending"),
        "often_blank": amounts.where(random.random(ROWS) < 0.4),
        "not_in_winter": amounts.where(day.dt.month.between(3, 8)),
        "new_field": amounts.where(day > "2023-06-01"),
    }
    dataset = load_dataset(claims.assign(**columns), ClaimSettings(**target))
    later = {name for name, why in dataset.left_out.items() if why.code == "filled-in-later"}
    assert later == {"fees", "recovered", "liability"}


def test_a_model_of_amounts_scores_claims_that_nobody_has_handled(portfolio):
    history, later = portfolio
    idle = ["policy_start", "sex", "region", "make", "garage", "channel", "handler"]
    exported = as_exported(history.claims, fast_track=True).drop(columns=idle)
    model = claimsift.train(exported, "amount", task="number", drop="fraud", model="ridge", jobs=1)
    assert model.score(later.claims.drop(columns="case_status"))["predicted"].notna().all()


@pytest.mark.parametrize(
    ("target", "method"), list(zip(TARGETS, ["logistic", "ridge"], strict=True))
)
def test_score_refuses_a_large_batch_without_an_important_input(claims, target, method):
    known = claims[["claim_date", "size", "zone", target["target"]]]
    model = claimsift.train(known, **target, model=method, jobs=1)
    with pytest.raises(claimsift.InputError, match='"size" is blank in all 300 claims'):
        model.score(known[:300].assign(size=None))
    assert len(model.score(known[:20].assign(size=None))) == 20
    assert len(model.score(known[:300].assign(size=[1.0, *[None] * 299]))) == 300


def left_out(claims, **columns):
    dataset = load_dataset(claims.assign(**columns), ClaimSettings(target="fraud"))
    return set(columns) - set(dataset.features.names)


def test_names_that_describe_the_end_of_a_claim_are_left_out(claims):
    later = "days_to_settle TimeToClose settlement_amount closure_reason days_open handling_time"
    early = "days_to_report prior_settlement_amount garage_avg_days_to_settle settlement_type "
    early += "days_since_claim_closed km_to_closest_garage expected_days_to_settle"
    random = np.random.default_rng(1)
    columns = {name: random.integers(1, 90, ROWS) for name in f"{later} {early}".split()}
    assert left_out(claims, **columns) == set(later.split())


def test_durations_are_recognised_by_their_values(claims):
    random = np.random.default_rng(1)
    day = claims["claim_date"]
    days, other_days = random.gamma(2, 30, (2, ROWS)).round()
    found = left_out(
        claims,
        closed=day + pd.to_timedelta(days, "D"),
        in_weeks=days // 7,
        so_far=np.minimum(other_days, (day.max() - day).dt.days),
        capped=np.minimum(other_days, 30),
        until_new_year=366 - day.dt.day_of_year,
    )
    assert found == {"closed", "in_weeks", "so_far"}


def test_a_reporting_delay_stays_although_the_export_cuts_it_off(claims):
    delay = np.random.default_rng(1).gamma(2, 30, ROWS).round()
    day = claims["claim_date"]
    is_reported = delay <= (day.max() - day).dt.days
    assert left_out(claims[is_reported], lag=delay[is_reported]) == set()


def test_a_planned_date_stays(claims):
    date = claims["claim_date"] + pd.to_timedelta(np.arange(ROWS) % 30 + 1, "D")
    names = ["next_premium_payment_date", "payment_due", "payment_date"]
    assert left_out(claims, **dict.fromkeys(names, date)) == {"payment_date"}


def test_a_seasonal_column_stays_in_a_file_of_one_year(claims):
    random = np.random.default_rng(1)
    age = random.integers(0, 365, ROWS)
    day = pd.Series(pd.Timestamp("2023-12-31") - pd.to_timedelta(age, "D"))
    values = pd.Series(random.gamma(2, 300, ROWS))
    in_season = day.dt.month <= 9
    found = left_out(
        claims.assign(claim_date=day),
        seasonal=values.where(in_season),
        seasonal_and_sparse=values.where(in_season & (random.random(ROWS) < 0.5)),
        after_fixed_wait=values.where(age > 75),
        after_varied_wait=values.where(age > 31 + random.gamma(2, 15, ROWS)),
        pending=np.where(in_season, random.choice(["full", "split"], ROWS), "Pending"),
    )
    assert found == {"after_fixed_wait", "after_varied_wait", "pending"}


def test_an_event_after_the_report_is_left_out_under_any_name(claims):
    day = claims["claim_date"]
    waits = np.random.default_rng(1).gamma(2, 30, (2, ROWS)).round()
    done, cover_ends = (day + pd.to_timedelta(wait, "D") for wait in waits)
    finished = claims.assign(done=done, cover_ends=cover_ends)[done <= day.max()]
    settings = ClaimSettings(target="fraud", time="reported")
    dataset = load_dataset(finished.rename(columns={"claim_date": "reported"}), settings)
    assert dataset.left_out["done"].code == "dated-afterwards"
    assert "cover_ends" in dataset.features.names
