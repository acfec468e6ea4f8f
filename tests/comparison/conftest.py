import json

import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.files import json_text
from claimsift.monitoring.comparison.compare import compare_models
from claimsift.monitoring.comparison.reading import SavedModel
from claimsift.monitoring.settings import MonitorOptions

IDLE = ["make", "handler"]


@pytest.fixture(scope="package")
def history():
    return make_claims(7_500, seed=2, drift=0).split()[0].claims.drop(columns=IDLE)


@pytest.fixture(scope="package")
def later():
    return make_claims(5_000, seed=3, years=1, drift=0).claims.drop(columns=IDLE)


@pytest.fixture(scope="package")
def fit(history):
    def train(claims=history, target="fraud", model="logistic", **settings):
        return claimsift.train(claims, target, model=model, jobs=1, **settings)

    return train


@pytest.fixture(scope="package")
def weak(fit):
    dropped = ["policy_start", "garage", "fault", "cover"]
    return fit(drop=dropped, protected=["sex"], fraud_cost=3_000, review_cost=100, capacity="10%")


@pytest.fixture(scope="package")
def strong(fit):
    return fit(drop=["channel"], fraud_cost=5_000, review_cost=150, capacity="20%")


@pytest.fixture(scope="package")
def compare():
    """The JSON result, with the verdict's winner and basis as "said", and the "codes" found."""

    def run(a, b, claims, capacity=None, **request):
        saved = (SavedModel(name, str(id(model)), model) for name, model in (("a", a), ("b", b)))
        result = compare_models(*saved, claims, MonitorOptions(**request), capacity)
        result = json.loads(json_text(result))
        said = result["verdict"]["winner"], result["verdict"]["basis"]
        return result | {"said": said, "codes": {f["code"] for f in result["findings"]}}

    return run
