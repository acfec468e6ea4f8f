"""What a training summary says about capacity, for the report and the terminal."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

Summary = Mapping[str, Any]
_NEAR_PEAK = 0.9
_TABLE_PERCENTS = (1, 2, 5, 10, 15, 20, 30, 50)


@dataclass(frozen=True)
class Stop:
    """One position of the slider. `caught` and `saving` have a figure for each way of picking.

    `low` and `high` are the 90% range of the model's catch.
    """

    share: float
    referred: float
    caught: dict[str, float]
    saving: dict[str, float] | None
    low: float
    high: float


@dataclass(frozen=True)
class Peak:
    """The stop that saved most, and the shares between which the saving stays near it."""

    stop: Stop
    low: float
    high: float


@dataclass(frozen=True)
class Capacities:
    """A stop for each whole percent. The one at `start` is moved to the model's own cutoff."""

    stops: list[Stop]
    start: int
    peak: Peak | None

    @property
    def cutoff(self) -> Stop:
        return self.stops[self.start]

    @property
    def table(self) -> list[Stop]:
        best = [self.stops.index(self.peak.stop)] if self.peak else []
        return [self.stops[at] for at in sorted({*_TABLE_PERCENTS, self.start, *best})]


def capacities(summary: Summary) -> Capacities:
    """The figures at each capacity. There is a peak only if reviews cost and some capacity pays."""
    curve, at_cutoff = summary["curves"]["capacity"], summary["comparison"]
    stops = [
        Stop(
            share,
            curve["referred"][at],
            {way: values[at] for way, values in curve["frauds_caught"].items()},
            curve["saving"] and {way: values[at] for way, values in curve["saving"].items()},
            curve["frauds_low"][at],
            curve["frauds_high"][at],
        )
        for at, share in enumerate(curve["share"])
    ]
    start = round(100 * summary["referred_share"])
    stops[start] = Stop(
        summary["referred_share"],
        summary["expected"]["referred"]["value"],
        {way: figures["frauds_caught"] for way, figures in at_cutoff.items()},
        curve["saving"] and {way: figures["saving"] for way, figures in at_cutoff.items()},
        summary["expected"]["frauds_at_capacity"]["low"],
        summary["expected"]["frauds_at_capacity"]["high"],
    )
    return Capacities(stops, start, _peak(stops) if _has_review_cost(summary) else None)


def no_claim_pays(summary: Summary) -> bool:
    """Whether the costs, and not the capacity, leave no claim of a period to refer."""
    expected = summary["expected"]
    room = (summary["capacity"] or 1) * expected["claims"]
    return _has_review_cost(summary) and expected["referred"]["value"] < 0.5 <= room


def no_capacity_pays(summary: Summary) -> bool:
    """Whether the reviews cost more than they saved in the backtest, however many were made."""
    return _has_review_cost(summary) and capacities(summary).peak is None


def _has_review_cost(summary: Summary) -> bool:
    return bool(summary["money"] and summary["money"]["review_cost"])


def _peak(stops: list[Stop]) -> Peak | None:
    savings = [stop.saving["model"] for stop in stops if stop.saving]
    if (most := max(savings)) <= 0:
        return None
    best = savings.index(most)
    low, high = (
        list(takewhile(lambda at: savings[at] >= _NEAR_PEAK * most, outwards))[-1]
        for outwards in (range(best, -1, -1), range(best, len(stops)))
    )
    return Peak(stops[best], stops[low].share, stops[high].share)
