"""Kernel matrices, shared by the fitted SVM and the scorer of a stored one."""

from collections.abc import Callable

import numpy as np

KERNELS = ("linear", "polynomial", "radial", "sigmoid")
Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]

# A kernel matrix is computed in blocks of about this many entries, which is 4 MB.
_BLOCK_CELLS = 2**19


def kernel_matrix(
    kernel: str,
    A: np.ndarray,
    B: np.ndarray,
    gamma: float = 1.0,
    degree: int = 3,
    coef0: float = 0.0,
) -> np.ndarray:
    """Compute the kernel of each row a of `A` with each row b of `B`.

    linear: a·b; polynomial: (gamma·a·b + coef0)^degree; radial: exp(−gamma·‖a − b‖²); sigmoid:
    tanh(gamma·a·b + coef0).
    """
    if kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, not {kernel!r}.")
    A, B = np.asarray(A, dtype=float), np.asarray(B, dtype=float)
    if kernel == "linear":
        return A @ B.T
    if kernel == "radial":
        return _radial(A, B, gamma)
    products = A @ (gamma * B.T)
    products += coef0
    if kernel == "sigmoid":
        return np.tanh(products, out=products)
    # Repeated products are many times faster than a general power.
    power = np.ones_like(products)
    for _ in range(degree):
        power *= products
    return power


def kernel_sum(kernel: Kernel, rows: np.ndarray, basis: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Compute `kernel(rows, basis) @ coef` in blocks of rows, so that memory stays small."""
    step = max(256, _BLOCK_CELLS // max(len(basis), 1))
    total = np.empty((len(rows), *coef.shape[1:]))
    for start in range(0, len(rows), step):
        total[start : start + step] = kernel(rows[start : start + step], basis) @ coef
    return total


def _radial(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Compute exp(−gamma·‖a − b‖²) for each row a of `A` and each row b of `B`."""
    # Centring keeps ‖a‖² + ‖b‖² − 2a·b from cancelling on columns far from zero.
    centre = B.mean(axis=0)
    A, B = A - centre, B - centre
    exponent = A @ (2 * gamma * B.T)
    exponent -= gamma * np.einsum("ij,ij->i", A, A)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", B, B)
    np.minimum(exponent, 0, out=exponent)
    return np.exp(exponent, out=exponent)
