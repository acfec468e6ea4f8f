"""Fraud rates that hold near each value of an input, for reasons to quote."""

from dataclasses import dataclass

import numpy as np

from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.histogram import bin_indices, round_for_exact_sums
from claimsift.scoring.model_file.reason_basis import LocalRates

# Hundredths, and finer at both ends, where a rate tends to change fastest.
_TAIL = np.array([0.001, 0.0025, 0.005])
_QUANTILES = np.r_[_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]]
_MIN_IN_A_BIN = 20
_MIN_IN_A_RANGE = 50
# With this many frauds, a rate's standard error is about an eighth of it.
_ENOUGH_FRAUDS = 60
_WIDEST_SHARE = 0.1
_CRITICAL_Z = 2.5
# A neighbour this many times larger would replace a range's rate with its own.
_SWAMPING = 4


@dataclass(frozen=True)
class _Tally:
    """Claims with an outcome: their weight, that of the frauds, and the sum of squared weights."""

    known: float
    frauds: float
    squares: float

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(
            self.known + other.known, self.frauds + other.frauds, self.squares + other.squares
        )

    @property
    def rate(self) -> float:
        return self.frauds / self.known if self.known else 0.0

    @property
    def effective(self) -> float:
        return self.known**2 / self.squares if self.known else 0.0

    def is_enough(self, whole: "_Tally") -> bool:
        precise = self.effective * max(self.rate, whole.rate) >= _ENOUGH_FRAUDS
        wide = self.known >= _WIDEST_SHARE * whole.known
        return self.effective >= _MIN_IN_A_RANGE and (precise or wide)

    def can_take(self, other: "_Tally") -> bool:
        """Whether a neighbouring bin has much the same rate, and would not swamp this range."""
        if other.effective > _SWAMPING * max(self.effective, _MIN_IN_A_BIN):
            return False
        pooled = (self + other).rate
        variance = pooled * (1 - pooled) * (1 / self.effective + 1 / other.effective)
        return (self.rate - other.rate) ** 2 <= _CRITICAL_Z**2 * variance


def _edges(values: np.ndarray) -> np.ndarray:
    """The edges of narrow bins, none of them empty. A common value has a bin of its own."""
    distinct, counts = np.unique(values, return_counts=True)
    below = counts.cumsum()
    common = np.flatnonzero(counts >= max(_MIN_IN_A_BIN, len(values) / 100))
    forced = {*common.tolist(), *(common - 1).tolist()}
    ends, taken = [], 0
    for end in sorted(forced.union(np.searchsorted(below, _QUANTILES * len(values)).tolist())):
        if not 0 <= end < len(distinct) - 1:
            continue
        if end in forced or min(below[end] - taken, len(values) - below[end]) >= _MIN_IN_A_BIN:
            ends.append(end)
            taken = below[end]
    return distinct[ends]


def _range_around(centre: int, bins: list[_Tally], whole: _Tally) -> tuple[int, int]:
    """The first and last of the fewest bins around one that give a precise rate.

    The range grows evenly, so that a slope cancels out, and never across a jump in the rate.
    """
    ends, added, held = {-1: centre, 1: centre}, {-1: 0.0, 1: 0.0}, bins[centre]
    while not held.is_enough(whole):
        open_sides = [
            side
            for side, end in ends.items()
            if 0 <= end + side < len(bins) and held.can_take(bins[end + side])
        ]
        if not open_sides:
            break
        side = min(open_sides, key=added.__getitem__)
        # A range that can grow one way only drifts off its centre, so it settles for less.
        if len(open_sides) == 1 and held.effective * held.rate >= _ENOUGH_FRAUDS / 2:
            break
        ends[side] += side
        added[side] += bins[ends[side]].known
        held += bins[ends[side]]
    return ends[-1], ends[1]


def local_rates(
    item: Input, values: np.ndarray, outcome: np.ndarray, weight: np.ndarray
) -> LocalRates:
    """The rate of each category, or of a range around each number. `outcome` is 1, 0 or NaN."""
    known = ~np.isnan(outcome) & (weight > 0)
    values, fraud, weight = values[known], outcome[known], round_for_exact_sums(weight[known])
    edges = None if item.is_category else _edges(values[~np.isnan(values)])
    size = len(item.levels if edges is None else edges) + 2
    bins = bin_indices(values, edges, size)
    sums = np.column_stack(
        [np.bincount(bins, each, size) for each in (weight, weight * fraud, weight**2, None)]
    )
    reach = np.arange(size).repeat(2).reshape(-1, 2)
    if edges is not None:
        tallies = [_Tally(*row) for row in sums[:-1, :3].tolist()]
        whole = sum(tallies[1:], tallies[0])
        reach[:-1] = [_range_around(centre, tallies, whole) for centre in range(size - 1)]
        sums = np.array([sums[first : last + 1].sum(axis=0) for first, last in reach])
    total, frauds, _, claims = sums.T
    rate = frauds / np.where(total > 0, total, 1)
    return LocalRates(edges=edges, reach=reach, claims=claims.astype(np.int64), rate=rate)
