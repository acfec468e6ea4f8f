import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from claimsift import InputError
from claimsift.actuarial import capital

HEADER = "insured_value,claim_probability,tempted\n"


def listed(values, probability=0.05, tempted=1):
    return pd.DataFrame(
        {"insured_value": values, "claim_probability": probability, "tempted": tempted}
    )


def assert_methods_agree(found):
    for name in ("fraud", "total"):
        simulated = getattr(found.simulation, name)
        for measure in ("mean", "value_at_risk", "tail_value_at_risk", "capital"):
            apart = abs(getattr(simulated, measure) - getattr(getattr(found, name), measure))
            assert apart <= 3 * getattr(simulated.standard_error, measure), (name, measure)


def test_reference_book(cli, tmp_path):
    listed([10_000] * 5000).to_csv(tmp_path / "book.csv", index=False)
    found = cli("capital", tmp_path / "book.csv", "--detection", "45%", "--json").json
    excess = stats.binom.sf(np.arange(2703, 5000), 5000, 0.5225).sum()
    assert found["fraud"]["mean"] == 26_125_000
    assert found["fraud"]["value_at_risk"] == 27_030_000
    assert found["fraud"]["capital"] == 905_000
    assert found["fraud"]["tail_value_at_risk"] == pytest.approx(1e4 * (2703 + excess / 0.005))
    # A real claim rules out a staged one, so the total is binomial too.
    assert found["total"]["value_at_risk"] == 10_000 * stats.binom.ppf(0.995, 5000, 0.5725)
    assert [part["mean"] for part in found["parts"].values()] == [0, 2_500_000, 26_125_000]
    assert max(found["simulation"]["standard_errors_apart"].values()) < 3


def test_the_methods_agree_on_a_real_portfolio(public_data):
    cars = pd.read_csv(public_data / "dataCar.csv")
    values, p, tempted = cars.veh_value * 10_000, 0.145 * cars.exposure, cars.agecat <= 2
    found = capital(
        cars.assign(claim_probability=p, tempted=tempted), 0.45, insured_value="veh_value*10000"
    )
    assert (found.policies, found.simulation.years) == (67_856, 10_000)
    assert [finding.code for finding in found.findings] == ["zero-values"]
    assert_methods_agree(found)
    staged = tempted * (1 - p) * 0.55
    for name, chance in ("fraud", staged), ("total", staged + p):
        grid = found.transform[name]
        assert grid.mean == pytest.approx(chance @ values, rel=1e-5)
        assert grid.standard_deviation**2 == pytest.approx(
            chance * (1 - chance) @ values**2, rel=1e-4
        )


@pytest.mark.parametrize("severity", ["listed", "lognormal", "gamma"])
@pytest.mark.parametrize("deviation", [0, 0.08])
def test_the_methods_agree_under_each_model(book, severity, deviation):
    found = capital(book, 0.45, severity=severity, detection_sd=deviation)
    assert_methods_agree(found)
    assert sum(part.mean for part in found.parts.values()) == pytest.approx(found.total.mean)
    for name, bars in found.distribution.items():
        assert sum(bars.transform) > 0.994
        assert np.abs(np.subtract(bars.transform, bars.simulation).cumsum()).max() < 0.02
        exact = getattr(found, name).standard_deviation
        assert found.transform[name].standard_deviation == pytest.approx(exact, rel=5e-4)


def test_uncertain_detection_widens_the_tail_and_keeps_the_mean(book):
    known, unsure = (capital(book, 0.45, detection_sd=sd, years=0).fraud for sd in (0, 0.1))
    assert unsure.mean == known.mean
    assert unsure.capital > 2 * known.capital


@settings(max_examples=5)
@given(
    aversions=st.lists(st.floats(0, 6), min_size=1, max_size=20),
    fine=st.integers(0, 30_000),
    deviation=st.sampled_from([0, 0.1]),
)
def test_mean_fraud_loss_falls_as_detection_rises(aversions, fine, deviation):
    curve = capital(
        pd.DataFrame({"risk_aversion": aversions}),
        0.33,
        insured_value=8000,
        claim_probability="5%",
        wealth=50_000,
        premium=500,
        fine=fine,
        detection_sd=deviation,
        years=0,
        by_detection=True,
    ).by_detection
    means = [point.fraud.mean for point in curve]
    assert means[0] == pytest.approx(len(aversions) * 7600)
    assert means[-1] == 0
    assert np.diff(means).max() <= 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("policies", "detection", "fraud", "total"),
    [
        (listed([1234.5678901]), 0.45, 1234.5678901, 1234.5678901),
        (listed([100, 200], 0), 0, 300, 300),
        (listed([100, 200], 0), 1, 0, 0),
        (listed([100.123456, 200], 1), 0.5, 0, 300.123456),
        (listed([100, 200], 0.05, 0), 0.5, 0, 200),
        (listed([0, 0]), 0.5, 0, 0),
        (listed([1e17, 1e17], 0.5), 0.5, 2e17, 2e17),
    ],
)
def test_extreme_books(cli, tmp_path, policies, detection, fraud, total):
    policies.to_csv(tmp_path / "book.csv", index=False)
    arguments = ["--detection", detection, "--json"]
    # A loss that is certain has no width to draw.
    arguments += ["--out", tmp_path] if total == 0 else []
    found = cli("capital", tmp_path / "book.csv", *arguments).json
    for method in found, found["simulation"]:
        assert method["fraud"]["value_at_risk"] == pytest.approx(fraud)
        assert method["total"]["value_at_risk"] == pytest.approx(total)
    assert "methods-disagree" not in [finding["code"] for finding in found["findings"]]


