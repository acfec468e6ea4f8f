"""The backtest's results at each capacity, which is the share of claims that is referred.

The "baseline" is a simple lookup table that the model is compared with. The cutoff is the capacity
at which the model itself stops referring.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Summary = Mapping[str, Any]
# A capacity counts as near the best if it gives at least this share of the highest saving.
_NEAR_PEAK = 0.9
# The capacities that the table always lists, as percentages of claims referred.
_TABLE_PERCENTS = (1, 2, 5, 10, 15, 20, 30, 50)


@dataclass(frozen=True)
class CapacityPoint:
    """The results of referring one `share` of a period's claims.

    `caught` (frauds) and `saving` (money) have a value for each method of picking claims: "model",
    "baseline" and "random". `low` and `high` are the 90% range of the frauds that the model
    catches.
    """

    share: float
    referred: float
    caught: dict[str, float]
    saving: dict[str, float] | None
    low: float
    high: float


@dataclass(frozen=True)
class Peak:
    """The capacity that saved most. Shares from `low` to `high` saved at least 90% as much."""

    point: CapacityPoint
    low: float
    high: float


@dataclass(frozen=True)
class Capacities:
    """The results at each whole percent of capacity, so that `points[i]` is for i%.

    `start` is the index nearest to the model's own cutoff. That point holds the results at the
    exact cutoff instead.
    """

    points: list[CapacityPoint]
    start: int
    peak: Peak | None

    @property
    def cutoff(self) -> CapacityPoint:
        return self.points[self.start]

    @property
    def table(self) -> list[CapacityPoint]:
        """The points that the report tabulates: some round capacities, the cutoff and the peak."""
        best = [self.points.index(self.peak.point)] if self.peak else []
        return [self.points[index] for index in sorted({*_TABLE_PERCENTS, self.start, *best})]


def capacities(summary: Summary) -> Capacities:
    """Collect the results at each capacity. A peak needs a review cost and a positive saving."""
    curve, at_cutoff = summary["curves"]["capacity"], summary["comparison"]
    points = [
        CapacityPoint(
            share,
            curve["referred"][index],
            {method: values[index] for method, values in curve["frauds_caught"].items()},
            curve["saving"]
            and {method: values[index] for method, values in curve["saving"].items()},
            curve["frauds_low"][index],
            curve["frauds_high"][index],
        )
        for index, share in enumerate(curve["share"])
    ]
    start = round(100 * summary["referred_share"])
    points[start] = CapacityPoint(
        summary["referred_share"],
        summary["expected"]["referred"]["value"],
        {method: figures["frauds_caught"] for method, figures in at_cutoff.items()},
        curve["saving"] and {method: figures["saving"] for method, figures in at_cutoff.items()},
        summary["expected"]["frauds_at_capacity"]["low"],
        summary["expected"]["frauds_at_capacity"]["high"],
    )
    return Capacities(points, start, _find_peak(points) if _has_review_cost(summary) else None)


def no_claim_pays(summary: Summary) -> bool:
    """Test whether the model refers no claim of a period because none is worth its review.

    That is not so if the capacity is too small for even one claim.
    """
    expected = summary["expected"]
    has_room = (summary["capacity"] or 1) * expected["claims"] >= 0.5
    refers_none = expected["referred"]["value"] < 0.5
    return _has_review_cost(summary) and has_room and refers_none


def no_capacity_pays(summary: Summary) -> bool:
    """Test whether reviews cost more than they saved in the backtest, at every capacity."""
    return _has_review_cost(summary) and capacities(summary).peak is None


def _has_review_cost(summary: Summary) -> bool:
    return bool(summary["money"] and summary["money"]["review_cost"])


def _find_peak(points: list[CapacityPoint]) -> Peak | None:
    """Find the greatest saving and the unbroken run of points near it, if any point saves."""
    savings = [point.saving["model"] for point in points if point.saving]
    if max(savings) <= 0:
        return None
    best = low = high = savings.index(max(savings))
    threshold = _NEAR_PEAK * savings[best]
    while low > 0 and savings[low - 1] >= threshold:
        low -= 1
    while high + 1 < len(savings) and savings[high + 1] >= threshold:
        high += 1
    return Peak(points[best], points[low].share, points[high].share)
