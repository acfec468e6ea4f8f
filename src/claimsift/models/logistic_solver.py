"""Logistic regression with a normal prior on each coefficient, solved from a given start.

One fit of the logistic family solves this several times, each near the last solution. L-BFGS needs
few steps where the curvature is the identity, so it runs in coordinates that make it so.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from claimsift.evaluation.probability import claim_losses, sigmoid
from claimsift.models.curvature import Curvature

# A gradient of this size is a thousandth of a standard error from the optimum.
_TOLERANCE = 1e-3
_STEPS_FOR_A_CURVATURE, _MAX_CURVATURES = 10, 20

# Multiplies a vector by the inverse of a triangular factor (False), or of its transpose (True).
Whitening = Callable[[np.ndarray, bool], np.ndarray]


@dataclass(frozen=True)
class LogisticSolution:
    """Coefficients, with the log odds that they give the training claims."""

    coefficients: np.ndarray
    intercept: float
    log_odds: np.ndarray
    converged: bool = False


def _whitening(curvature: Curvature, spread: np.ndarray, live: np.ndarray) -> Whitening:
    """For the live coefficients. With more of them than claims, the diagonal must do."""
    if live.sum() > len(curvature.values):
        scale = np.sqrt(
            np.einsum("ij,ij->j", curvature.rows, curvature.rows)[live] + spread[live] ** -2
        )
        return lambda vector, transposed: vector / scale
    posterior = curvature.matrix[np.ix_(live, live)] + np.diag(spread[live] ** -2.0)
    factor = cholesky(posterior, check_finite=False)
    return lambda vector, transposed: solve_triangular(
        factor, vector, int(transposed), check_finite=False
    )


def moved_to(
    start: LogisticSolution, coefficients: np.ndarray, curvature: Curvature
) -> LogisticSolution:
    """Other coefficients, with the intercept that keeps the fraud rate."""
    intercept = start.intercept - curvature.centres @ (coefficients - start.coefficients)
    return LogisticSolution(coefficients, intercept, curvature.values @ coefficients + intercept)


def _descend(
    curvature: Curvature, fraud: np.ndarray, spread: np.ndarray, start: LogisticSolution, steps: int
) -> LogisticSolution:
    values, weight, live = curvature.values, curvature.weight, spread > 0
    whiten, centres = _whitening(curvature, spread, live), curvature.centres
    level_error, precision = curvature.information.sum() ** -0.5, spread[live] ** -2.0

    def moved(step: np.ndarray) -> LogisticSolution:
        change = np.zeros(len(live))
        change[live] = whiten(step[1:], False)
        level = replace(start, intercept=start.intercept + step[0] * level_error)
        return moved_to(level, start.coefficients + change, curvature)

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        at = moved(step)
        error, free = weight * (sigmoid(at.log_odds) - fraud), at.coefficients[live]
        slope = (error @ values - error.sum() * centres)[live] + precision * free
        value = weight @ claim_losses(at.log_odds, fraud) + precision @ free**2 / 2
        return value, np.r_[error.sum() * level_error, whiten(slope, True)]

    options = {"maxiter": steps, "gtol": _TOLERANCE, "ftol": 0}
    result = minimize(loss, np.zeros(live.sum() + 1), jac=True, method="L-BFGS-B", options=options)
    return replace(moved(result.x), converged=bool(np.abs(result.jac).max() <= _TOLERANCE))


def solve(
    curvature: Curvature, fraud: np.ndarray, spread: np.ndarray, start: LogisticSolution
) -> LogisticSolution:
    """The posterior mode, from a `curvature` near the `start`. A `spread` of 0 fixes a value."""
    wide = int(np.count_nonzero(spread)) > len(fraud)
    for _ in range(_MAX_CURVATURES):
        start = _descend(curvature, fraud, spread, start, _STEPS_FOR_A_CURVATURE * (1 + 9 * wide))
        if start.converged:
            break
        curvature = Curvature(curvature.values, curvature.weight, start.log_odds)
    return start
