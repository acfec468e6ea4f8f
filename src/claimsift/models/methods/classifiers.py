"""Classifiers whose log-odds are linear in the encoded claim."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from claimsift.dataset.sample import Sample
from claimsift.models.encodings.ranges import indicator_encoding
from claimsift.models.family import Design
from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.scoring.model_file.scorers.linear import Linear


def _centred(columns: np.ndarray) -> np.ndarray:
    """A column for each class, less their mean, so that a part speaks for a class or against it."""
    columns = columns.reshape(len(columns), -1)
    if columns.shape[1] == 1:
        return columns * [-0.5, 0.5]
    return columns - columns.mean(axis=1, keepdims=True)


def _learned(
    decide: Callable[[np.ndarray], np.ndarray], coefficients: np.ndarray, intercepts: np.ndarray
) -> LearnedPredictor:
    lines = zip(_centred(coefficients.T).T, _centred(intercepts[None])[0], strict=True)
    scorers = [Linear(coefficients=slopes, intercept=level) for slopes, level in lines]
    return LearnedPredictor("log", lambda values: _centred(decide(values)), lambda: scorers)


def logistic(problem: Problem, penalty: float) -> LearnedPredictor:
    model = LogisticRegression(C=1 / penalty, max_iter=200, tol=3e-4)
    model.fit(problem.values, problem.target)
    return _learned(model.decision_function, model.coef_, model.intercept_)


def discriminant(problem: Problem, shrinkage: float) -> LearnedPredictor:
    model = LinearDiscriminantAnalysis("lsqr", shrinkage).fit(problem.values, problem.target)
    return _learned(model.decision_function, model.coef_, model.intercept_)


def marked(sample: Sample, seed: int) -> Design:
    """A mark for each value or range. Of many values, one marks those that lean to the class."""
    design = indicator_encoding(sample, seed)
    terms = tuple(
        term.model_copy(update={"table": 1.0 * (term.table > 0)}) for term in design.terms
    )
    return replace(design, values=1.0 * (design.values > 0), terms=terms)


def naive_bayes(problem: Problem, smoothing: float) -> LearnedPredictor:
    model = MultinomialNB(alpha=smoothing).fit(problem.values, problem.target)
    return _learned(model.predict_joint_log_proba, model.feature_log_prob_, model.class_log_prior_)
