"""Linear and generalised linear models of an amount.

A `Problem` has the encoded claims in `values`, and amounts or class numbers in `target`. Its
`power` is that of the Tweedie deviance: 0 for squared error, 1.5 for amounts with zeros, 2 for the
gamma. A `LearnedPredictor` scores claims with `decide`, on the scale of its `link` function, and
`export` returns a scorer of plain arrays to save for each output.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge, TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.scoring.model_file.prediction_artifact import LinkFunction
from claimsift.scoring.model_file.scorers.linear import Linear

# The number of reweighted least-squares steps in `glm_lasso`.
_LASSO_STEPS = 6
_TWEEDIE_POWER = 1.5


def _linear_predictor(
    link: LinkFunction, predict: Any, coefficients: np.ndarray, intercept: float
) -> LearnedPredictor:
    """Wrap a fitted linear model, whose function `predict` gives the mean amount."""

    def decide(values: np.ndarray) -> np.ndarray:
        mean = predict(values).reshape(-1, 1)
        return np.log(mean) if link == "log" else mean

    return LearnedPredictor(
        link=link,
        decide=decide,
        export=lambda: [Linear(coefficients=coefficients, intercept=intercept)],
    )


def _least_squares(model: Any, problem: Problem) -> LearnedPredictor:
    """Fit a scikit-learn linear regressor to the problem."""
    model.fit(problem.values, problem.target)
    return _linear_predictor("identity", model.predict, model.coef_, model.intercept_)


def linear(problem: Problem, _: float = 0) -> LearnedPredictor:
    """Fit ordinary least squares, which has nothing to tune."""
    # This tiny penalty only makes the solution unique where a category's indicators add up to 1.
    return _least_squares(Ridge(1e-6), problem)


def ridge(problem: Problem, penalty: float) -> LearnedPredictor:
    """Fit a ridge regression with this penalty."""
    return _least_squares(Ridge(penalty), problem)


def _lasso_for(residuals: np.ndarray, standard_errors: float) -> Lasso:
    """Return an unfitted lasso that drops coefficients within `standard_errors` of 0."""
    penalty = standard_errors * (residuals.std() or 1) / np.sqrt(len(residuals))
    return Lasso(penalty, precompute=True, max_iter=2_000)


def lasso(problem: Problem, standard_errors: float) -> LearnedPredictor:
    """Fit a lasso, with a penalty scaled to the residuals of least squares."""
    residuals = problem.target - linear(problem).decide(problem.values)[:, 0]
    return _least_squares(_lasso_for(residuals, standard_errors), problem)


def _rank(problem: Problem) -> int:
    """Return the number of linearly independent columns of the encoded claims, at least 1."""
    covariance = np.atleast_2d(np.cov(problem.values, rowvar=False))
    return max(int(np.linalg.matrix_rank(covariance, 1e-8, hermitian=True)), 1)


def principal_components(problem: Problem, share: float) -> LearnedPredictor:
    """Fit least squares on this share of the principal components."""
    pca = PCA(int(np.ceil(share * _rank(problem))), svd_solver="covariance_eigh")
    model = LinearRegression().fit(pca.fit_transform(problem.values), problem.target)
    coefficients = model.coef_ @ pca.components_
    intercept = model.intercept_ - pca.mean_ @ coefficients
    return _linear_predictor(
        "identity", lambda values: model.predict(pca.transform(values)), coefficients, intercept
    )


def partial_least_squares(problem: Problem, components: float) -> LearnedPredictor:
    """Fit partial least squares with at most this many components."""
    model = PLSRegression(min(int(components), _rank(problem)), scale=False)
    model.fit(problem.values, problem.target)
    intercept = model.predict(np.zeros_like(problem.values[:1])).item()
    return _linear_predictor("identity", model.predict, model.coef_.ravel(), intercept)


def fit_glm(problem: Problem, penalty: float) -> TweedieRegressor:
    """Fit a Tweedie model with a log link, and a ridge penalty that grows with the variance."""
    amounts = problem.target.clip(0)
    strength = penalty * np.clip(amounts.var(), 0.1, 20) / len(amounts)
    model = TweedieRegressor(
        power=problem.power, alpha=strength, link="log", solver="newton-cholesky", max_iter=30
    )
    return model.fit(problem.values, amounts)


def glm(problem: Problem, penalty: float) -> LearnedPredictor:
    """Fit a generalised linear model with the problem's deviance and this ridge penalty."""
    model = fit_glm(problem, penalty)
    return _linear_predictor("log", model.predict, model.coef_, model.intercept_)


def glm_lasso(problem: Problem, standard_errors: float) -> LearnedPredictor:
    """Fit a generalised linear model with a lasso penalty, given in standard errors.

    It starts from the ridge fit, and solves iteratively reweighted lassos, as glmnet does.
    """
    values, amounts, power = problem.values, problem.target, problem.power
    model = fit_glm(problem, penalty=1)
    fitted = model.predict(values)
    solver = _lasso_for((amounts - fitted) * fitted ** (1 - power), standard_errors)
    penalty = solver.alpha

    def loss(fit: np.ndarray) -> float:
        coefficients, intercept = fit[:-1], fit[-1]
        mean = np.exp((values @ coefficients + intercept).clip(-30, 30))
        deviance = mean_tweedie_deviance(amounts, mean, power=power)
        return float(deviance / 2 + penalty * np.abs(coefficients).sum())

    for _ in range(_LASSO_STEPS):
        mean = model.predict(values)
        weights = mean ** (2 - power)
        # scikit-learn rescales weights to a mean of 1, so the penalty is rescaled with them.
        solver.set_params(alpha=penalty / weights.mean())
        solver.fit(values, np.log(mean) + amounts / mean - 1, weights)
        # One large claim can make a full step overshoot.
        old, new = np.r_[model.coef_, model.intercept_], np.r_[solver.coef_, solver.intercept_]
        best = min((step * new + (1 - step) * old for step in (1, 0.5, 0.1, 0)), key=loss)
        model.coef_, model.intercept_ = best[:-1], best[-1]
    return _linear_predictor("log", model.predict, model.coef_, model.intercept_)


def tweedie(problem: Problem, penalty: float) -> LearnedPredictor:
    """Fit `glm` with the Tweedie deviance that allows for zeros."""
    return glm(replace(problem, power=_TWEEDIE_POWER), penalty)


def tweedie_lasso(problem: Problem, standard_errors: float) -> LearnedPredictor:
    """Fit `glm_lasso` with the Tweedie deviance that allows for zeros."""
    return glm_lasso(replace(problem, power=_TWEEDIE_POWER), standard_errors)
