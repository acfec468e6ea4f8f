from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.actuarial import success_threshold
from claimsift.errors import InputError

HOLDER = {"wealth": 50_000, "premium": 500, "loss": 10_000, "fine": 10_000, "risk_aversion": 2}


def flags(**changes):
    figures = {**HOLDER, **changes}
    return [f"--{name.replace('_', '-')}={value}" for name, value in figures.items()]


def threshold(**changes):
    return success_threshold(**{**HOLDER, **changes})


@pytest.mark.parametrize(
    ("aversion", "expected"),
    [
        (0, [0, 0.333333, 0.5, 0.666667]),
        (1, [0, 0.366569, 0.550855, 0.737732]),
        (2, [0, 0.400673, 0.601010, 0.801347]),
    ],
)
def test_reference_thresholds(aversion, expected):
    found = threshold(fine=[0, 5_000, 10_000, 20_000], risk_aversion=aversion)
    assert found == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize(
    ("probability", "worth", "overcharge", "expected"),
    [
        (0.02, 248.7562, 751.2438, 0.565483),
        (0.05, 617.2840, 382.7160, 0.583558),
        (0.07, 859.9509, 140.0491, 0.595311),
    ],
)
def test_the_good_driver_is_tempted_sooner(cli, probability, worth, overcharge, expected):
    given = flags(premium=1000, claim_probability=probability)
    found = cli("deter", *given, "--compulsory", "--json").json
    assert found["acceptable_premium"] == pytest.approx(worth, abs=5e-5)
    assert found["overcharge"] == pytest.approx(overcharge, abs=5e-5)
    assert found["success_threshold"] == pytest.approx(expected, abs=5e-7)
    assert found["detection_needed"] == pytest.approx(1 - expected, abs=5e-7)


@given(
    aversion=st.floats(0.01, 300).filter(lambda value: abs(value - 1) > 1e-9),
    probability=st.floats(0, 1),
    fine=st.integers(0, 40_000),
    utility=st.sampled_from(["relative", "absolute"]),
)
def test_the_formula_in_long_arithmetic_agrees(aversion, probability, fine, utility):
    aversion /= 1 if utility == "relative" else 50_000
    with localcontext(prec=60):
        relative, p = utility == "relative", Decimal(probability)
        k = relative - Decimal(aversion)

        def u(wealth):
            return (k * (Decimal(wealth).ln() if relative else wealth)).exp()

        certain = (p * u(40_000) + (1 - p) * u(50_000)).ln() / k
        overcharge = max(0, 2_000 - 50_000 + (certain.exp() if relative else certain))
        caught = u(48_000 - fine)
        expected = max(0, float((u(48_000 - overcharge) - caught) / (u(58_000) - caught)))
    found = threshold(
        premium=2_000,
        fine=fine,
        risk_aversion=aversion,
        claim_probability=probability,
        compulsory=True,
        utility=utility,
    )
    assert found == pytest.approx(expected, abs=1e-9)


@given(
    loss=st.floats(1, 45_000),
    aversion=st.floats(0, 50),
    fine=st.floats(0, 49_000),
    compulsory=st.booleans(),
    utility=st.sampled_from(["relative", "absolute"]),
)
def test_threshold_rises_with_fine_and_risk_aversion(loss, aversion, fine, compulsory, utility):
    unit = 1 if utility == "relative" else 1e-5
    rest = {"loss": loss, "claim_probability": 0.01, "compulsory": compulsory, "utility": utility}
    by_fine = threshold(fine=np.linspace(0, 49_000, 30), risk_aversion=aversion * unit, **rest)
    by_aversion = threshold(fine=fine, risk_aversion=np.linspace(0, 50, 51) * unit, **rest)
    assert np.diff(by_fine).min() > -1e-12
    assert np.diff(by_aversion).min() > -1e-12
    assert by_fine[-1] > by_fine[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"wealth": 1e300}, 0.5),
        ({"wealth": 1e15, "risk_aversion": 80}, 0.5),
        ({"risk_aversion": 1e6}, 1),
        ({"risk_aversion": 1e308}, 1),
        ({"risk_aversion": 1e308, "fine": 0}, 0),
        ({"risk_aversion": 1e308, "utility": "absolute"}, 1),
        ({"risk_aversion": 0, "utility": "absolute"}, 0.5),
        ({"risk_aversion": 1 + 1e-13}, 0.550855),
        ({"loss": 0, "fine": 0}, 1),
    ],
)
@pytest.mark.parametrize("compulsory", [False, True])
def test_extremes_reach_their_limits(changes, expected, compulsory):
    found = threshold(**changes, compulsory=compulsory, claim_probability=0.06)
    assert found == pytest.approx(expected, abs=1e-6)


def test_an_overcharge_above_the_fine_always_tempts():
    assert threshold(fine=100, compulsory=True, claim_probability=0) == 0


@pytest.mark.parametrize(("detection", "tempted"), [("60%", False), ("0.5999", True)])
def test_detection_at_the_threshold_deters(cli, detection, tempted):
    given = flags(risk_aversion=0, loss=15_000, detection=detection)
    assert cli("deter", *given, "--json").json["tempted"] is tempted


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (flags(fine=60_000), "fine of 60,000"),
        (flags(claim_probability=1.5), "--claim-probability is 1.5"),
        (flags(wealth="nan"), "--wealth is nan"),
        (flags(wealth="inf"), "--wealth is inf"),
        (flags(wealth="50,000"), "without separators"),
        (flags(risk_aversion=-1), "--risk-aversion is -1"),
        (flags(utility="relativ"), 'did you mean "relative"'),
        (flags(years=3), "--years needs a portfolio"),
        (flags()[1:], "--wealth is needed"),
        (flags()[2:], "--wealth, --premium are needed"),
        ([*flags(), "--compulsory"], "--claim-probability is needed"),
        ([*flags(loss=50_000, claim_probability=0.1), "--compulsory"], "loss of 50,000"),
    ],
)
def test_impossible_input_is_refused(cli, arguments, words):
    outcome = cli("deter", *arguments)
    assert outcome.status == 2
    assert words in outcome.err


def test_python_refuses_too():
    with pytest.raises(InputError, match="fine of 49,500"):
        threshold(fine=[0, 49_500])


def test_report_for_one_policyholder(cli, tmp_path):
    outcome = cli("deter", *flags(), "--detection", "30%", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "39.9%" in outcome.out
    assert "39.9%" in page
    assert page.count("<svg") == 2
