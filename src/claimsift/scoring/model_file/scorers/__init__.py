"""Plain scorers: arrays and numpy alone, so that a model outlives the library that fitted it."""

from typing import Annotated

from pydantic import Field

from claimsift.scoring.model_file.scorers.densities import Densities
from claimsift.scoring.model_file.scorers.kernel import KernelSum
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.scoring.model_file.scorers.neighbours import Neighbours
from claimsift.scoring.model_file.scorers.network import NeuralNetwork
from claimsift.scoring.model_file.scorers.paired import LinearWithInteractions
from claimsift.scoring.model_file.scorers.profiles import Profiles
from claimsift.scoring.model_file.scorers.quadratic import Quadratic
from claimsift.scoring.model_file.scorers.trees import Trees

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
