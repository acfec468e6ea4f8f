"""A forecast that can be restated for any number of claims."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from claimsift.measures.ranges import Z90, Estimate, around, wilson
from claimsift.stored import Stored

# A model file may hold only these names. Code builds and looks them up as plain strings.
if TYPE_CHECKING:
    FigureName = str
else:
    FigureName = Literal[
        "referred", "frauds_caught", "precision", "recall", "saving", "auc", "average_precision"
    ]


class FigureForecast(Stored):
    """The forecast of one figure. Over n claims, its variance is `noise` / n + `doubt`.

    `noise` is the sampling variance of one claim. `doubt` is the variance that more claims do not
    reduce: the backtest's sampling error, and change between periods. For a share, both are in
    units of value × (1 − value).
    `headroom` is added to the top of the range: the stored model saw more claims than any in the
    backtest, and may do better for it.
    """

    value: float
    noise: float
    doubt: float
    scale: Literal["share", "count", "money"]
    headroom: float = 0.0

    def over(self, claims: float, z: float = Z90) -> Estimate:
        """The figure and its range for this many claims. Counts and money come as totals."""
        variance = self.noise / claims + self.doubt
        if self.scale == "money":
            estimate, ceiling = around(self.value, variance, z), math.inf
        else:
            estimate, ceiling = wilson(self.value, 1 / variance, z), 1.0
        estimate = replace(estimate, high=min(estimate.high + self.headroom, ceiling))
        return estimate if self.scale == "share" else estimate.times(claims)


class Forecast(Stored):
    """The forecast of every figure. `claims` is the size of the period in the report."""

    claims: int
    outlooks: dict[FigureName, FigureForecast]

    def over(self, claims: float) -> dict[str, Estimate]:
        return {name: outlook.over(claims) for name, outlook in self.outlooks.items()}
