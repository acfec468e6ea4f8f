"""What is particular to each family."""

import threading
import warnings
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from claimsift.dataset.prepare import prepare
from claimsift.dataset.sample import Sample
from claimsift.dataset.settings import ClaimSettings
from claimsift.evaluation.probability import sigmoid
from claimsift.evaluation.ranking import auc
from claimsift.models.families import network
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.models.quiet import suppress_warnings
from claimsift.models.stacking import stack_weights
from claimsift.scoring.inputs.features import Features, Input

pytestmark = pytest.mark.filterwarnings("error")


def details(fit):
    return fit.parts[0].learned.describe()


def test_lda_gives_the_textbooks_table(public_data):
    settings = ClaimSettings(target="default", drop=("income",))
    sample = prepare(public_data / "Default.csv", settings).labelled.sample
    assert sorted(sample.features.names) == ["balance", "student"]
    flagged = fit_candidate(Candidate("lda"), sample, 0).decide(sample.features) > 0
    assert ((sample.fraud & ~flagged).sum(), (flagged & ~sample.fraud).sum()) == (252, 23)


def test_naive_bayes_smooths_and_leaves_blanks_out():
    values = np.array([[0, 0, 1, np.nan, 0, 1, 1, 1, 1, np.nan]]).T
    fault = Input(name="fault", kind="category", levels=("a", "b"))
    sample = Sample(Features(values, (fault,)), np.arange(10) < 4, np.ones(10))
    fit = fit_candidate(Candidate("naive-bayes"), sample, 0)
    odds = np.exp(fit.score(Features(np.array([[0], [1], [np.nan], [2]]), (fault,))))
    assert odds / (4 / 6) == pytest.approx([(3 / 5) / (2 / 7), (2 / 5) / (5 / 7), 1, 1])


@pytest.mark.parametrize("name", ["lda", "pls", "ridge"])
def test_a_claim_counts_in_a_fit_as_the_root_of_its_weight_in_copies(name, draw_claims):
    claims = draw_claims(1500).keep([0, 2])
    copies = np.where(~claims.fraud & (claims.features.values[:, 1] == 0), 3, 1)
    tempered = np.where(claims.fraud, 1.0, copies**2.0)
    tempered[~claims.fraud] *= copies[~claims.fraud].sum() / tempered[~claims.fraud].sum()
    weighted, copied, plain = (
        fit_candidate(Candidate(name), sample, 0).score(claims.features)
        for sample in (
            replace(claims, weight=tempered),
            claims.take(np.repeat(np.arange(len(claims)), copies)),
            claims,
        )
    )
    assert np.abs(weighted - copied).mean() < np.abs(plain - copied).mean() / 5


@pytest.mark.parametrize(
    ("balance", "weight"),
    [("50/50", 1.0), ("5/95", 1.0), ("smote", 1.0), ("none", 9.0), ("40/60", "balanced")],
)
def test_probabilities_come_back_to_the_true_rate(balance, weight, draw_claims):
    claims = draw_claims(3000).keep([0, 1, 2])
    fit = fit_candidate(Candidate("ridge", {"C": 5}, balance, weight), claims, 0)
    assert sigmoid(fit.score(claims.features)).mean() == pytest.approx(claims.fraud_rate, abs=0.025)
    assert abs(sigmoid(fit.decide(claims.features)).mean() - claims.fraud_rate) > 0.08


def test_rules_cover_each_claim_once_at_the_true_rate(draw_claims):
    claims = draw_claims(2000)
    rules = details(fit_candidate(Candidate("tree", balance="50/50", weight=3.0), claims, 0))[
        "rules"
    ]
    assert sum(rule["share"] for rule in rules) == pytest.approx(1)
    assert sum(rule["share"] * rule["fraud_rate"] for rule in rules) == pytest.approx(
        claims.fraud_rate
    )
    assert 'fault is "Own <b>"' in rules[0]["conditions"]


def test_rules_are_in_the_files_units():
    age = np.resize([*range(20, 70), *[np.nan] * 10], 1200)
    fraud = np.isnan(age) | ((age > 30) & (age <= 45))
    sample = Sample(
        Features(age[:, None], (Input(name="Age", kind="number"),)), fraud, np.ones(1200)
    )
    rules = details(fit_candidate(Candidate("tree"), sample, 0))["rules"]
    honest = {rule["conditions"][0] for rule in rules if rule["fraud_rate"] == 0}
    assert honest == {"Age is up to 30", "Age is over 45"}
    suspect = " ".join(rule["conditions"][0] for rule in rules if rule["fraud_rate"] == 1)
    assert "Age is over 30 up to 45" in suspect
    assert "blank" in suspect


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_pruning_shrinks_the_tree(criterion, draw_claims):
    claims = draw_claims(2000)
    sizes = [
        len(details(fit_candidate(Candidate("tree", settings), claims, 0))["rules"])
        for settings in ({"criterion": criterion, "pruning": share} for share in (0, 0.02, 1))
    ]
    assert sizes[0] > sizes[1] > sizes[2] == 1


