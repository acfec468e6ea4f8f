"""What every model in the registry must do."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from claimsift.errors import InputError
from claimsift.evaluation.ranking import auc
from claimsift.files import json_text
from claimsift.models.family import Candidate, with_defaults
from claimsift.models.fitting import fit_candidate
from claimsift.models.registry import FAMILIES, MODEL_NAMES, check_candidate
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.predictor import Predictor

pytestmark = pytest.mark.filterwarnings("error")
LABELLED = [name for name in MODEL_NAMES if name != "profile-one-class"]


def usual(name):
    return Candidate(name, weight=FAMILIES[name].fraud_weights[0] if name in FAMILIES else 1.0)


def stored(fit):
    arrays = {}
    manifest = fit.export().model_dump(mode="json", context=arrays)
    assert all(array.dtype.kind in "biuf" for _, array in arrays.values())
    return Predictor.model_validate(manifest, context=dict(arrays.values()))


def with_values(sample, values, columns):
    inputs = tuple(sample.features.inputs[column] for column in columns)
    return replace(sample, features=Features(np.asfortranarray(values), inputs))


@pytest.fixture(scope="module")
def history(draw_claims):
    return draw_claims(700)


@pytest.fixture(scope="module")
def later(draw_claims):
    claims = draw_claims(500, seed=1)
    # A blank, an amount and a category that training never saw.
    claims.features.values[[0, 1, 2], [0, 0, 2]] = np.nan, 1e12, 3
    return claims


@pytest.fixture(scope="module")
def fits(history):
    return {name: fit_candidate(usual(name), history, 0) for name in MODEL_NAMES}


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_the_stored_model_scores_as_the_fit_does_alone_or_in_a_batch(name, fits, later):
    predictor, values = stored(fits[name]), later.features.values
    scores = predictor.score(values)
    assert scores == pytest.approx(fits[name].score(later.features), abs=1e-9)
    alone = [predictor.score(values[row : row + 1])[0] for row in range(10)]
    assert alone == pytest.approx(scores[:10], abs=1e-11)
    assert predictor.score(values[:0]).shape == (0,)
    stores_rows = name in ("knn", "kernel-density", "rbf-network") or (
        name.startswith("svm") and name != "svm-linear"
    )
    assert predictor.holds_claims == stores_rows
    assert fits[name].converged
    json_text({"details": [part.learned.describe() for part in fits[name].parts]})


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_a_seed_repeats(name, fits, history, later):
    again = fit_candidate(usual(name), history, 0)
    assert np.array_equal(again.score(later.features), fits[name].score(later.features))


@pytest.mark.parametrize("name", LABELLED)
def test_it_learns_and_its_reasons_point_to_fraud(name, fits, later):
    assert auc(fits[name].score(later.features), later.fraud) > 0.78
    values = later.features.values
    parts, at_fault = stored(fits[name]).explain(values), values[:, 2] == 1
    assert parts.shape == values.shape
    assert parts[at_fault, 2].mean() > 0 > parts[~at_fault, 2].mean()
    assert parts[values[:, 0] > 10_000, 0].mean() > 0 > parts[values[:, 0] < 1_000, 0].mean()
    assert parts[at_fault, 2].mean() > np.abs(parts[:, 1]).mean()


@pytest.mark.parametrize("name", [name for name in LABELLED if name != "profile"])
def test_a_fraud_weight_moves_the_boundary(name, history, later):
    light, heavy = (
        (fit_candidate(Candidate(name, weight=weight), history, 0).decide(later.features) > 0).sum()
        for weight in (1.0, 8.0)
    )
    assert heavy > light + 25


def awkward_samples(claims):
    values = claims.features.values
    rows = np.r_[np.flatnonzero(claims.fraud)[:4], np.flatnonzero(~claims.fraud)[:30]]
    yield "four frauds", claims.take(rows)
    yield "one fraud", claims.take(rows[3:])
    yield "one number", claims.keep([0])
    yield "categories with blanks", claims.keep([2, 3])
    yield (
        "collinear",
        with_values(claims, np.c_[values[:, [0, 2, 2]], 2 * values[:, 0]], [0, 2, 2, 0]),
    )
    flat = np.tile([5.0, np.nan, 1.0, np.nan], (len(claims), 1))
    yield "constant and blank", with_values(claims, flat, range(4))
    yield "separable", with_values(claims, claims.fraud[:, None] * 1.0, [2])
    yield "uneven weights", replace(claims, weight=np.resize([1.0, 1.0, 40.0], len(claims)))


@pytest.mark.parametrize("name", [name for name in MODEL_NAMES if name != "average"])
def test_awkward_folds_are_fitted_without_a_warning(name, draw_claims):
    for case, sample in awkward_samples(draw_claims(120)):
        fit = fit_candidate(usual(name), sample, 0)
        scores = stored(fit).score(sample.features.values)
        assert scores == pytest.approx(fit.score(sample.features), rel=1e-9, abs=1e-9), case
        json_text({"details": [part.learned.describe() for part in fit.parts]})


@pytest.mark.parametrize("name", FAMILIES)
def test_a_familys_own_settings_pass_the_check_and_nonsense_does_not(name):
    family = FAMILIES[name]
    for settings in (with_defaults(family.parameters, {}), *family.tuning):
        check_candidate(Candidate(name, settings, weight=family.fraud_weights[-1]))
    for key in family.parameters:
        for wrong in (float("nan"), float("inf"), -1000, "many", None, [1]):
            if wrong == "many" and family.parameters[key].names_category:
                continue
            with pytest.raises(InputError, match=key):
                check_candidate(Candidate(name, {key: wrong}))


@pytest.mark.parametrize(
    ("candidate", "words"),
    [
        (Candidate("svm-radail"), "svm-radial"),
        (Candidate("svm-radial", {"gama": 0.1}), 'did you mean "gamma"'),
        (Candidate("svm-linear", {"c": 1}), 'did you mean "C"'),
        (Candidate("network", {"hidden": 2.5}), "whole number"),
        (Candidate("network", {"hidden": True}), "whole number"),
        (Candidate("average", {"trees": 5}), "there are none"),
        (Candidate("lda", balance="20/70"), "add up to 100"),
        (Candidate("logistic", {"pairs": 1}), "true or false"),
        (Candidate("boosting", {"leaves": False}), "from 2 to 4,096"),
        (Candidate("svm-radial", {"rank": "full"}), '5,000 or "auto" or "exact"'),
        (Candidate("lda", weight=0), "balanced"),
        (Candidate("lda", steps=[{"step": "pac"}]), "pca"),
        (Candidate("lda", steps=[{"step": "pca", "components": 0}]), "from 1"),
    ],
)
def test_a_bad_candidate_is_refused_with_a_hint(candidate, words):
    with pytest.raises(InputError) as refusal:
        check_candidate(candidate)
    assert words in str(refusal.value)


def test_fits_leave_the_warning_filters_as_they_were(history):
    before = list(warnings.filters)
    fit_candidate(Candidate("ridge"), history, 0)
    assert warnings.filters == before
