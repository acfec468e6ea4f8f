import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

from claimsift.models import ProfileClassifier
from claimsift.models.profile.separation import ClassClaims, Separation

GROUPS = np.array([0, 1, 2, 3, 3, 3, 4])


def claims(count, seed=0):
    """Group 0 (a number) and group 3 (a category) cause fraud; group 4 is constant."""
    random = np.random.default_rng(seed)
    numbers, category = random.normal(size=(count, 3)), random.integers(0, 3, count)
    log_odds = 1.2 * numbers[:, 0] + 2 * (category == 1) - 4
    rows = np.column_stack([numbers, np.eye(3)[category], np.full(count, 0.1)])
    return rows, (log_odds + random.logistic(size=count) > 0).astype(int), log_odds


@pytest.mark.parametrize("count", [3000, 40_000])
def test_profiles_weight_the_causes_and_rank_nearly_as_the_truth_does(count):
    model = ProfileClassifier(groups=GROUPS).fit(*claims(count)[:2])
    assert model.weights_.shape == (2, 5) and model.weights_.min() >= 0
    assert model.weights_.sum(axis=1) == pytest.approx([1, 1])
    assert (model.weights_[:, [0, 3]].min(axis=1) > model.weights_[:, [1, 2]].max(axis=1)).all()
    assert not model.weights_[:, 4].any()
    assert model.prototypes_.shape == (2, 1, 7)
    assert model.prototypes_[1, 0, 0] > model.prototypes_[0, 0, 0] + 0.5
    later, fraud, log_odds = claims(5000, seed=1)
    auc = roc_auc_score(fraud, model.decision_function(later))
    assert auc > roc_auc_score(fraud, log_odds) - 0.01


def test_prototypes_are_added_when_a_class_has_two_kinds_of_claim():
    rows = np.random.default_rng(0).normal(size=(2000, 6))
    fraud = rows[:, 0] * rows[:, 1] > 0
    model = ProfileClassifier().fit(rows[:1000], fraud[:1000])
    assert model.prototypes_.shape[1] > 1
    assert model.score(rows[1000:], fraud[1000:]) > 0.9


@pytest.mark.parametrize("one_class", [False, True])
def test_the_documented_formula_gives_the_decision(one_class):
    rows, fraud, _ = claims(500)
    model = ProfileClassifier(one_class=one_class, n_prototypes=3, groups=GROUPS).fit(rows, fraud)
    honest, *other = (
        ((rows[:, None] - prototypes) ** 2 @ metric).min(axis=1)
        for metric, prototypes in zip(model.metric_, model.prototypes_, strict=True)
    )
    assert len(other) == (0 if one_class else 1)
    assert model.decision_function(rows) == pytest.approx(
        honest - sum(other) + model.offset_, abs=1e-10
    )


def test_units_do_not_matter():
    rows, fraud, _ = claims(1000)
    in_cents = rows * [1e6, 1, 1, 1, 1, 1, 1] + [1e8, 0, 0, 0, 0, 0, 0]
    plain, scaled = (
        ProfileClassifier().fit(table, fraud).decision_function(table) for table in (rows, in_cents)
    )
    assert scaled == pytest.approx(plain, abs=0.05)


def test_a_penalty_evens_the_weights():
    weak, strong = (
        ProfileClassifier(groups=GROUPS, penalty=penalty).fit(*claims(2000)[:2]).weights_.max()
        for penalty in (0.1, 100)
    )
    assert weak > strong + 0.1 and strong == pytest.approx(0.25, abs=0.03)


def test_the_gradient_is_that_of_the_loss():
    random = np.random.default_rng(0)
    classes = [ClassClaims(random.normal(size=(90, 4)), random.random(90)) for _ in range(2)]
    separation = Separation(classes, np.array([1, 0, 2, 1]), penalty=0.05)
    anchors, point = random.normal(size=(2, 2, 4)), random.normal(size=24) / 2
    differences = [
        (separation.loss(point + step, anchors)[0] - separation.loss(point - step, anchors)[0])
        / 2e-3
        for step in 1e-3 * np.eye(24)
    ]
    assert separation.loss(point, anchors)[1] == pytest.approx(differences, abs=2e-4)


def test_one_class_needs_no_labels_and_flags_beyond_its_quantile():
    rows = claims(2000)[0]
    model = ProfileClassifier(one_class=True, quantile=0.95, groups=GROUPS).fit(rows)
    assert model.predict(rows).sum() == 100
    assert model.weights_.sum(axis=1) == pytest.approx([1])
    assert model.predict(rows[:20] + 12 * np.eye(7)[1]).all()


def test_one_class_with_labels_learns_from_honest_claims_alone():
    rows, fraud, _ = claims(1000)
    labelled = ProfileClassifier(one_class=True).fit(rows, fraud)
    honest = ProfileClassifier(one_class=True).fit(rows[fraud == 0])
    assert labelled.decision_function(rows) == pytest.approx(honest.decision_function(rows))


@pytest.mark.parametrize("one_class", [False, True])
def test_claims_that_are_all_alike_are_scored_alike(one_class):
    rows = np.ones((6, 2))
    model = ProfileClassifier(one_class=one_class).fit(rows, [0, 0, 0, 0, 1, 1])
    assert model.decision_function(rows) == pytest.approx(np.zeros(6), abs=1e-6)


@pytest.mark.parametrize("groups", [[0, 1], [-1] * 7, [0.5] * 7])
def test_bad_groups_are_refused(groups):
    with pytest.raises(ValueError, match="each of 7 columns"):
        ProfileClassifier(groups=groups).fit(*claims(200)[:2])


def test_a_fit_cut_short_says_so():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not ProfileClassifier(max_iter=1).fit(*claims(500)[:2]).converged_


def test_it_ranks_the_next_year_of_the_thesis_claims(public_data):
    table = pd.read_csv(public_data / "carclaims.csv", keep_default_na=False)
    fraud, earlier = table.pop("FraudFound") == "Yes", table.pop("Year") < 1996
    parts = [pd.get_dummies(table[[name]]) for name in table if name != "PolicyNumber"]
    groups = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    rows = pd.concat(parts, axis=1)
    model = ProfileClassifier(groups=groups).fit(rows[earlier], fraud[earlier])
    assert roc_auc_score(fraud[~earlier], model.decision_function(rows[~earlier])) > 0.68
