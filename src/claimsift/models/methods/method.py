"""What a method must supply to join the registry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.family import Design
from claimsift.scoring.model_file.prediction_artifact import LinkFunction
from claimsift.scoring.model_file.scorers import AnyScorer


@dataclass(frozen=True)
class Problem:
    """Encoded training claims.

    `target` has amounts at constant prices, in units of their mean size, or else the codes of
    `classes` that all occur. `power` is that of the amounts' Tweedie deviance.
    """

    values: np.ndarray
    target: np.ndarray
    classes: int
    power: float
    seed: int

    @property
    def wanted(self) -> np.ndarray:
        """Claims × outputs: the amount, or a mark for each class."""
        return np.eye(self.classes)[self.target] if self.classes else self.target[:, None]


@dataclass(frozen=True)
class LearnedPredictor:
    """A fit. `decide` gives the library's claims × outputs, and `export` a scorer for each.

    With the link "log" an output is the log of a mean or of a class's odds, and otherwise the
    mean or the probability itself.
    """

    link: LinkFunction
    decide: Callable[[np.ndarray], np.ndarray]
    export: Callable[[], Sequence[AnyScorer]]


@dataclass(frozen=True)
class Method:
    """How a method encodes claims and learns. `learn` takes one of `tuning`, the usual one first.

    Beyond `most_claims`, a sample is fitted. `needs` says which amounts it can take.
    """

    encode: Callable[[Sample, int], Design]
    learn: Callable[[Problem, float], LearnedPredictor]
    tuning: tuple[float, ...] = (1,)
    most_claims: int = 300_000
    needs: Literal["positive", "not negative", "few negative", "any"] = "any"
