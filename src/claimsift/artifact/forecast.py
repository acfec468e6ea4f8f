"""A forecast that can be restated for any number of claims."""

import math
from dataclasses import replace
from typing import Literal

from claimsift.measures.ranges import Z90, Estimate, around, wilson
from claimsift.stored import Stored


class FigureForecast(Stored):
    """Over n claims, a figure's variance is `noise` / n + `doubt`.

    `noise` is the luck of one period. `doubt` is what more claims do not cure: the luck of the
    backtest and change between periods. For a share, both are in units of value × (1 − value).
    `headroom` is added to the top of the range: the stored model saw more claims than any in the
    backtest, and may do better for it.
    """

    value: float
    noise: float
    doubt: float
    scale: Literal["share", "count", "money"]
    headroom: float = 0.0

    def over(self, claims: float, z: float = Z90) -> Estimate:
        """A count and money are stored for one claim, and come back as totals."""
        variance = self.noise / claims + self.doubt
        if self.scale == "money":
            own, ceiling = around(self.value, variance, z), math.inf
        else:
            own, ceiling = wilson(self.value, 1 / variance, z), 1.0
        own = replace(own, high=min(own.high + self.headroom, ceiling))
        return own if self.scale == "share" else own.times(claims)


class Forecast(Stored):
    """`claims` is the size of the period that the report speaks of."""

    claims: int
    outlooks: dict[str, FigureForecast]

    def over(self, claims: float) -> dict[str, Estimate]:
        return {name: outlook.over(claims) for name, outlook in self.outlooks.items()}
