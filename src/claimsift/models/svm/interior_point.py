"""Mehrotra's interior-point method for the soft-margin SVM on a few explicit columns.

It minimises ½‖w‖² + Σ cost·max(0, 1 − sign·(x·w + b)). The dual's matrix has the rank of the
columns, so each Newton step is one Cholesky factor of (columns + 1)², and is linear in the rows.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import dtrsv

TOLERANCE = 1e-8
MAX_STEPS = 200

_BLOCK_CELLS = 2**18
# Against the penalty's unit curvature, a trace below this leaves single precision harmless.
_SINGLE_PRECISION_TRACE = 1e6


@dataclass(frozen=True)
class Solution:
    """A fitted hyperplane. Row i has the multiplier `costs[i] * shares[i]`.

    `gap` bounds how far `objective` lies above the least possible.
    """

    coef: np.ndarray
    intercept: float
    shares: np.ndarray
    support: np.ndarray
    objective: float
    gap: float
    steps: int
    converged: bool


@dataclass(frozen=True)
class _Problem:
    rows: np.ndarray
    signs: np.ndarray
    costs: np.ndarray
    softness: np.ndarray | float

    def margins(self, plane: np.ndarray) -> np.ndarray:
        return self.signs * (self.rows @ plane[:-1] + plane[-1])

    def imbalance(self, plane: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Σ multiplier·sign·(x, 1) − (w, 0), which is zero at the optimum."""
        signed = self.signs * self.costs * shares
        imbalance = np.empty(len(plane))
        imbalance[:-1] = signed @ self.rows - plane[:-1]
        imbalance[-1] = signed.sum()
        return imbalance


def interior_point(
    rows: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    *,
    diagonal: np.ndarray | None = None,
    tol: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> Solution:
    """Solve until the duality gap is at most `tol` of the objective.

    `rows` should be centred, `signs` hold both −1 and +1, and `costs` be positive. `diagonal` is
    added to the dual's matrix: it stands for the part of a kernel that a factor leaves out.
    """
    problem = _Problem(rows, signs, costs, 0.0 if diagonal is None else diagonal * costs)
    lengths = np.einsum("ij,ij->i", rows, rows)
    plane = np.zeros(rows.shape[1] + 1)
    duals, slacks = _start(problem)
    best = None
    steps = 0
    while True:
        objective = plane[:-1] @ plane[:-1] / 2 + costs @ slacks[1]
        if diagonal is not None:
            objective += costs @ (problem.softness * duals[0] ** 2) / 2
        unsettled = ((duals * slacks) @ costs).sum()
        last = steps == max_steps or not unsettled > 1e-6 * tol * objective
        if last or unsettled <= 2 * tol * objective:
            found = _certify(problem, plane, duals[0], slacks[0], tol)
            if best is None or found.gap < best.gap:
                best = found
            if last or best.converged:
                return replace(best, steps=steps)
        _step(problem, lengths, plane, duals, slacks, unsettled)
        steps += 1


def _start(problem: _Problem) -> tuple[np.ndarray, np.ndarray]:
    """Duals (share of the cost, its remainder) and slacks (beyond the margin, short of it).

    Both classes' multipliers have the same sum, which every step keeps. Slacks fit w = 0, b = 0.
    """
    positive = problem.signs > 0
    totals = np.bincount(positive, problem.costs)
    shares = (0.5 * totals.min() / totals)[positive.astype(np.intp)]
    beyond = 1 + problem.softness * shares
    return np.array([shares, 1 - shares]), np.array(np.broadcast_arrays(beyond, 2.0))


def _step(
    problem: _Problem,
    lengths: np.ndarray,
    plane: np.ndarray,
    duals: np.ndarray,
    slacks: np.ndarray,
    unsettled: float,
) -> None:
    """Move `plane`, `duals` and `slacks` by one predictor-corrector step."""
    ratios = slacks / duals
    give = 1 / (ratios[0] + ratios[1] + problem.softness)
    upper = _cholesky(_newton_matrix(problem.rows, problem.costs * give, lengths)).T

    def direction(aim: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        push = give * (aim[0] - aim[1])
        imbalance = problem.imbalance(plane, duals[0] + push)
        plane_move = dtrsv(upper, dtrsv(upper, imbalance, trans=1))
        dual_move = np.empty_like(duals)
        np.subtract(push, give * problem.margins(plane_move), out=dual_move[0])
        np.negative(dual_move[0], out=dual_move[1])
        slack_move = aim - ratios * dual_move
        shrinkage = -min((dual_move / duals).min(), (slack_move / slacks).min())
        return plane_move, dual_move, slack_move, 1 / max(shrinkage, 1e-9)

    _, dual_move, slack_move, room = direction(-slacks)
    length = min(1.0, room)
    second_order = dual_move * slack_move
    left = 1 - length + length**2 * (second_order @ problem.costs).sum() / unsettled
    # Each row's barrier is weighted by its cost, so a merged row moves as its copies would.
    target = min(max(left, 0.0), 1.0) ** 3 * unsettled / (2 * problem.costs.sum())
    plane_move, dual_move, slack_move, room = direction((target - second_order) / duals - slacks)
    length = min(1.0, 0.995 * room)
    plane += length * plane_move
    duals += length * dual_move
    slacks += length * slack_move


def _newton_matrix(rows: np.ndarray, curvatures: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Σ curvature·(x, 1)(x, 1)ᵀ, plus the penalty's identity on the columns."""
    count, width = rows.shape
    roots = np.sqrt(curvatures)
    step = max(1024, _BLOCK_CELLS // (width + 1))
    precision: type = np.float64
    if rows.size > _BLOCK_CELLS // 4 and curvatures @ lengths < _SINGLE_PRECISION_TRACE:
        precision = np.float32
    buffer: np.ndarray = np.empty((min(step, count), width + 1), dtype=precision)
    matrix = np.eye(width + 1)
    matrix[-1, -1] = 0
    for start in range(0, count, step):
        part = roots[start : start + step]
        block = buffer[: len(part)]
        block[:, :-1] = rows[start : start + step]
        block[:, -1] = 1
        block *= part.astype(precision)[:, None]
        matrix += block.T @ block
    return matrix


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    # Rounding can take the matrix of collinear columns just past singular.
    for jitter in 10.0 ** np.arange(-15, 0):
        try:
            return np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            matrix.flat[:: len(matrix) + 1] *= 1 + jitter
    return np.linalg.cholesky(matrix)


def _certify(
    problem: _Problem, plane: np.ndarray, shares: np.ndarray, beyond: np.ndarray, tol: float
) -> Solution:
    """Measure both objectives afresh, so that drift in the slacks cannot claim convergence."""
    costs, coef = problem.costs, plane[:-1].copy()
    positive = problem.signs > 0
    class_totals = np.bincount(positive, costs * shares)
    shares = shares * (class_totals.min() / class_totals)[positive.astype(np.intp)]
    soft_margin = problem.softness * shares
    soft_penalty = costs @ (soft_margin * shares) / 2
    hinge = np.maximum(1 - problem.margins(plane) - soft_margin, 0)
    objective = float(coef @ coef / 2 + soft_penalty + costs @ hinge)
    dual_coef = coef + problem.imbalance(plane, shares)[:-1]
    gap = float(objective - (costs @ shares - dual_coef @ dual_coef / 2 - soft_penalty))
    # Of a multiplier and its slack one tends to zero; the smaller is taken to be that one.
    support = shares > shares.max() * beyond
    return Solution(
        coef, float(plane[-1]), shares, support, objective, gap, 0, gap <= tol * objective
    )
