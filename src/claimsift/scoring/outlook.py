"""A forecast that can be restated for any number of claims."""

from typing import Literal

from claimsift.measures.ranges import Z90, Estimate, around, wilson
from claimsift.scoring.stored import Stored


class Outlook(Stored):
    """Over n claims, a figure's variance is `noise` / n + `doubt`.

    `noise` is the luck of one period. `doubt` is what more claims do not cure: the luck of the
    backtest and change between periods. For a share, both are in units of value × (1 − value).
    """

    value: float
    noise: float
    doubt: float
    scale: Literal["share", "count", "money"]

    def over(self, claims: float, z: float = Z90) -> Estimate:
        """A count and money are stored for one claim, and come back as totals."""
        variance = self.noise / claims + self.doubt
        if self.scale == "money":
            return around(self.value, variance, z).times(claims)
        share = wilson(self.value, 1 / variance, z)
        return share.times(claims) if self.scale == "count" else share


class Forecast(Stored):
    """`claims` is the size of the period that the report speaks of."""

    claims: int
    outlooks: dict[str, Outlook]

    def over(self, claims: float) -> dict[str, Estimate]:
        return {name: outlook.over(claims) for name, outlook in self.outlooks.items()}