@pytest.mark.parametrize("name", ["forest", "bagging"])
@pytest.mark.parametrize(("balance", "weight"), [("none", 1.0), ("50/50", 1.0), ("none", 5.0)])
def test_trees_that_find_no_split_vote_the_fraud_rate(name, balance, weight):
    random = np.random.default_rng(0)
    # Only the first flag is common enough to fill a leaf.
    values = (random.random((1000, 4)) < [0.3, 0.004, 0.004, 0.004]).astype(float)
    fraud = random.random(1000) < 0.08 + 0.5 * values[:, 0]
    flags = tuple(Input(name=flag, kind="category", levels=("No", "Yes")) for flag in "abcd")
    sample = Sample(Features(values, flags), fraud, np.ones(1000))
    for claims in sample, sample.keep([1, 2, 3]):
        fit = fit_candidate(Candidate(name, balance=balance, weight=weight), claims, 0)
        score = fit.score(claims.features)
        assert sigmoid(score).mean() == pytest.approx(claims.fraud_rate, abs=0.03)
        assert fit.export().score(claims.features.values) == pytest.approx(score)
    evenly = fit_candidate(Candidate(name, balance="50/50"), sample, 0)
    assert np.array_equal(evenly.decide(sample.features) > 0, values[:, 0] == 1)


def test_stepwise_and_vip_find_the_columns_that_matter(draw_claims):
    claims = draw_claims(2000)
    stepwise = details(fit_candidate(Candidate("stepwise", {"stop": "bic"}), claims, 0))
    assert stepwise["stepwise"]["kept"] == ["fault", "amount"]
    vip = details(fit_candidate(Candidate("pls"), claims, 0))["vip"]
    assert np.mean(np.square(list(vip.values()))) == pytest.approx(1)
    assert min(vip["fault"], vip["amount"]) > 1 > max(vip["age"], vip["garage"])


def test_a_stack_trusts_the_member_that_knows():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 2))
    fraud = random.random(5000) < sigmoid(scores @ [1.0, -0.3] - 2)
    weights, intercept = stack_weights(scores, fraud, np.ones(5000))
    assert weights == pytest.approx([1, 0], abs=0.1)
    assert intercept == pytest.approx(-2, abs=0.15)


def test_a_stack_gives_no_credit_for_memorising(draw_claims):
    claims = draw_claims(1000)
    noise = replace(claims, fraud=np.random.default_rng(0).permutation(claims.fraud))
    assert sum(details(fit_candidate(Candidate("stack"), noise, 0))["stack"].values()) < 1


@pytest.mark.parametrize("name", ["tree", "naive-bayes", "svm-linear", "average"])
@pytest.mark.parametrize("step", ["pca", "kernel-pca"])
def test_steps_come_before_any_family_and_are_stored(name, step, draw_claims):
    later = draw_claims(400, seed=1)
    candidate = Candidate(name, weight="balanced", steps=[{"step": step, "components": 50}])
    fit = fit_candidate(candidate, draw_claims(400), 0)
    assert auc(fit.score(later.features), later.fraud) > 0.65
    assert f"{step} components 50" in candidate.name
    predictor, values = fit.export(), later.features.values
    assert predictor.score(values) == pytest.approx(fit.score(later.features), abs=1e-9)
    assert predictor.holds_claims == (step == "kernel-pca")
    parts, at_fault = predictor.explain(values[:100]), values[:100, 2] == 1
    assert parts[at_fault, 2].mean() > parts[~at_fault, 2].mean()


def test_unscaled_amounts_and_a_huge_cost_end_in_a_reported_fit(draw_claims):
    claims = draw_claims(400)
    claims.features.values[:, 0] *= 1e6
    linear, radial = (
        fit_candidate(Candidate(name, {"C": 1e10}), claims, 0)
        for name in ("svm-linear", "svm-radial")
    )
    assert auc(linear.score(claims.features), claims.fraud) > 0.8
    assert np.isfinite(radial.score(claims.features)).all()
    assert not radial.converged


def test_a_fit_that_stops_early_says_so_without_a_warning(draw_claims, monkeypatch):
    monkeypatch.setattr(network, "_MAX_STEPS", 2)
    assert not fit_candidate(Candidate("network"), draw_claims(200), 0).converged


def test_only_a_fitting_thread_is_kept_quiet():
    started, released, ended = threading.Event(), threading.Event(), []

    def fit():
        with suppress_warnings():
            started.set()
            released.wait(10)
            warnings.warn("from a library", stacklevel=1)
            ended.append(True)

    thread = threading.Thread(target=fit)
    with suppress_warnings():
        thread.start()
        started.wait(10)
    try:
        with pytest.raises(UserWarning):
            warnings.warn("the caller's own", stacklevel=1)
    finally:
        released.set()
        thread.join()
    assert ended


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("qda", "curvature"),
        ("svm-radial", "coefficients"),
        ("knn", "votes"),
        ("network", "biases"),
        ("profile", "metric"),
    ],
)
def test_a_scorer_refuses_arrays_that_do_not_fit_together(name, array, draw_claims):
    scorer = fit_candidate(Candidate(name), draw_claims(100), 0).export().members[0].scorer
    with pytest.raises(ValidationError):
        type(scorer)(**dict(scorer) | {array: getattr(scorer, array)[:1]})
