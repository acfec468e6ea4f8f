"""Logistic regression with one penalty on all coefficients: ridge and lasso.

`C` is the inverse of the penalty.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

import threading

import numpy as np
from sklearn.linear_model import LogisticRegression

from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number
from claimsift.scoring.model_file.scorers.linear import Linear

# The most Newton steps in one fit of a logistic regression.
_MAX_STEPS = 100
# Beyond this many columns, conjugate gradients take a Newton step sooner than a factorisation.
WIDE_DESIGN = 500
# liblinear has one random generator for the whole process.
_LIBLINEAR = threading.Lock()


def fit_ridge(values: np.ndarray, design: Design, cost: float) -> LogisticRegression:
    """Fit a ridge logistic regression to `values`, with the design's labels and weights.

    `cost` is scikit-learn's C, the inverse of the penalty.
    """
    model = LogisticRegression(C=cost, solver="newton-cholesky", max_iter=_MAX_STEPS)
    if values.shape[1] > WIDE_DESIGN:
        model.set_params(solver="newton-cg", tol=1e-6)
    return model.fit(values, design.fraud, design.weight)


def has_converged(model: LogisticRegression) -> bool:
    """Return whether the solver stopped before its limit of steps."""
    return bool(model.n_iter_[0] < model.max_iter)


def _wrap(model: LogisticRegression) -> LearnedClassifier:
    """Wrap a fitted logistic regression as a learned classifier."""
    scorer = Linear(coefficients=model.coef_[0], intercept=model.intercept_[0])
    return LearnedClassifier(
        decide=model.decision_function, export=lambda: scorer, converged=has_converged(model)
    )


def _learn_ridge(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    return _wrap(fit_ridge(design.values, design, settings["C"]))


def _learn_lasso(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit a logistic regression with an L1 penalty, on centred columns."""
    # liblinear penalises the intercept, but hardly at all on this scale.
    model = LogisticRegression(
        C=settings["C"],
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=100,
        tol=1e-3,
        max_iter=_MAX_STEPS,
        random_state=seed,
    )
    centre = design.column_means
    with _LIBLINEAR:
        model.fit(design.values - centre, design.fraud, design.weight)
    model.intercept_ -= model.coef_ @ centre
    return _wrap(model)


RIDGE = Family(
    name="ridge",
    encode=curved_encoding,
    learn=_learn_ridge,
    parameters={"C": number(default=0.1, low=1e-9, high=1e12)},
    tuning=({}, {"C": 0.02}, {"C": 0.5}),
)
LASSO = Family(
    name="lasso",
    encode=curved_encoding,
    learn=_learn_lasso,
    parameters={"C": number(default=0.15, low=1e-9, high=1e12)},
    tuning=({}, {"C": 0.04}, {"C": 0.6}),
    most_claims=100_000,
)
