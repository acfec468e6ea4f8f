"""The forecast allows for what the backtest's rounds had not yet learned, or could not yet know."""

import numpy as np
import pytest

from claimsift.dataset.outcomes.open_frauds import exposure_factor_by_risk
from claimsift.demo.exports import as_exported
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.development import exposure_weight
from claimsift.evaluation.ranking import gains_curve
from claimsift.training.fraud.forecast import Forecaster
from claimsift.training.fraud.train import train_model
from claimsift.training.settings import TrainSettings

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


def test_frauds_still_open_do_not_count_as_false_alarms():
    random, claims = np.random.default_rng(0), 200_000
    risk, developed = random.random(claims), random.uniform(0.05, 0.8, claims)
    fraud = random.random(claims) < 0.02 + 0.8 * risk**12
    confirmed = fraud & (random.random(claims) < developed)
    weight = np.where(confirmed, 1, exposure_weight(developed, fraud.mean()))
    factor = exposure_factor_by_risk(developed, confirmed, np.ones(claims), risk)
    true = pytest.approx(gains_curve(risk, fraud, np.ones(claims)).recall(0.1), rel=0.03)
    assert gains_curve(risk, confirmed, weight * factor).recall(0.1) == true
    assert gains_curve(risk, confirmed, weight).recall(0.1) != true


def test_with_links_the_gain_raises_the_centre_and_does_not_widen_the_range(monkeypatch):
    forecasters, expecting_gain = [], Forecaster.expecting_gain

    def recorded(forecaster):
        forecasters.append(forecaster)
        return expecting_gain(forecaster)

    monkeypatch.setattr(Forecaster, "expecting_gain", recorded)
    book = with_rings(make_claims(5_000, 0, years=2), 0, share=0.04)
    flags = {"link": "auto", "text": "description", "outcome_date": "closed"}
    settings = TrainSettings(target="fraud", model="logistic", jobs=1, **flags)
    idle = ["sex", "region", "make", "channel", "handler"]
    model = train_model(as_exported(book.claims, median_days=60).drop(columns=idle), settings)
    claims = model.forecast.claims
    raised = model.forecast.over(claims)
    measured = forecasters[0].forecast(model.referred_share).over(claims)
    for name in ("auc", "recall", "frauds_at_capacity"):
        assert raised[name].value > measured[name].value
        assert raised[name].low == pytest.approx(measured[name].low, rel=0.05)
        assert raised[name].high == pytest.approx(measured[name].high, rel=0.05)
    caught = model.summary["comparison"]["model"]["frauds_caught"]
    assert caught == pytest.approx(raised["frauds_at_capacity"].value, rel=0.01)
