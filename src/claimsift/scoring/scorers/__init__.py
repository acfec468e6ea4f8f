"""Plain scorers: arrays and numpy alone, so that a model outlives the library that fitted it."""

from typing import Annotated

from pydantic import Field

from claimsift.scoring.scorers.kernel import KernelSum
from claimsift.scoring.scorers.linear import Linear
from claimsift.scoring.scorers.neighbours import Neighbours
from claimsift.scoring.scorers.network import Network
from claimsift.scoring.scorers.paired import Paired
from claimsift.scoring.scorers.profiles import Profiles
from claimsift.scoring.scorers.quadratic import Quadratic
from claimsift.scoring.scorers.trees import Trees

AnyScorer = Annotated[
    Linear | Paired | Quadratic | KernelSum | Neighbours | Profiles | Trees | Network,
    Field(discriminator="kind"),
]
