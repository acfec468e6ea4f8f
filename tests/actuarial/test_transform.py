import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from claimsift.actuarial.exposure import Exposure, SuccessProbability
from claimsift.actuarial.severity import Severity
from claimsift.actuarial.simulation import estimate
from claimsift.actuarial.spectrum import bernoulli_spectrum
from claimsift.actuarial.transform import transform

CHANCES = st.sampled_from([0, 1, 0.5, 0.499, 0.501, 0.005, 1e-9]) | st.floats(0, 1)


def convolved(steps, chances):
    masses = np.zeros(sum(steps) + 1)
    masses[0] = 1
    for step, chance in zip(steps, chances, strict=True):
        masses = (1 - chance) * masses + chance * np.roll(masses, step)
    return masses


def tail(losses, masses, level=0.995):
    value_at_risk = losses[np.argmax(masses.cumsum() >= level - 1e-10)]
    return value_at_risk, value_at_risk + np.maximum(losses - value_at_risk, 0) @ masses / (
        1 - level
    )


def risk(values, chances, **settings):
    order = np.argsort(values)
    chances = np.broadcast_to(chances, len(order)).astype(float)[order]
    exposure = Exposure(np.asarray(values, float)[order], chances, np.zeros(len(order)))
    return transform([exposure], SuccessProbability(0), 0.995, **settings)


@given(st.lists(st.tuples(st.integers(1, 60), CHANCES), min_size=1, max_size=40))
def test_small_books_match_convolution(policies):
    steps, chances = zip(*policies, strict=True)
    masses = convolved(steps, chances)
    found = risk(np.array(steps) * 0.25, chances).risk
    expected = tail(np.arange(len(masses)) * 0.25, masses)
    assert (found.value_at_risk, found.tail_value_at_risk) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "steps",
    [np.arange(900) % 40 + 1, np.append([1, 3, 7], [10] * 900), np.append([5000], [2, 3] * 450)],
    ids=["spread", "nearly a lattice", "one huge"],
)
@pytest.mark.parametrize("limits", [(0, 1), (0.49, 0.51), (0.5, 0.5), (0, 0.01), (0.2, 0.26)])
def test_the_series_is_exact_at_any_probability(steps, limits):
    chances = np.random.default_rng(0).uniform(*limits, len(steps))
    expected = convolved(steps, chances)
    size = 2 * len(expected)
    found = fft.irfft(bernoulli_spectrum(steps, chances, size))[: len(expected)]
    assert np.abs(found.cumsum() - expected.cumsum()).max() < 1e-10


def test_a_chance_of_exactly_the_tail_is_outside_the_value_at_risk():
    assert risk([777.7], 0.005).risk.value_at_risk == 0
    assert risk([777.7], 0.005).risk.tail_value_at_risk == pytest.approx(777.7)
    assert risk([777.7], 0.0051).risk.value_at_risk == 777.7


def test_a_huge_unlikely_policy_does_not_blur_the_rest():
    found = risk([1234.0] * 1000 + [1e13 + 1], [0.05] * 1000 + [0.001]).risk
    counts = np.arange(1001)
    small = stats.binom.pmf(counts, 1000, 0.05)
    expected = tail(
        np.append(1234 * counts, 1234 * counts + 1e13 + 1), np.append(0.999 * small, 0.001 * small)
    )
    assert (found.value_at_risk, found.tail_value_at_risk) == pytest.approx(expected, rel=1e-3)


def test_rounding_keeps_the_mean_where_nearest_points_would_not():
    values = np.random.default_rng(0).uniform(1030, 1040, 50_000)
    fine, coarse = risk(values, 0.3), risk(values, 0.3, points=2**14)
    assert coarse.distribution.step == 100
    assert coarse.on_grid.mean == pytest.approx(fine.risk.mean, abs=100)
    assert coarse.risk.capital == pytest.approx(fine.risk.capital, rel=2e-3)


@pytest.mark.parametrize("count", [1, 12, 150, 50_000])
@pytest.mark.parametrize(
    "success",
    [SuccessProbability(0.55, 0.05), SuccessProbability(0.1, 0.15), SuccessProbability(0.5, 0.001)],
)
def test_uncertain_detection_is_beta_binomial(count, success):
    exposure = Exposure(np.ones(count), np.zeros(count), np.ones(count))
    found = transform([exposure], success, 0.995)
    exact = stats.betabinom(count, *success.shapes)
    counts = np.arange(count + 1)
    expected = tail(counts, exact.pmf(counts))
    assert found.risk.standard_deviation == pytest.approx(exact.std())
    assert found.on_grid.standard_deviation == pytest.approx(exact.std(), rel=1e-3)
    assert found.risk.value_at_risk == pytest.approx(expected[0], rel=1e-4)
    assert found.risk.tail_value_at_risk == pytest.approx(expected[1], rel=1e-3)


@pytest.mark.parametrize(("count", "deviation"), [(3, 500), (500, 500), (500, 9000)])
def test_gamma_severity_matches_its_closed_form(count, deviation):
    severity = Severity("gamma", 1000, deviation)
    values, chances = np.full(count, 1000.0), np.full(count, 0.52)
    exposure = Exposure(values, chances, np.zeros(count), severity, deviation**2)
    found = transform([exposure], SuccessProbability(0), 0.995).risk
    claims = np.arange(1, count + 1)
    weights, shapes = stats.binom.pmf(claims, count, 0.52), claims * severity.shape
    beyond = weights @ stats.gamma.sf(found.value_at_risk, shapes, scale=severity.scale)
    paid = weights * claims @ stats.gamma.sf(found.value_at_risk, shapes + 1, scale=severity.scale)
    assert beyond == pytest.approx(0.005, rel=1e-3)
    assert found.tail_value_at_risk == pytest.approx(1000 * paid / beyond, rel=1e-4)


def test_standard_errors_match_the_spread_between_runs():
    random = np.random.default_rng(0)
    runs = [estimate(random.gamma(20, size=4000), 0.995) for _ in range(400)]
    for name in ("mean", "value_at_risk", "tail_value_at_risk", "capital"):
        stated = np.mean([getattr(run.standard_error, name) for run in runs])
        assert stated == pytest.approx(np.std([getattr(run, name) for run in runs]), rel=0.15)
