"""What scored claims have in common, whether the model predicts fraud, an amount or a class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from claimsift.findings import Finding
from claimsift.scoring.batch import Batch
from claimsift.scoring.pipeline.novelties import Novelties, notices_by_claim

# Which claims get reasons. With "none" the reason columns are there, but blank.
ReasonsFor = Literal["all", "referred", "none"]


@dataclass(frozen=True)
class ScoredClaims(ABC):
    """Scored claims: the model's inputs, and the values in them that training never saw.

    `batch` has the inputs, and `novelties` those values with the claims that have them.
    `raw` has the scores before calibration, with a row for each claim.
    """

    batch: Batch
    novelties: Novelties
    raw: np.ndarray

    @property
    def notices(self) -> dict[int, list[Finding]]:
        """The warnings about values that training never saw, by the claim's position."""
        return notices_by_claim(self.novelties)

    @abstractmethod
    def file_columns(self) -> dict[str, Any]:
        """Return the columns that a scored file gets, by name. Each is an array."""

    @abstractmethod
    def answer_fields(self) -> dict[str, list[Any]]:
        """Return the fields of a JSON answer, by name. Each has a value for every claim."""


def reason_lists(texts: np.ndarray) -> list[list[str]]:
    """Turn a matrix of reasons, with "" in unused places, into a list for each claim."""
    return [list(filter(None, reasons)) for reasons in texts.tolist()]
