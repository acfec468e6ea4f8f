"""The contract that every method of the registry keeps."""

import numpy as np
import pytest
from sklearn.metrics import d2_tweedie_score, log_loss, mean_tweedie_deviance

import claimsift
from claimsift.models.methods.linear import fit_glm, glm_lasso
from claimsift.models.methods.method import Problem
from claimsift.models.methods.registry import METHODS
from claimsift.monitoring.prediction_figures import Judged, deviance

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
EVERY = [(task, name) for task, methods in METHODS.items() for name in methods]


@pytest.mark.parametrize(("task", "name"), EVERY)
def test_a_method_beats_the_baseline_and_is_saved_whole(fit, few, costs, tmp_path, task, name):
    model, later = fit(few, task, model=name), costs[1].head(300)
    assert model.summary["model"] == name
    assert model.summary["saved_model_gap"] <= 1e-9
    assert model.summary["holds_claims"] == (name == "knn")
    model.save(tmp_path / "model")
    scored = claimsift.load(tmp_path / "model").score(later)
    if task == "number":
        error = (scored["predicted"] - later["cost"]).abs().mean()
        assert error < 0.85 * (few["cost"].mean() - later["cost"]).abs().mean()
        assert scored.eval("0 <= predicted_low <= predicted <= predicted_high").all()
        assert scored.eval("predicted_low <= cost <= predicted_high").mean() > 0.82
    else:
        probabilities = scored.filter(like="probability_")
        assert np.allclose(probabilities.sum(axis=1), 1)
        assert (probabilities.idxmax(axis=1) == "probability_" + scored["predicted"]).all()
        right = (scored["predicted"] == later["peril"]).mean()
        assert right > later["peril"].value_counts(normalize=True).max() + 0.05
        assert probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.1)
    # In a linear model, the estimate speaks for neither of the classes that cost a middling sum.
    explained = scored if task == "number" else scored[scored["predicted"] == "Glass"]
    assert explained["reason_1"].str.startswith("estimate is").mean() > 0.4
    alone = model.score(later.head(1)).iloc[0]
    assert alone["predicted"] == pytest.approx(scored["predicted"][0])
    assert alone["reason_1"] == scored["reason_1"][0]


@pytest.mark.parametrize("name", ["logistic", "naive-bayes", "forest", "boosting"])
def test_two_classes(fit, few, name):
    two = few.assign(peril=few["peril"].where(few["peril"] == "Glass", "Other"))
    assert fit(two, "class", model=name).expected["accuracy"].value > 0.8


@pytest.mark.parametrize("power", [0, 1.5, 2])
def test_the_deviance_is_scikit_learns(models, power):
    actual, predicted = np.random.default_rng(0).lognormal(size=(2, 50))
    wanted = mean_tweedie_deviance(actual, predicted, power=power)
    assert deviance(actual, predicted, power).mean() == pytest.approx(wanted)
    kind = models["number"].target.model_copy(update={"power": power})
    figures = Judged(kind, actual, predicted[:, None].repeat(3, axis=1)).figures
    assert figures["d2"] == pytest.approx(d2_tweedie_score(actual, predicted, power=power))


def test_the_log_loss_is_scikit_learns(models):
    random = np.random.default_rng(0)
    actual, predicted = random.integers(0, 4, 50), random.dirichlet(np.ones(4), 50)
    figures = Judged(models["class"].target, 1.0 * actual, predicted).figures
    assert figures["log_loss"] == pytest.approx(log_loss(actual, predicted))


@pytest.mark.parametrize("power", [1.5, 2])
def test_the_lasso_of_a_glm_has_the_stated_penalty(power):
    """At the optimum, the gradient of each coefficient that is not 0 equals the penalty."""
    generator = np.random.default_rng(0)
    values = generator.normal(size=(2_000, 5))
    amounts = generator.gamma(2, np.exp(values @ [1, -0.6, 0.3, 0, 0]))
    amounts /= amounts.mean()
    problem = Problem(values, amounts, 0, power, 0)
    start = fit_glm(problem, 1).predict(values)
    penalty = 2 * ((amounts - start) * start ** (1 - power)).std() / np.sqrt(len(amounts))
    mean = np.exp(glm_lasso(problem, 2).decide(values)[:, 0])
    gradient = values.T @ ((amounts - mean) * mean ** (1 - power)) / len(amounts)
    assert np.abs(gradient[:3]) == pytest.approx(penalty, rel=0.01)
