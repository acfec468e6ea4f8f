"""Estimate what investigating a selection of claims yields, such as those that a rule picks.

Only some claims have outcomes: the referred ones, and a random audit of the others. So each outcome
is weighted to stand for the similar claims that were not checked.

To check a claim is to investigate it. A stratum is a group of claims that were equally likely to be
checked. `money` has the cost of a review and what a caught fraud saves, or is None if results are
counted in frauds.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from claimsift.evaluation.difference import Difference
from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import Z90, Estimate, exactly, range_of_difference, wilson_range
from claimsift.evaluation.ranking import chance_in_top_share, effective_count

# Without a fair sample, a selection is measured only if this share of it was checked.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class JudgedClaims:
    """Claims that the model was not trained on, with their outcomes. Arrays have an entry a row.

    Attributes:
        priority: The figure by which the model ranks claims for referral.
        weight: The number of claims that the row's outcome stands for, or 0 if it is unknown.
        maturity: The factor in that weight which allows for frauds still to be confirmed.
        size: The number of claims that the row itself stands for, which is above 0.
        stratum: True or False. Claims with the same value were equally likely to be checked.
        representative: Whether the outcomes are a fair sample of all claims.
        complete: False if the claims that were not referred have been deleted from the file.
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
        """Return only the claims at `rows`."""
        arrays = {
            name: field[rows] for name, field in vars(self).items() if isinstance(field, np.ndarray)
        }
        return replace(self, **arrays)

    @property
    def total(self) -> float:
        """The number of claims that all rows stand for."""
        return float(self.size.sum())

    def stake(self, rows: np.ndarray) -> np.ndarray:
        """Return what catching each claim as fraud brings: money before the review's cost, or 1."""
        if self.money is None:
            return np.ones(len(rows))
        amount = None if self.amount is None else self.amount[rows]
        return self.money.saving(np.ones(len(rows)), amount) + self.money.review_cost

    def best(self, share: float, priority: np.ndarray | None = None) -> np.ndarray:
        """Return each claim's chance of being in the top `share` of the claims.

        They are ranked by `priority`, or by default by the model's. A chance lies between 0 and 1
        only at the edge of that share, where claims may tie.
        """
        return chance_in_top_share(
            self.priority if priority is None else priority, self.size, share
        )

    def select(self, chosen: np.ndarray) -> "SelectedClaims":
        """Select claims. `chosen` is true or false for each, or its chance of being chosen."""
        rows = np.flatnonzero(chosen)
        return SelectedClaims(self, rows, chosen[rows].astype(float))


