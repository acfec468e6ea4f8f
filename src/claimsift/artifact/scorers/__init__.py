"""Plain scorers: arrays and numpy alone, so that a model outlives the library that fitted it."""

from typing import Annotated

from pydantic import Field

from claimsift.artifact.scorers.densities import Densities
from claimsift.artifact.scorers.kernel import KernelSum
from claimsift.artifact.scorers.linear import Linear
from claimsift.artifact.scorers.neighbours import Neighbours
from claimsift.artifact.scorers.network import NeuralNetwork
from claimsift.artifact.scorers.paired import LinearWithInteractions
from claimsift.artifact.scorers.profiles import Profiles
from claimsift.artifact.scorers.quadratic import Quadratic
from claimsift.artifact.scorers.trees import Trees

AnyScorer = Annotated[
    Linear
    | LinearWithInteractions
    | Quadratic
    | KernelSum
    | Neighbours
    | Profiles
    | Trees
    | NeuralNetwork
    | Densities,
    Field(discriminator="kind"),
]
