from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import claimsift
from claimsift.scoring.inputs.features import Features, Input
from claimsift.training.fraud.reasons.redundancy import redundant_groups

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
REASONS = ["reason_1", "reason_2", "reason_3"]
SHARED = ["cover", "fault", "night"]


@pytest.fixture(scope="module")
def claims():
    """Nearly every referral has the three `SHARED` causes, and few have the weaker `cash`."""
    random = np.random.default_rng(0)
    shares = {"cover": 0.5, "fault": 0.5, "night": 0.5, "cash": 0.06, "van": 0.5}
    flags = pd.DataFrame({name: random.random(8_000) < share for name, share in shares.items()})
    fraud = random.random(8_000) < expit(flags @ [3.0, 1.6, 1.6, 0.8, 0] - 6.5)
    claims = flags.assign(fraud=fraud).map({True: "Yes", False: "No"}.get)
    return claims.assign(product=claims["cover"] + " - " + claims.pop("van"))


@pytest.fixture(scope="module")
def model(claims):
    return claimsift.train(claims, "fraud", model="logistic", capacity="15%", jobs=1)


@pytest.fixture(scope="module")
def named(model, claims):
    worklist = model.score(claims, reasons="all")
    return worklist[REASONS].map(lambda reason: reason.partition(" is ")[0])


def test_columns_that_say_one_thing_give_one_reason_with_their_joint_strength(named, claims):
    covered = named[claims["cover"] == "Yes"].isin(["cover", "product"])
    assert covered["reason_1"].all()
    assert (covered.sum(axis=1) == 1).all()


def test_what_sets_a_claim_apart_displaces_what_referrals_share(named, claims):
    paid_in_cash = named[(claims[[*SHARED, "cash"]] == "Yes").all(axis=1)]
    assert set(paid_in_cash["reason_3"]) == {"cash"}


def test_reasons_do_not_depend_on_the_batch(model, claims):
    whole = model.score(claims, reasons="all")[REASONS]
    for rows in ([5], claims.index[claims["cash"] == "Yes"]):
        assert model.score(claims.loc[rows], reasons="all")[REASONS].equals(whole.loc[rows])


def test_only_inputs_that_tell_each_other_are_grouped():
    random = np.random.default_rng(0)
    age, amount = random.integers(18, 80, 1_000), random.lognormal(size=1_000)
    columns = {
        ("age", "number"): age,
        ("age band", "category"): age // 10,
        ("amount", "number"): amount,
        ("repairs", "number"): amount * random.uniform(0.6, 0.9, 1_000),
        ("loosely related", "number"): amount * random.lognormal(size=1_000),
        ("many values", "category"): random.integers(0, 700, 1_000),
        ("rare flag", "category"): random.random(1_000) < 0.03,
        ("blank", "number"): np.full(1_000, np.nan),
    }
    inputs = tuple(Input(name=name, kind=kind) for name, kind in columns)
    features = Features(np.column_stack(list(columns.values())), inputs)
    assert redundant_groups(features) == [[0, 1], [2, 3]]


def test_a_model_of_format_1_gives_reasons():
    folder = Path(__file__).parents[1] / "formats" / "1"
    model = claimsift.load(folder / "average.claimsift")
    reasons = model.score(folder / "claims.csv", reasons="all")["reason_1"]
    assert (reasons != "").all()
    assert reasons.str.contains(r"fraud in [\d.]+% of .*claims.*, [\d.]+% overall").any()
