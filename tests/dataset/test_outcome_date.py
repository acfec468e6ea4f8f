import numpy as np
import pandas as pd
import pytest

from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.exports import as_exported
from claimsift.demo.synthetic import make_claims


@pytest.fixture(scope="module")
def settled():
    claims = make_claims(4_000, seed=0, years=2, drift=0, fraud_rate=0.1).claims
    return claims[["claim_id", "claim_date", "policy_start", "amount", "fault", "fraud"]]


@pytest.fixture(scope="module")
def late(settled):
    return as_exported(settled)


def load(claims, **settings):
    return load_dataset(claims, ClaimSettings(target="fraud", **settings))


@pytest.mark.parametrize(
    ("name", "export"),
    [
        ("closed_date", "all"),
        ("OutcomeDate", "all"),
        ("decision_date", "closed only"),
        ("fraud_confirmed_on", "only frauds dated"),
    ],
)
def test_an_obvious_outcome_date_is_used_as_if_it_were_named(late, name, export):
    claims = {
        "all": late,
        "closed only": late.dropna(subset="closed"),
        "only frauds dated": late.assign(closed=late["closed"].where(late["fraud"] == "Yes")),
    }[export].rename(columns={"closed": name})
    found, named = load(claims), load(claims, outcome_date=name)
    assert (found.roles, found.labels) == (named.roles, named.labels)
    assert found.features.names == named.features.names
    assert np.array_equal(found.outcomes.weight, named.outcomes.weight)
    [finding] = [finding for finding in found.findings if finding not in named.findings]
    assert (finding.code, finding.column) == ("dated-afterwards", name)


@pytest.mark.parametrize(
    "settings", [{"drop": "closed"}, {"keep": "closed"}, {"outcome_delay": "0d"}]
)
def test_a_setting_turns_the_search_off(late, settings):
    assert load(late, **settings).roles.outcome_date is None


def test_a_decision_is_preferred_to_a_closing_unless_the_user_says_otherwise(late):
    claims = late.assign(decided=late["closed"])
    assert load(claims).roles.outcome_date == "decided"
    assert load(claims, outcome_date="closed").roles.outcome_date == "closed"


def test_a_doubtful_date_is_not_used(settled, late):
    closed = late["closed"]
    doubtful = {
        "two dates": late.assign(settled=closed),
        "about the policy": late.rename(columns={"closed": "policy_closed"}),
        "before the claim": late.assign(closed=closed - pd.Timedelta(days=20)),
        "frauds are known earlier": late.assign(fraud=settled["fraud"]),
        "nothing is open": settled.assign(closed=settled["claim_date"] + pd.Timedelta(days=9)),
    }
    found = {case: load(claims).roles.outcome_date for case, claims in doubtful.items()}
    assert found == dict.fromkeys(doubtful)
