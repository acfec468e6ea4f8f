"""Claims with the same time see each other, in training as in scoring."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.labelled import labelled_claims
from claimsift.dataset.links import equal_times_are_simultaneous
from claimsift.dataset.loading import load_dataset
from claimsift.demo.exports import as_exported
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.links.history_inputs import link_inputs
from claimsift.links.network import LinkNetwork
from claimsift.reading.columns.column import Column, ColumnType
from claimsift.scoring.pipeline.answers import score_records
from claimsift.training.rounds import schedule_for
from claimsift.training.settings import TrainSettings

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
FORMAT_2 = Path(__file__).parents[1] / "formats" / "2"
FLAGS = {"id": "claim_id", "link": "auto", "outcome_date": "closed"}
REASONS = ["reason_1", "reason_2", "reason_3"]


@pytest.fixture(scope="module")
def book():
    history, later = with_rings(make_claims(7_500, 0, drift=0), 0, share=0.04).split()
    idle = ["sex", "region", "make", "channel", "handler", "description"]
    return as_exported(history.claims, median_days=30).drop(columns=idle), later.claims


@pytest.fixture(scope="module")
def model(book):
    return claimsift.train(book[0], "fraud", **FLAGS, model="logistic", jobs=1)


def ring_of(claims, days_apart):
    """Turn ordinary claims into a ring of different policyholders with one account and phone."""
    members = range(len(claims))
    return claims.drop(columns=["fraud", "closed"], errors="ignore").assign(
        claim_id=[f"RING{member}" for member in members],
        claim_date=[str(np.datetime64("2025-01-10") + member * days_apart) for member in members],
        policyholder=[f"Q{member}" for member in members],
        address=[f"{member + 1} Circle Way" for member in members],
        account="DE89 3704 0044 0532 0130 00",
        phone="0161 496 0123",
    )


@pytest.mark.parametrize("size", [6, 40])
def test_a_ring_on_one_day_is_referred_as_well_as_one_a_day_apart(model, book, size):
    together, apart = (model.score(ring_of(book[1][:size], days)) for days in (0, 1))
    assert together["refer"].sum() >= apart["refer"].sum() >= size / 2
    assert together["fraud_probability"].mean() > apart["fraud_probability"].mean()
    for claim_id, linked in zip(together["claim_id"], together["linked_claims"], strict=True):
        assert linked.startswith("RING") and claim_id not in linked.split("; ")


def test_reasons_call_a_claim_earlier_only_if_it_is(model, book):
    together, apart = (
        " ".join(model.score(ring_of(book[1][:6], days), reasons="all")[REASONS].stack())
        for days in (0, 1)
    )
    assert "In a group with 5 other claims" in together and "earlier" not in together
    assert "In a group with 5 earlier claims" in apart


def test_a_group_too_large_to_search_is_given_as_a_lower_bound(model, book):
    reasons = " ".join(model.score(ring_of(book[1][:40], 0), reasons="all")[REASONS].stack())
    assert "In a group with at least 30 other claims" in reasons
    assert "In a group with 3" not in reasons


def test_a_request_scores_a_ring_as_a_file_does(model, book):
    ring = ring_of(book[1][:40], 0)
    answers = pd.DataFrame(score_records(model, ring.astype(str).to_dict("records")))
    worklist = model.score(ring.astype(str).iloc[::-1]).iloc[::-1]
    np.testing.assert_allclose(answers["fraud_score"], worklist["fraud_score"], atol=1e-9)
    assert answers["linked_claims"].tolist() == worklist["linked_claims"].tolist()


def test_outcomes_of_the_same_day_change_nothing(model, book):
    ring, shown = ring_of(book[1][:6], 0), ["fraud_score", "linked_claims", *REASONS]
    confirmed = model.score(ring.assign(fraud="Yes", closed="2025-01-10"), reasons="all")
    pd.testing.assert_frame_equal(confirmed[shown], model.score(ring, reasons="all")[shown])


def test_an_older_model_keeps_to_strictly_earlier_claims():
    older = claimsift.load(FORMAT_2 / "links-and-text.claimsift")
    claims = pd.read_csv(FORMAT_2 / "links-and-text-claims.csv", dtype=str)[:6]
    together, apart = (older.score(ring_of(claims, days))["linked_claims"] for days in (0, 1))
    assert not together.str.contains("RING").any()
    assert apart[1:].str.contains("RING").all()


def test_no_round_of_the_backtest_learns_from_a_claim_that_it_judges(book):
    dataset = load_dataset(book[0], TrainSettings(target="fraud", **FLAGS))
    linking, claims = dataset.linking, labelled_claims(dataset, dataset.outcomes)
    assert linking.sees_same_time
    columns = [dataset.features.names.index(item.name) for item in linking.inputs]
    history_rows, rounds = dataset.history_rows[claims.rows], schedule_for(claims, 0).backtest
    assert len(rounds) > 1
    for round_ in rounds:
        kept = np.setdiff1d(np.arange(len(linking.history)), history_rows[round_.judge])
        without_judged = LinkNetwork(linking, linking.history.take(kept))
        rows = kept.searchsorted(history_rows[round_.history])
        np.testing.assert_array_equal(
            link_inputs(without_judged, rows, linking.inputs),
            claims.sample.features.values[round_.history][:, columns],
        )


def days_of(dates):
    return ((dates - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)).to_numpy()


DAYS = pd.date_range("2022-01-01", "2024-12-31").repeat(3)


@pytest.mark.parametrize(
    ("kind", "times", "expected"),
    [
        pytest.param("date", days_of(DAYS), True, id="days"),
        pytest.param("date", days_of(DAYS[DAYS.day_of_week < 5]), True, id="working days"),
        pytest.param("date", days_of(DAYS[::30]), True, id="a claim every ten days"),
        pytest.param("date", days_of(DAYS) + np.arange(len(DAYS)) % 3 / 4, True, id="timestamps"),
        pytest.param("date", days_of(DAYS.to_period("W").start_time), False, id="weeks"),
        pytest.param("date", days_of(DAYS + pd.offsets.MonthEnd(0)), False, id="month ends"),
        pytest.param("date", days_of(DAYS.to_period("Y").start_time), False, id="years"),
        pytest.param(
            "date",
            days_of(DAYS.where(DAYS.year > 2022, DAYS.to_period("M").start_time)),
            False,
            id="months in the first year",
        ),
        pytest.param("number", DAYS.year.to_numpy(float), False, id="numbers of years"),
    ],
)
def test_equal_times_mean_known_together_only_for_days_and_timestamps(kind, times, expected):
    assert equal_times_are_simultaneous(Column(ColumnType("time", kind), times)) == expected


def test_claims_that_are_dated_by_month_do_not_see_each_other(book):
    claims = book[0][["claim_id", "fault", "policyholder", "account", "phone", "closed", "fraud"]]
    months = claims.assign(claim_date=pd.to_datetime(book[0]["claim_date"]).dt.strftime("%Y-%m-01"))
    monthly = claimsift.train(months, "fraud", **FLAGS, time="claim_date", model="logistic", jobs=1)
    assert monthly.summary["added"]["links"] and not monthly.summary["added"]["sees_same_time"]
    assert (monthly.score(ring_of(book[1][:6], 0))["linked_claims"] == "").all()
