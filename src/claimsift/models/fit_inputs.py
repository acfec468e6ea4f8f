"""Validation of the claims, labels and weights that claimsift's estimators are fitted to."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight

# The largest magnitude of an input value that the solvers accept.
_LARGEST = 1e30


def check_magnitude(rows: np.ndarray) -> None:
    """Refuse numbers whose powers would overflow in a solver."""
    if max(rows.max(), -rows.min()) > _LARGEST:
        raise ValueError(f"X holds a number too large to fit on (over {_LARGEST:g}). Rescale it.")


def claim_weights(sample_weight: ArrayLike | None, rows: np.ndarray) -> np.ndarray:
    """Validate `sample_weight`, and return a finite, non-negative weight for each row."""
    return _check_sample_weight(sample_weight, rows, dtype=np.float64, ensure_non_negative=True)


def two_classes(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two sorted classes, and each claim's sign: +1 for the second class, else −1."""
    if y.dtype.kind not in "biu":  # Whole numbers are always labels, and the check is slow.
        check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. The target has {len(classes)} classes."
        )
    second = y == classes[-1]
    if not (weights[second].any() and weights[~second].any()):
        raise ValueError("Fitting needs claims of two classes, and only one class has any weight.")
    return classes, np.where(second, 1.0, -1.0)
