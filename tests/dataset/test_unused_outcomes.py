import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions
from claimsift.reading.columns.target import read_target


@pytest.mark.parametrize(("third", "advised"), [("unkn", "unkn"), ("grey", "VALUE")])
def test_the_hint_for_a_third_value_names_unlabelled(text_table, third, advised):
    with pytest.raises(claimsift.InputError, match=f'unlabelled="{advised}"'):
        read_target(text_table(y=["ok", "fraud", third]), "y")


@pytest.mark.parametrize("target", [{"target": "fraud"}, {"target": "cost", "task": "number"}])
@pytest.mark.parametrize("as_of", [None, "2024-06-30"])
def test_outcomes_dated_after_the_export_are_counted(target, as_of):
    random = np.random.default_rng(0)
    day = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 400, 600), "D")
    claims = pd.DataFrame({"claim_date": day, "closed": day + pd.Timedelta(days=20)})
    claims = claims.assign(fraud=random.random(600) < 0.2, cost=random.gamma(2, 500, 600))
    claims.loc[:2, "closed"] = pd.Timestamp("2042-05-17")
    dataset = load_dataset(claims, ClaimSettings(**target, outcome_date="closed", as_of=as_of))
    [finding] = [finding for finding in dataset.findings if finding.code == "after-the-export"]
    assert (finding.column, finding.evidence["claims"]) == ("closed", 3)


@pytest.mark.filterwarnings("ignore::claimsift.Notice")
def test_a_delay_of_zero_holds_in_monitor_where_claims_have_only_a_year():
    random = np.random.default_rng(0)
    year = random.integers(2015, 2025, 6_000)
    fraud = random.random(6_000) < np.where(year == 2024, 0.005, 0.2)
    claims = pd.DataFrame({"year": year, "witnesses": random.integers(0, 5, 6_000), "fraud": fraud})
    model = claimsift.train(claims, "fraud", outcome_delay="0d", model="logistic", jobs=1)
    assert "immature-outcomes" not in str(model.summary["findings"])
    assert "immature-outcomes" not in str(monitor_claims(model, claims, MonitorOptions()))
