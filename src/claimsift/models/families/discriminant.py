"""Linear, quadratic and regularised discriminant analysis.

`pooling` is the share by which a class's covariance moves towards that of both classes, and
`shrinkage` the share by which it then moves towards a multiple of the identity.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.scoring.model_file.scorers.quadratic import Quadratic

# This is added to every variance. A category's indicators sum to 1, so their covariance matrix
# would otherwise have no inverse.
_LEAST_VARIANCE = {"linear": 1e-6, "quadratic": 1e-3}


@dataclass
class _Covariance:
    """Friedman's regularised covariance: shrunk towards the pooled one, then towards a sphere.

    `least` is added to every variance.
    """

    shrinkage: float
    least: float
    pooled: np.ndarray | float = 0.0
    pooling: float = 0.0

    def fit(self, values: np.ndarray) -> Self:
        """Estimate one class's covariance, as scikit-learn's `covariance_estimator` must."""
        mixed = (1 - self.pooling) * _covariance_of(values) + self.pooling * self.pooled
        sphere = self.shrinkage * mixed.diagonal().mean() + self.least
        self.covariance_ = (1 - self.shrinkage) * mixed + sphere * np.eye(len(mixed))
        return self


def _covariance_of(values: np.ndarray) -> np.ndarray:
    """Return the maximum-likelihood covariance matrix of the columns."""
    return np.atleast_2d(np.cov(values, rowvar=False, bias=True))


def _unweighted_claims(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return values, labels and class priors. The library takes no weights, so rows repeat."""
    rows = []
    for members in (np.flatnonzero(~design.fraud), np.flatnonzero(design.fraud)):
        weight = design.weight[members]
        # The library also needs two claims of each class.
        # Unequal weights get twice the rows, drawn at even steps of the cumulative weight.
        count = max(len(members), 2) * (1 if np.ptp(weight) == 0 else 2)
        points = (np.arange(count) + 0.5) / count * weight.sum()
        rows.append(members[np.searchsorted(weight.cumsum(), points)])
    chosen, priors = np.concatenate(rows), np.bincount(design.fraud, design.weight)
    return design.values[chosen], design.fraud[chosen], priors / priors.sum()


def _learn_linear(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit linear discriminant analysis."""
    values, fraud, priors = _unweighted_claims(design)
    covariance = _Covariance(settings["shrinkage"], least=_LEAST_VARIANCE["linear"])
    model = LinearDiscriminantAnalysis("lsqr", priors=priors, covariance_estimator=covariance)
    model.fit(values, fraud)
    scorer = Linear(coefficients=model.coef_[0], intercept=model.intercept_[0])
    return LearnedClassifier(decide=model.decision_function, export=lambda: scorer)


def _export(model: QuadraticDiscriminantAnalysis) -> Quadratic:
    """Return the difference of the two classes' log densities and log priors as a scorer."""
    curvature, coefficients, intercept = [], [], []
    for axes, variances, mean, prior in zip(
        model.rotations_, model.scalings_, model.means_, model.priors_, strict=True
    ):
        precision = axes / variances @ axes.T
        curvature.append(-precision / 2)
        coefficients.append(precision @ mean)
        intercept.append(np.log(prior) - (mean @ precision @ mean + np.log(variances).sum()) / 2)
    return Quadratic(
        curvature=curvature[1] - curvature[0],
        coefficients=coefficients[1] - coefficients[0],
        intercept=intercept[1] - intercept[0],
    )


def _learn_quadratic(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit quadratic discriminant analysis, regularised by `pooling` and `shrinkage`."""
    values, fraud, priors = _unweighted_claims(design)
    pooled = priors[0] * _covariance_of(values[~fraud]) + priors[1] * _covariance_of(values[fraud])
    pooling = settings.get("pooling", 0.0)  # QDA has no such setting.
    covariance = _Covariance(settings["shrinkage"], _LEAST_VARIANCE["quadratic"], pooled, pooling)
    model = QuadraticDiscriminantAnalysis(
        solver="eigen", priors=priors, covariance_estimator=covariance
    ).fit(values, fraud)
    return LearnedClassifier(decide=model.decision_function, export=partial(_export, model))


LDA = Family(
    name="lda",
    encode=standard_encoding,
    learn=_learn_linear,
    parameters={"shrinkage": number(default=0.0, low=0, high=1)},
    tuning=({}, {"shrinkage": 0.1}, {"shrinkage": 0.5}),
    fraud_weights=(1.0, "balanced"),
)

QDA = Family(
    name="qda",
    encode=standard_encoding,
    learn=_learn_quadratic,
    parameters={"shrinkage": number(default=0.3, low=0, high=1)},
    tuning=({}, {"shrinkage": 0.0}, {"shrinkage": 0.8}),
    fraud_weights=(1.0,),
)

RDA = replace(
    QDA,
    name="rda",
    parameters={"pooling": number(default=0.9, low=0, high=1), **QDA.parameters},
    tuning=({}, {"pooling": 0.5}, {"shrinkage": 0.05}),
)