@dataclass(frozen=True)
class SelectedClaims:
    """The claims at `rows`, each with its `chance` of being selected.

    Ranges are for what such claims yield in the long run.
    """

    claims: JudgedClaims
    rows: np.ndarray
    chance: np.ndarray

    @cached_property
    def size(self) -> float:
        """The expected number of claims selected."""
        return float(self.chance @ self.claims.size[self.rows])

    @property
    def is_measured(self) -> bool:
        """Whether the known outcomes speak for all of these claims."""
        checked = self.claims.size[self.rows] * (self.claims.weight[self.rows] > 0)
        fair = self.claims.representative or self.chance @ checked >= _NEARLY_ALL * self.size
        return bool(fair and checked.any())

    @cached_property
    def _outcome_shares(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The outcomes that represent the selection, as (rows, shares, presumed).

        `rows` are claims with an outcome, and `shares` their weights, which sum to 1. Each stratum
        counts by its number of selected claims. If none of those was checked, the outcomes of the
        whole stratum stand in for them. `presumed` is the share of the selection for which that was
        done.
        """
        claims = self.claims
        rows, shares = [], []
        presumed = 0.0
        for stratum in (True, False):
            inside = claims.stratum[self.rows] == stratum
            members, chance = self.rows[inside], self.chance[inside]
            weight = chance * claims.weight[members]
            size = chance @ claims.size[members]
            if size and not weight.any() and claims.representative:
                members = np.flatnonzero(claims.stratum == stratum)
                weight = claims.weight[members]
                presumed += size / self.size
            scale = size / weight.sum() if claims.representative and weight.any() else 1.0
            rows.append(members[weight > 0])
            shares.append(weight[weight > 0] * scale)
        share = np.concatenate(shares)
        return np.concatenate(rows), share / (share.sum() or 1), presumed

    def _effective_outcomes(self, share: np.ndarray) -> float:
        """Return the effective sample size of a mean that gives each known outcome this share."""
        rows, _, presumed = self._outcome_shares
        # An immature outcome is worth only part of a case, and the presumed share counts as one.
        variance = share**2 @ (1 / self.claims.maturity[rows].clip(1e-12)) + presumed**2
        return 1 / variance if variance else 0.0

    def _mean(self, by_stake: bool, z: float) -> Estimate | None:
        """Estimate the frauds per selected claim or, if `by_stake`, the money that they bring.

        The range is Wilson's, at `z` standard errors. Return None if no selected claim has an
        outcome.
        """
        if not self.claims.weight[self.rows].any():
            return None
        rows, share, _ = self._outcome_shares
        worth = share * self.claims.stake(rows) if by_stake else share
        if not (mean_stake := float(worth.sum())):
            return exactly(0.0)
        rate = min(float(worth @ self.claims.fraud[rows]) / mean_stake, 1.0)
        return wilson_range(rate, self._effective_outcomes(worth / mean_stake), z).times(mean_stake)

    def hit_rate(self) -> Estimate | None:
        """Estimate the share that is fraud, or return None if no selected claim has an outcome."""
        return self._mean(by_stake=False, z=Z90)

    def gain(self, z: float = Z90) -> Estimate | None:
        """Estimate what one check brings: money before the review's cost, or else frauds.

        The range reaches `z` standard errors. The result is None if no claim has an outcome.
        """
        return self._mean(by_stake=True, z=z)

    @property
    def evidence(self) -> float:
        """The effective sample size of the outcomes, allowing for those that are not yet final."""
        _, share, _ = self._outcome_shares
        return self._effective_outcomes(share)

    @property
    def frauds(self) -> Estimate | None:
        """The estimated number of frauds, or None if the outcomes cannot tell."""
        if not self.size:
            return exactly(0.0)
        rate = self.hit_rate()
        return rate.times(self.size) if rate and self.is_measured else None

    @property
    def saving(self) -> Estimate | None:
        """The total money saved after review costs, or None without costs or outcomes."""
        if (money := self.claims.money) is None or not (gain := self.gain()):
            return None
        net = (end - money.review_cost for end in (gain.value, gain.low, gain.high))
        return Estimate(*net).times(self.size)

    def lead_over(self, other: "SelectedClaims") -> Estimate:
        """Estimate how much more these claims bring than an `other` selection of the same size.

        The comparison is paired, so claims that are in both add no error.
        """
        # How much each claim adds to the lead per claim, if it is a fraud.
        gap = np.zeros(len(self.claims.size))
        presumed_variance = 0.0
        for sign, selection in ((1, self), (-1, other)):
            rows, share, presumed_share = selection._outcome_shares
            stake = self.claims.stake(rows)
            gap[rows] += sign * share * stake
            presumed_variance += (presumed_share * share @ stake) ** 2
        rows = np.flatnonzero(np.abs(gap) > 1e-12)
        gap, fraud = gap[rows], self.claims.fraud[rows]
        variance_weight = gap**2 / self.claims.maturity[rows].clip(1e-12)
        # One case of each outcome is added, so that claims with no fraud still give a range.
        cases = effective_count(np.abs(gap))
        rate = (
            (cases * np.average(fraud, weights=variance_weight) + 1) / (cases + 2) if cases else 0.0
        )
        variance = rate * (1 - rate) * (variance_weight.sum() + presumed_variance)
        return Difference(float(gap @ fraud), variance).range().times(self.size)


def clearly_below(lower: Estimate, higher: Estimate) -> bool:
    """Return whether the whole range of `higher` minus `lower` lies above 0."""
    return range_of_difference(higher, lower).low > 0