def test_detection_at_the_threshold_deters():
    figures = {"wealth": 50_000, "premium": 500, "fine": 11_000, "risk_aversion": 0, "years": 0}
    assert capital(listed([9000]), 0.45, **figures).tempted == 0
    assert capital(listed([9000]), 0.4499, **figures).tempted == 1


def test_the_seed_decides_the_simulation_and_row_order_nothing(book):
    first = capital(book, 0.45, years=2000)
    assert capital(book[::-1], 0.45, years=2000) == first
    assert capital(book, 0.45, years=2000, seed=1).simulation.total != first.simulation.total


def test_a_large_book_is_simulated_only_on_request():
    found = capital(listed([100] * 100_001), 0.45)
    assert found.simulation is None
    assert [finding.code for finding in found.findings] == ["simulation-skipped"]


def test_a_poor_fit_is_reported():
    found = capital(listed([100] * 50 + [9000] * 50), 0.45, severity="gamma", years=0)
    assert [finding.code for finding in found.findings] == ["poor-severity-fit"]


def test_a_file_as_users_save_it(cli, tmp_path):
    (tmp_path / "clean.csv").write_text(HEADER + "1500,0.055,1\n2250,0.1,0\n")
    saved = "Book of 2025\nSum insured;Claim Probability;Risky\n1.500;5,5%;Yes\n2.250;10,0%;no\n"
    (tmp_path / "saved.csv").write_text(saved)
    clean = cli("capital", tmp_path / "clean.csv", "--detection", 0.45, "--json").json
    names = "--insured-value", "sum insured", "--tempted", "Risky"
    found = cli("capital", tmp_path / "saved.csv", "--detection", "45%", *names, "--json").json
    assert found["parts"] == clean["parts"]


def test_report(cli, book_file, tmp_path):
    outcome = cli("capital", book_file, "--detection", 0.45, "--severity=gamma", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    summary = json.loads((tmp_path / "summary.json").read_text())
    today = next(point for point in summary["by_detection"] if point["detection"] == 0.45)
    assert today["fraud"] == summary["fraud"]
    assert page.count("<svg") == 4
    for text in page, outcome.out:
        assert f"{summary['fraud']['capital']:,.0f}" in text
        assert "not an approved internal model" in text


@pytest.mark.parametrize(
    ("rows", "arguments", "words"),
    [
        ("5,1.2,1", "", 'row 3: column "claim_probability"'),
        ("-5,0.1,1", "", 'row 3: column "insured_value"'),
        (",0.1,1", "", 'row 3: column "insured_value" has no value'),
        ("twelve,0.1,1", "", "twelve"),
        ("5,0.1,2", "", "must be 0 or 1"),
        ("5,0.1,maybe", "", '"maybe"'),
        ("", "--insured-value 1e30", "limit"),
        ("", "--insured-value insured_value*nan", "finite"),
        ("", "--insured-value 10,000", "without separators"),
        ("", "--claim-probability 101%", "--claim-probability"),
        ("", "--tempted 1 --fine 5", "--fine would have no effect"),
        ("", "--fine 5 --risk-aversion 1 --premium 1", 'no column "wealth"'),
        ("", "--fine 50 --risk-aversion 1 --premium 1 --wealth 40", "fine of 50"),
        ("", "--detection-sd 0.6", "--detection-sd"),
        ("", "--level 100%", "--level"),
        ("", "--years 100", "from 2,000"),
        ("", "--years -1", "from 2,000"),
        ("", "--severity pareto", "lognormal"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, rows, arguments, words):
    (tmp_path / "book.csv").write_text(f"{HEADER}100,0.1,1\n{rows}\n")
    outcome = cli("capital", tmp_path / "book.csv", "--detection", 0.45, *arguments.split())
    assert outcome.status == 2
    assert words in outcome.err


def test_python_names_keywords_and_the_command_names_flags(cli, book_file):
    with pytest.raises(InputError, match=r"cannot have a `detection_sd` of 0\.6"):
        capital(book_file, 0.45, detection_sd=0.6)
    skewed = pd.DataFrame({"insured_value": [100] * 50 + [9_000] * 50, "tempted": 1})
    skewed.to_csv(path := book_file.with_name("skewed.csv"), index=False)
    (finding,) = capital(path, 0.45, claim_probability=0.1, severity="gamma", years=0).findings
    assert finding.hint == "Try the other `severity`, or the listed values."
    flags = "--detection 0.45 --claim-probability 0.1 --severity gamma --years 0 --json"
    (format_value,) = cli("capital", path, *flags.split()).json["findings"]
    assert format_value["hint"] == "Try the other --severity, or the listed values."
