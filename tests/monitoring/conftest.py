import json

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.files import json_text
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions


def _with_clocks(claims):
    """Two columns that have to move with time."""
    days = (claims["claim_date"] - pd.Timestamp("2023-01-01")).dt.days
    joined = np.random.default_rng(len(claims)).integers(0, 900, len(claims))
    return claims.assign(days_as_customer=days + joined, month=claims["claim_date"].dt.month_name())


@pytest.fixture(scope="session")
def history():
    return _with_clocks(make_claims(7_500, seed=2, drift=0).split()[0].claims)


@pytest.fixture(scope="session")
def later():
    """The next year, with no drift."""
    return _with_clocks(make_claims(60_000, seed=3, drift=0).split()[1].claims)


@pytest.fixture(scope="session")
def folder(history, tmp_path_factory):
    out = tmp_path_factory.mktemp("steady")
    settings = {"protected": ["sex"], "fraud_cost": 3_000, "review_cost": 100, "capacity": "10%"}
    claimsift.train(history, "fraud", out=out, model="logistic", keep=["month"], jobs=1, **settings)
    return out


@pytest.fixture(scope="session")
def model(folder):
    return claimsift.load(folder / "model.claimsift")


@pytest.fixture(scope="session")
def watch(model):
    """The JSON result, with the warnings and errors also as (code, column) under "raised"."""

    def run(claims, model=model, **request):
        result = json.loads(json_text(monitor_claims(model, claims, MonitorOptions(**request))))
        found = result["findings"]
        raised = {
            (finding["code"], finding["column"])
            for finding in found
            if finding["severity"] != "info"
        }
        return result | {"raised": raised, "codes": {finding["code"] for finding in found}}

    return run


@pytest.fixture(scope="session")
def worklist(model, later):
    """Every outcome is still in it."""
    return model.score(later.sample(6_000, random_state=0), reasons="none", audit="10%")
