"""Families and steps, held to a library's own result or to one worked out another way."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.decomposition import KernelPCA
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import logit, sigmoid
from claimsift.evaluation.ranking import auc
from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.extraction import extract
from claimsift.models.families.penalised import fit_ridge
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.scoring.inputs.features import Features, Input
from claimsift.scoring.model_file.scorers.base import occlusion
from claimsift.scoring.model_file.scorers.quadratic import Quadratic
from claimsift.scoring.model_file.terms import encode

pytestmark = pytest.mark.filterwarnings("error")


def sample_of(values, fraud, levels=()):
    """Numbers, after a first column that is a category if it has `levels`."""
    inputs = [Input(name=f"x{k}", kind="number") for k in range(values.shape[1])]
    if levels:
        inputs[0] = Input(name="cover", kind="category", levels=levels)
    return Sample(Features(np.asfortranarray(values), tuple(inputs)), fraud, np.ones(len(fraud)))


@pytest.fixture(scope="module")
def ring():
    values = np.random.default_rng(0).normal(size=(1_000, 2))
    return sample_of(values, np.hypot(*values.T) + 0.2 * np.sin(99 * values[:, 0]) > 1.8)


def test_gaussian_naive_bayes_is_the_librarys_and_a_blank_is_no_evidence(ring):
    fit = fit_candidate(Candidate("gaussian-naive-bayes", {"variance_floor": 1e-9}), ring, 0)
    values = ring.features.values
    for blank, known in (([], [0, 1]), ([1], [0])):
        peer = GaussianNB().fit(values[:, known], ring.fraud)
        expected = np.diff(peer.predict_log_proba(values[:, known]))[:, 0]
        asked = np.where(np.isin([0, 1], blank), np.nan, values)
        assert fit.export().score(asked) == pytest.approx(expected, abs=1e-6)


def test_the_kernel_density_score_is_the_ratio_of_the_librarys_densities(ring):
    (member,) = fit_candidate(Candidate("kernel-density"), ring, 0).export().members
    rows, width = encode(member.terms, ring.features.values), (2 * member.scorer.gamma) ** -0.5
    honest, frauds = (
        np.exp(KernelDensity(bandwidth=width).fit(rows[members]).score_samples(rows[:50]))
        * (2 * np.pi * width**2 * members.sum())
        + members.mean()
        for members in (~ring.fraud, ring.fraud)
    )
    assert member.scorer.score(rows[:50]) == pytest.approx(np.log(frauds / honest))
    assert member.scorer.score(rows[:1] + 1e3) == pytest.approx(logit(ring.fraud_rate))


# The radial-basis network sees a number only by its eighths.
@pytest.mark.parametrize(("name", "least"), [("rbf-network", 0.85), ("deep-network", 0.95)])
def test_a_network_finds_a_boundary_that_no_line_can(name, least, ring):
    fit = fit_candidate(Candidate(name), ring.take(np.arange(700)), 0)
    assert auc(fit.score(ring.features)[700:], ring.fraud[700:]) > least


def test_early_stopping_keeps_the_best_epoch_and_learns_no_noise():
    random = np.random.default_rng(0)
    noise = sample_of(random.normal(size=(400, 20)), random.random(400) < 0.3)
    settings = {"layers": 3, "penalty": 0}
    fit = fit_candidate(Candidate("deep-network", settings), noise, 0)
    facts = fit.parts[0].learned.describe()["early_stopping"]
    assert facts["epochs"] == facts["best_epoch"] + 8 < 20
    assert len(fit.export().members[0].scorer.layers) == 2
    cut = Candidate("deep-network", settings | {"epochs": facts["best_epoch"]})
    short = fit_candidate(cut, noise, 0)
    assert np.array_equal(short.score(noise.features), fit.score(noise.features))
    assert fit.converged and not short.converged


@pytest.mark.parametrize("levels", [("A", "B"), ("A", "B", "Small")])
def test_each_segment_gets_the_fit_of_its_own_claims(levels):
    random = np.random.default_rng(0)
    cover, x = np.resize([0, 1], 800), random.normal(size=800)
    cover[:30] = len(levels) - 1
    fraud = random.random(800) < sigmoid(np.where(cover == 0, 2 * x, -1 - 2 * x))
    sample = sample_of(np.c_[cover, x], fraud, levels)
    fit, design = fit_candidate(Candidate("segmented"), sample, 0), curved_encoding(sample, 0)
    for place, level in enumerate(levels):
        rows = (cover == place) | (level == "Small")
        part = replace(design, fraud=fraud[rows], weight=design.weight[rows])
        peer = fit_ridge(design.values[rows], part, 0.1).decision_function(design.values)
        assert fit.score(sample.features)[cover == place] == pytest.approx(peer[cover == place])


@pytest.mark.parametrize(("replacement", "variance"), [(True, 1.0), (False, 0.368 / 0.632)])
def test_a_trees_draw_varies_as_it_should_with_and_without_replacement(replacement, variance):
    side, fraud = np.resize([0.0, 1.0], 800), np.resize([1, 1, 0, 1, 0, 1, 0, 0], 800) > 0
    settings = {"trees": 600, "replacement": replacement}
    fit = fit_candidate(Candidate("bagging", settings), sample_of(side[:, None], fraud), 0)
    trees = fit.export().members[0].scorer
    rates = trees.base + 600 * trees.value[1::3]
    assert rates.mean() == pytest.approx(0.25, abs=0.004)
    assert rates.var() == pytest.approx(variance * 0.25 * 0.75 / 400, rel=0.15)


def test_a_forest_with_replacement_is_stored_whatever_it_could_split(draw_claims):
    claims = draw_claims(300)
    rare = (np.arange(300) < 7)[:, None] * 1.0
    for sample in (claims, sample_of(rare, claims.fraud), sample_of(0 * rare, claims.fraud)):
        fit = fit_candidate(Candidate("forest", {"replacement": True}), sample, 0)
        scores = fit.export().score(sample.features.values)
        assert scores == pytest.approx(fit.score(sample.features), abs=1e-9)
        assert sigmoid(scores).mean() == pytest.approx(claims.fraud_rate, abs=0.02)


@pytest.mark.parametrize(("kernel", "name"), [("radial", "rbf"), ("polynomial", "poly")])
def test_stored_kernel_components_are_the_librarys(kernel, name, ring):
    step = {"step": "kernel-pca", "kernel": kernel, "gamma": 0.3, "components": 3}
    _, projection, design = extract(step, ring.take(np.arange(150)), 0)
    peer = KernelPCA(3, kernel=name, gamma=0.3, eigen_solver="dense").fit(design.values)
    others = design.values[:20] + 0.1
    assert abs(projection.components(others)) == pytest.approx(
        abs(peer.transform(others)), abs=1e-7
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_gini_split_is_the_one_with_the_largest_chi_square(seed):
    random = np.random.default_rng(seed)
    marks, fraud = random.random((500, 12)) < np.linspace(0.1, 0.6, 12), random.random(500) < 0.2
    settings = {"criterion": "gini", "depth": 1, "pruning": 0}
    fit = fit_candidate(Candidate("tree", settings), sample_of(marks * 1.0, fraud), 0)
    tables = [crosstab(column, fraud).count for column in marks.T]
    statistics = [chi2_contingency(table, correction=False).statistic for table in tables]
    assert fit.export().members[0].scorer.column[0] == np.argmax(statistics)


def test_a_quadratics_parts_are_the_falls_in_its_score():
    random = np.random.default_rng(0)
    curvature, design = random.normal(size=(2, 5, 5))
    scorer = Quadratic(curvature=curvature, coefficients=random.normal(size=5), intercept=1)
    asked = design, np.eye(4)[[0, 0, 1, 3, 3]], random.normal(size=5)
    assert scorer.explain(*asked) == pytest.approx(occlusion(scorer.score, *asked))
