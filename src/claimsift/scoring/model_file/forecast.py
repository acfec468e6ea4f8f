"""A forecast that can be restated for any number of claims, and any capacity."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import model_validator

from claimsift.evaluation.ranges import Z90, Estimate, normal_range, wilson_range
from claimsift.stored import Stored

# A model file may hold only these names. Code builds and looks them up as plain strings.
if TYPE_CHECKING:
    FigureName = str
else:
    FigureName = Literal[
        "referred", "frauds_caught", "precision", "recall", "saving", "auc", "average_precision"
    ]


class FigureForecast(Stored):
    """One figure. Over n claims, its variance is `noise` / n + `doubt`.

    `noise` is the sampling variance of one claim. `doubt` is what more claims do not cure: sampling
    error in the backtest, and change between periods. For a share, both are in units of
    value × (1 − value). `headroom` is added to the top of the range, and `footroom` taken from its
    bottom, for what the backtest is known to understate or to flatter.
    """

    value: float
    noise: float
    doubt: float
    scale: Literal["share", "count", "money"]
    headroom: float = 0.0
    footroom: float = 0.0

    def over(self, claims: float, z: float = Z90) -> Estimate:
        """The figure for this many claims. A count and money come back as totals."""
        variance = self.noise / claims + self.doubt
        if self.scale == "money":
            plain, floor, ceiling = normal_range(self.value, variance, z), -math.inf, math.inf
        else:
            plain, floor, ceiling = wilson_range(self.value, 1 / variance, z), 0.0, 1.0
        low, high = max(plain.low - self.footroom, floor), min(plain.high + self.headroom, ceiling)
        widened = Estimate(self.value, low, high)
        return widened if self.scale == "share" else widened.times(claims)


class Forecast(Stored):
    """All figures. `claims` is the size of the period that the report speaks of.

    `precisions` has the fraud rate among the best claims at each share in `capacities`.
    """

    claims: int
    outlooks: dict[FigureName, FigureForecast]
    capacities: tuple[float, ...] = ()
    precisions: tuple[FigureForecast, ...] = ()
    review_cost: float | None = None

    @model_validator(mode="after")
    def _a_precision_for_each_capacity(self) -> Self:
        if len(self.capacities) != len(self.precisions):
            raise ValueError("each capacity needs one precision")
        return self

    def at_capacity(self, claims: float, checked: float) -> Estimate:
        """The frauds among exactly the best `checked` of `claims` claims.

        A model of format 1 knows only the capacity that it was trained for.
        """
        shares = self.capacities or (self.outlooks["referred"].value,)
        ranges = [figure.over(claims) for figure in self.precisions or [self.outlooks["precision"]]]
        ends = np.array([(each.value, each.low, each.high) for each in ranges]).T
        return Estimate(
            *(checked * float(np.interp(checked / claims, shares, end)) for end in ends)
        )

    def over(self, claims: float) -> dict[str, Estimate]:
        """Every figure for this many claims. No range passes what the referrals make possible."""
        figures = {name: outlook.over(claims) for name, outlook in self.outlooks.items()}
        referred, caught = figures["referred"], figures["frauds_caught"]
        figures["frauds_caught"] = replace(caught, high=min(caught.high, referred.high))
        if (saving := figures.get("saving")) and self.review_cost is not None:
            worst = min(-self.review_cost * referred.value, saving.value)
            figures["saving"] = replace(saving, low=max(saving.low, worst))
        return figures | {"frauds_at_capacity": self.at_capacity(claims, referred.value)}
