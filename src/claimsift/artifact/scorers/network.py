"""A network with one hidden layer."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from claimsift.artifact.scorers.base import Scorer
from claimsift.stored import Array


class Network(Scorer):
    """tanh(claim · `weights` + `biases`) · `coefficients` + `intercept`"""

    kind: Literal["network"] = "network"
    weights: Array
    biases: Array
    coefficients: Array
    intercept: float

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        units = self.weights.shape[1:]
        if len(units) != 1 or not self.biases.shape == self.coefficients.shape == units:
            raise ValueError("each hidden unit needs weights, a bias and a coefficient")
        return self

    def score(self, design: np.ndarray) -> np.ndarray:
        return np.tanh(design @ self.weights + self.biases) @ self.coefficients + self.intercept
