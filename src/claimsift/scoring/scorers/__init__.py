"""Plain scorers: arrays and numpy alone, so that a model outlives the library that fitted it."""

from typing import Annotated

from pydantic import Field

from claimsift.scoring.scorers.linear import Linear
from claimsift.scoring.scorers.trees import Trees

AnyScorer = Annotated[Linear | Trees, Field(discriminator="kind")]
