"""A stored step of dimension reduction, which replaces a claim's columns by a few components.

A term encodes one of the model's inputs as columns of the design matrix. After a step, its
components serve as the inputs of the next.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from claimsift.scoring.model_file.kernels import kernel_matrix, kernel_sum
from claimsift.scoring.model_file.terms import Term, encode
from claimsift.stored import Array, Stored


class KernelBasis(Stored):
    """Encoded training claims, and the kernel that measures a claim's similarity to each."""

    kernel: Literal["polynomial", "radial"]
    gamma: float = Field(gt=0)
    degree: int = Field(ge=1, le=10)
    rows: Array


class Projection(Stored):
    """A linear map from the design matrix of `terms` to design · `directions` + `offsets`.

    With a `basis`, a claim's kernel similarities to its rows take the place of the design matrix.
    """

    terms: tuple[Term, ...]
    directions: Array
    offsets: Array
    basis: KernelBasis | None = None

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        width = len(self.basis.rows) if self.basis else sum(term.width for term in self.terms)
        if self.offsets.ndim != 1 or self.directions.shape != (width, len(self.offsets)):
            raise ValueError("each component needs a direction and an offset")
        return self

    def components(self, design: np.ndarray) -> np.ndarray:
        """Project a design matrix, and return claims × components."""
        if (basis := self.basis) is None:
            projected = design @ self.directions
        else:
            kernel = partial(
                kernel_matrix, basis.kernel, gamma=basis.gamma, degree=basis.degree, coef0=1.0
            )
            projected = kernel_sum(kernel, design, basis.rows, self.directions)
        # Rounding keeps equal claims equal, whatever batch they are in.
        return (projected + self.offsets).round(9)


def encode_with_steps(
    steps: Sequence[Projection], terms: Sequence[Term], values: np.ndarray
) -> np.ndarray:
    """Apply each projection in `steps` in turn, and encode the result with `terms`."""
    for step in steps:
        values = step.components(encode(step.terms, values))
    return encode(terms, values)
