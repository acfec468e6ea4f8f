"""The two ways to fit a kernel SVM on distinct rows: on a low-rank factor, or exactly.

`signs` are the rows' classes as −1 or +1, and `costs` are C times their weights. A row's share is
its multiplier divided by its cost. A factor approximates the kernel matrix by `columns`·`columns`ᵀ
plus the diagonal `remainder`, where `columns` is kernel(rows, `landmarks`) @ `whitening`.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.svm import SVC

from claimsift.models.quiet import suppress_warnings
from claimsift.models.svm.interior_point import MAX_STEPS, SVMSolution, interior_point
from claimsift.models.svm.kernel_factor import KernelFactor
from claimsift.scoring.model_file.kernels import Kernel, kernel_sum

# The default tolerances. A tighter one for a factor would be wasted, since the factor itself only
# approximates the kernel.
_FACTOR_TOLERANCE = 1e-5
_LIBSVM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class KernelFit:
    """A kernel SVM, whose decision is kernel(X, basis) @ solution.coef + solution.intercept.

    `squared_norm` is ‖w‖² in the kernel's feature space.
    """

    basis: np.ndarray
    solution: SVMSolution
    squared_norm: float


def solve_factored(
    factor: KernelFactor,
    signs: np.ndarray,
    costs: np.ndarray,
    tol: float | None,
    max_steps: int | None,
) -> KernelFit:
    """Fit by the interior-point method. The factor's columns are centred in place."""
    columns = factor.columns
    centre = costs @ columns / costs.sum()
    columns -= centre
    fit = interior_point(
        columns,
        signs,
        costs,
        diagonal=factor.remainder,
        tol=tol or _FACTOR_TOLERANCE,
        max_steps=max_steps or MAX_STEPS,
    )
    squared_norm = fit.coef @ fit.coef + factor.remainder @ (costs * fit.shares) ** 2
    intercept = float(fit.intercept - centre @ fit.coef)
    solution = replace(fit, coef=factor.whitening @ fit.coef, intercept=intercept)
    return KernelFit(factor.landmarks, solution, float(squared_norm))


def solve_exact(
    kernel: Kernel,
    libsvm_kernel: dict[str, Any],
    rows: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    tol: float | None,
    max_steps: int | None,
) -> KernelFit:
    """Fit by libsvm, whose steps are capped: on unscaled amounts it can run for hours."""
    machine = SVC(
        tol=tol or _LIBSVM_TOLERANCE,
        max_iter=max_steps or 200_000 + 20 * len(rows),
        random_state=0,
        **libsvm_kernel,
    )
    with suppress_warnings():
        machine.fit(rows, signs, sample_weight=costs)
    coef, intercept = machine.dual_coef_[0], float(machine.intercept_[0])
    basis = rows[machine.support_]
    shares = np.zeros(len(rows))
    shares[machine.support_] = np.abs(coef) / costs[machine.support_]
    sums = kernel_sum(kernel, rows, basis, coef)
    squared_norm = float(coef @ sums[machine.support_])
    objective = float(squared_norm / 2 + costs @ np.maximum(1 - signs * (sums + intercept), 0))
    solution = SVMSolution(
        coef=coef,
        intercept=intercept,
        shares=shares,
        support=shares > 0,
        objective=objective,
        gap=float(objective - np.abs(coef).sum() + squared_norm / 2),
        steps=int(machine.n_iter_[0]),
        converged=machine.fit_status_ == 0,
    )
    return KernelFit(basis, solution, squared_norm)
