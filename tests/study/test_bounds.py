import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.models.registry import MODEL_NAMES
from claimsift.scoring.inputs.features import Features, Input
from claimsift.study import bounds
from claimsift.study.capacity import capacity_of
from claimsift.study.overlap_squares import draw_points


def test_hoeffdings_term_has_the_reference_value():
    assert bounds.hoeffding_term(100, 1_000) == pytest.approx(0.064397, abs=5e-7)


def points(overlap=0.3, majority=300, minority=100, seed=0):
    return draw_points("uniform", overlap, majority, minority, np.random.default_rng(seed))


def error(fitted, sample):
    return np.mean((fitted.decide(sample.features) > 0) != sample.fraud)


def bounded(candidate, sample):
    fitted = fit_candidate(candidate, sample, 0)
    found = bounds.learning_bounds(candidate, fitted, sample, error(fitted, sample))
    return fitted, found, {bound["name"]: bound for bound in found["bounds"]}


def test_reference_values():
    assert bounds.vc_term(3, 1000, 0.05) == pytest.approx(0.163978, abs=5e-7)
    assert [bounds.growth_function(n, 3) for n in (2, 3, 4, 10)] == [4, 8, 15, 176]
    assert bounds.margin_dimension(radius=2, margin=0.9, columns=70) == 6
    assert bounds.margin_dimension(radius=2, margin=0.01, columns=70) == 71
    assert bounds.margin_dimension(radius=2.1, margin=0.7) == 10
    assert bounds.margin_dimension(radius=2, margin=math.inf) == 1


@given(st.integers(1, 400), st.integers(1, 150))
def test_terms_grow_with_the_dimension_and_fall_with_claims(dimension, claims):
    exact = sum(math.comb(claims, chosen) for chosen in range(dimension + 1))
    assert bounds.growth_function(claims, dimension) == exact
    term = bounds.vc_term(dimension, claims)
    assert bounds.growth_term(dimension, claims) <= term <= bounds.vc_term(dimension + 1, claims)
    assert bounds.vc_term(dimension, 2 * claims) < term


def test_a_margin_of_zero_gives_no_bound():
    with pytest.raises(InputError):
        bounds.margin_dimension(1, 0)


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_every_family_has_true_bounds_or_says_that_it_has_none(model):
    fitted, found, named = bounded(Candidate(model), points())
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    true_error = error(fitted, points(majority=3000, minority=1000, seed=1))
    for bound in named.values():
        assert bound["value"] > true_error
        assert bound["empty"] == (bound["value"] >= 1)
    if not named:
        assert found["notes"]
        assert bounds.structural_risk(found) == math.inf


@pytest.mark.parametrize(
    ("model", "dimension", "names"),
    [
        ("lda", 3, {"vc", "growth"}),
        ("qda", 6, {"vc", "growth"}),
        ("svm-linear", 3, {"vc", "growth", "margin", "leave-one-out"}),
        ("svm-polynomial", 6, {"vc", "growth", "margin", "leave-one-out"}),
        ("svm-radial", None, {"margin", "leave-one-out"}),
        ("svm-sigmoid", None, set()),
        ("forest", None, set()),
    ],
)
def test_which_bounds_apply(model, dimension, names):
    _, found, named = bounded(Candidate(model), points())
    assert set(named) == names
    if dimension:
        assert named["vc"]["value"] == found["training_error"] + bounds.vc_term(dimension, 400)


def test_margin_radius_and_margin_error_by_hand():
    # Standardised, the claims lie at ±1/√5 and ±3/√5, and the inner ones hold the margin.
    values = np.repeat([-3.0, -1, 1, 3], 10)[:, None]
    sample = Sample(
        Features(values, (Input(name="x", kind="number"),)), values[:, 0] > 0, np.ones(40)
    )
    for kernel in {}, {"degree": 1, "gamma": 1.0}:
        candidate = Candidate("svm-polynomial" if kernel else "svm-linear", {"C": 100.0, **kernel})
        margin = capacity_of(candidate, fit_candidate(candidate, sample, 0), sample).margin
        assert (margin.width, margin.radius) == pytest.approx((5**-0.5, 3 * 5**-0.5), rel=1e-3)
        assert margin.margin_error == 0
    soft = Candidate("svm-linear", {"C": 0.01})
    _, found, named = bounded(soft, sample)
    assert found["training_error"] == 0
    assert named["margin"]["value"] >= 0.5 + bounds.vc_term(2, 40)


def test_leave_one_out_error_is_within_its_bound():
    sample, candidate = points(0.2, 30, 20), Candidate("svm-linear", {"C": 10.0})
    rows = np.arange(len(sample))
    errors = [
        error(fit_candidate(candidate, sample.take(rows != row), 0), sample.take(rows == row))
        for row in rows
    ]
    assert 0 < np.mean(errors) <= bounded(candidate, sample)[2]["leave-one-out"]["value"] < 0.5


def test_balancing_and_weights_change_what_is_said():
    _, found, named = bounded(Candidate("svm-linear", balance="50/50"), points())
    assert "leave-one-out" not in named
    assert any("true fraud rate" in note for note in found["notes"])
    sample = points()
    weighted = Sample(sample.features, sample.fraud, np.where(sample.fraud, 1.0, 9.0))
    assert bounded(Candidate("lda"), weighted)[1]["claims"] == round(2800**2 / 24_400)


def test_structural_risk_prefers_the_small_tree_that_training_error_does_not():
    def tree(depth):
        settings = {"depth": depth, "leaf_claims": 1, "pruning": 0.0}
        return bounded(Candidate("tree", settings), points(0.5))[1]

    stump, deep = tree(1), tree(12)
    assert stump["bounds"][0]["dimension"] == 3 + 1
    assert deep["training_error"] < stump["training_error"]
    assert bounds.structural_risk(stump) == stump["training_error"] + bounds.vc_term(4, 400)
    assert bounds.structural_risk(stump) < bounds.structural_risk(deep)
