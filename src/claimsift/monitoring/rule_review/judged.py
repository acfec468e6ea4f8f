"""Claims with outcomes, and what checking some of them yields."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import Z90, Estimate, normal_range, wilson_range
from claimsift.evaluation.ranking import chance_in_top_share, effective_count

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class JudgedClaims:
    """Claims that the model had not seen, each standing for `size` claims, which is above 0.

    `weight` is the number that a claim's outcome stands for, or 0, and `maturity` the factor in it
    that allows for frauds still to come. The claims of one `stratum` were as likely to be checked.
    Outcomes that are not `representative` speak only for the claims that have them. Claims
    are not `complete` if those that were not referred have been deleted.
    """

    priority: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    maturity: np.ndarray
    size: np.ndarray
    stratum: np.ndarray
    amount: np.ndarray | None
    money: Money | None
    representative: bool = True
    complete: bool = True

    def take(self, rows: np.ndarray) -> "JudgedClaims":
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @property
    def total(self) -> float:
        return float(self.size.sum())

    def stake(self, rows: np.ndarray) -> np.ndarray:
        """What finding each claim to be fraud brings: money before the review's cost, or else 1."""
        if self.money is None:
            return np.ones(len(rows))
        amount = None if self.amount is None else self.amount[rows]
        return self.money.saving(np.ones(len(rows)), amount) + self.money.review_cost

    def best(self, share: float, priority: np.ndarray | None = None) -> np.ndarray:
        """Each claim's chance of being in the best `share`, by the model or another priority."""
        return chance_in_top_share(
            self.priority if priority is None else priority, self.size, share
        )

    def select(self, chosen: np.ndarray) -> "SelectedClaims":
        """`chosen` is true or false for each claim, or its chance of being chosen."""
        rows = np.flatnonzero(chosen)
        return SelectedClaims(self, rows, chosen[rows].astype(float))


@dataclass(frozen=True)
class SelectedClaims:
    """Some of the claims. Its ranges are for what such claims yield in the long run."""

    claims: JudgedClaims
    rows: np.ndarray
    chance: np.ndarray

    @cached_property
    def size(self) -> float:
        return float(self.chance @ self.claims.size[self.rows])

    @property
    def is_measured(self) -> bool:
        """Whether the known outcomes speak for all of these claims."""
        checked = self.claims.size[self.rows] * (self.claims.weight[self.rows] > 0)
        fair = self.claims.representative or self.chance @ checked >= _NEARLY_ALL * self.size
        return bool(fair and checked.any())

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The rows whose outcomes count, each one's share, and the share that is only presumed.

        Each stratum counts by its number of claims. Where an audit drew none of a stratum's, they
        are presumed to be like the rest of that stratum.
        """
        claims, rows, shares, presumed = self.claims, [], [], 0.0
        for side in (True, False):
            inside = claims.stratum[self.rows] == side
            members, chance = self.rows[inside], self.chance[inside]
            weight, size = chance * claims.weight[members], chance @ claims.size[members]
            if size and not weight.any() and claims.representative:
                members = np.flatnonzero(claims.stratum == side)
                weight, presumed = claims.weight[members], presumed + size / self.size
            scale = size / weight.sum() if claims.representative and weight.any() else 1.0
            rows.append(members[weight > 0])
            shares.append(weight[weight > 0] * scale)
        share = np.concatenate(shares)
        return np.concatenate(rows), share / (share.sum() or 1), presumed

    def _mean(self, by_stake: bool, z: float) -> Estimate | None:
        if not self.claims.weight[self.rows].any():
            return None
        rows, share, presumed = self._shares
        worth = share * self.claims.stake(rows) if by_stake else share
        if not (mean := float(worth.sum())):
            return Estimate(0.0, 0.0, 0.0)
        noise = (worth / mean) ** 2 @ (1 / self.claims.maturity[rows].clip(1e-12)) + presumed**2
        rate = min(float(worth @ self.claims.fraud[rows]) / mean, 1.0)
        return wilson_range(rate, 1 / noise, z).times(mean)

    def hit_rate(self, z: float = Z90) -> Estimate | None:
        """The share that is fraud, or None if none of these claims has an outcome."""
        return self._mean(False, z)

    def gain(self, z: float = Z90) -> Estimate | None:
        """What one check brings: money before the review's cost, or else frauds."""
        return self._mean(True, z)

    @property
    def evidence(self) -> float:
        """The number of settled, equally weighted outcomes that these claims' are worth."""
        rows, share, presumed = self._shares
        noise = share**2 @ (1 / self.claims.maturity[rows].clip(1e-12)) + presumed**2
        return 1 / noise if noise else 0.0

    @property
    def frauds(self) -> Estimate | None:
        if not self.size:
            return Estimate(0.0, 0.0, 0.0)
        rate = self.hit_rate()
        return rate.times(self.size) if rate and self.is_measured else None

    @property
    def saving(self) -> Estimate | None:
        if (money := self.claims.money) is None or not (gain := self.gain()):
            return None
        net = (end - money.review_cost for end in (gain.value, gain.low, gain.high))
        return Estimate(*net).times(self.size)

    def lead_over(self, other: "SelectedClaims", z: float = Z90) -> Estimate:
        """How much more these claims bring than as many others. Those in both add no error."""
        gap, presumed = np.zeros(len(self.claims.size)), 0.0
        for sign, selection in ((1, self), (-1, other)):
            rows, share, unseen = selection._shares
            stake = self.claims.stake(rows)
            gap[rows] += sign * share * stake
            presumed += (unseen * share @ stake) ** 2
        rows = np.flatnonzero(np.abs(gap) > 1e-12)
        gap, fraud = gap[rows], self.claims.fraud[rows]
        noise = gap**2 / self.claims.maturity[rows].clip(1e-12)
        # One case of each outcome is added, so that claims with no fraud still give a range.
        cases = effective_count(np.abs(gap))
        rate = (cases * np.average(fraud, weights=noise) + 1) / (cases + 2) if cases else 0.0
        variance = rate * (1 - rate) * (noise.sum() + presumed)
        return normal_range(float(gap @ fraud), variance, z).times(self.size)


def clearly_below(one: Estimate, other: Estimate) -> bool:
    """Whether the range of the difference, by Newcombe's method, lies below 0."""
    return other.value - one.value > math.hypot(one.high - one.value, other.value - other.low)
