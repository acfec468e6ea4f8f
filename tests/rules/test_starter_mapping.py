"""Starter rules find the right columns, read their values rightly, and never guess."""

import pandas as pd
import pytest

import claimsift
from claimsift import InputError
from claimsift.training.starter.catalogue import load_catalogue

LINES = ("motor", "property", "injury")
FACTS = {name: fact for line in LINES for name, fact in load_catalogue(line).facts.items()}
DAYS = ["2024-03-13", "2024-04-14", "2024-05-15", "2024-06-16"]


def run(columns, line="motor", **settings):
    """Run on four claims, which always have one usable rule."""
    claims = pd.DataFrame({"prior_claims": [0, 1, 2, 3], **columns})
    return claimsift.starter(claims, line, **settings)


def fact(result, name):
    return next(found for found in result["facts"] if found["fact"] == name)


def fired(result):
    return {rule["name"]: rule["fired"] for rule in result["rules"]}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Date of Loss", "loss_date"),
        ("LOSSDATE", "loss_date"),
        ("accident_dt", "loss_date"),
        ("DateReported", "report_date"),
        ("loss_reported_date", "report_date"),
        ("Inception", "policy_start"),
        ("policy_expiry_date", "policy_end"),
        ("No. of previous claims", "earlier_claims"),
        ("Sum insured (EUR)", "sum_insured"),
        ("Claimed amount", "amount"),
        ("no_police_report", None),
        ("police_report_number", None),
        ("police_report_date", None),
        ("amount_paid", None),
        ("deductible_amount", None),
        ("date_of_birth", None),
        ("claim_closed_date", None),
        ("number_of_cars", None),
    ],
)
def test_a_name_fits_only_its_own_fact(name, expected):
    fitting = [key for key, found in FACTS.items() if found.fits_name(name)]
    assert fitting == ([expected] if expected else [])


def test_two_fitting_columns_are_left_to_the_user():
    columns = {"loss_date": DAYS, "accident_date": DAYS, "claim_date": DAYS, "inception": DAYS}
    result = run(columns)
    assert fact(result, "loss_date")["candidates"] == ["accident_date", "loss_date"]
    assert fact(result, "days_insured")["column"] is None
    chosen = run(columns, map=["loss_date=Accident Date"])
    assert fact(chosen, "days_insured")["column"] == "inception to accident_date, in days"


def test_a_mapping_takes_its_column_from_other_facts_and_can_be_declined():
    result = run(
        {"claim_date": DAYS, "police": ["Y", "N"] * 2},
        map={"loss_date": "claim_date", "police_report": ""},
    )
    assert fact(result, "report_date")["status"] == "missing"
    assert fact(result, "police_report")["status"] == "declined"


@pytest.mark.parametrize(
    ("witnesses", "expected"),
    [
        (["No", "Yes", "no", None], 2),
        (["Nein", "Ja", "Nein", "Nein"], 3),
        ([0, 1, 1, None], 1),
        ([0, 3, 0, 2], 2),
        ([True, False, True, True], 1),
        ([1, 2, 1, 2], None),
        (["Ann", "Bob", "No", "No"], None),
    ],
)
def test_an_answer_is_read_however_it_is_written(witnesses, expected):
    result = run({"witnesses": witnesses}, "injury")
    assert fired(result).get("Injury with no witness") == expected


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("days_insured", [0, 30, 31, 400], 2),
        ("weeks_insured", [0, 4, 5, 30], 2),
        ("months_insured", [0, 2, 5, 30], 1),
        ("days_insured", ["under 8", "8 to 20", "21 to 60", "over 60"], 2),
        ("days_insured", ["1 to 6 months", "7 to 12 months"] * 2, None),
    ],
)
def test_a_duration_is_read_in_its_own_unit(name, values, expected):
    assert fired(run({name: values})).get("Loss soon after cover began") == expected


def test_a_timestamp_on_the_last_day_of_cover_is_within_it():
    times = [f"{day} {hour}:30" for day, hour in zip(DAYS, ("02", "09", "13", "22"), strict=True)]
    result = run({"loss_date": times, "policy_end": DAYS, "witness": ["No"] * 4})
    assert fired(result)["Loss just before cover ends"] == 4
    assert fired(result)["Small hours, no witness"] == 1


@pytest.mark.parametrize(("hours", "expected"), [([0, 4, 5, 23], 2), ([3, 430, 1200, 2300], None)])
def test_a_number_is_a_time_only_if_it_is_an_hour(hours, expected):
    result = run({"loss_time": hours, "witness": ["No"] * 4})
    assert fired(result).get("Small hours, no witness") == expected


def test_a_negated_category_is_not_taken():
    result = run({"peril": ["Theft", "Non-theft", "Hail", "Car stolen"], "police": ["No"] * 4})
    assert fired(result)["Theft with no police report"] == 2
    reasons = {rule["name"]: rule["why"] for rule in result["unused"]}
    assert reasons["Vehicle fire"] == 'no value of "peril" has a word like fire'


def test_a_protected_column_is_not_found():
    result = run({"witness": ["Yes", "No"] * 2}, protected=["witness"])
    assert fact(result, "witnesses")["note"] == '"witness" is protected'


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("vehicles=driver_age", "personal trait"),
        ("witnesses=fraud", "only after a claim is checked"),
        ("loss_date=prior_claims", "does not hold dates"),
        ("days_insured=years_insured", "days, weeks or months"),
        ("loss_date=absent", 'no column "absent"'),
        ("colour=prior_claims", "no motor rule needs"),
        ("loss_date", "FACT=COL"),
        ("earlier_claims=", "none of the 15 motor rules"),
    ],
)
def test_a_wrong_mapping_is_refused(mapping, message):
    columns = {"driver_age": [25, 40, 61, 33], "years_insured": [1, 5, 2, 9], "fraud": [0, 1, 0, 0]}
    with pytest.raises(InputError, match=message):
        run(columns, target="fraud", map=[mapping])


def test_odd_names_stay_text_in_the_file():
    name = 'seen "by"\\ # [[rules]] \x7f'
    result = run({name: ["Yes", "No"] * 2}, "injury", map={"witnesses": name})
    assert fired(result)["Injury with no witness"] == 2


def test_derived_columns_of_a_config_are_copied():
    parts = {"y": [2024] * 4, "m": [3, 4, 5, 6], "inception": ["2024-02-20"] * 4}
    result = run(parts, derived=[{"name": "LossDate", "op": "date", "year": "y", "month": "m"}])
    assert fired(result)["Loss soon after cover began"] == 1
    assert 'name = "LossDate"\nop = "date"' in result["toml"]
