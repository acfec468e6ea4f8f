"""Weigh the cost of detection against the fraud that it prevents.

The detection rate is the share of staged claims that are caught. `Temptation` gives the yearly
fraud loss at each rate, and each policyholder is deterred from a rate of 1 less their threshold.
The target is the rate that deters enough of them. Rates within `TIE` count as equal.
"""

from dataclasses import dataclass

import numpy as np

from claimsift.actuarial.pairs import Pairs, read_pairs
from claimsift.actuarial.temptation import Temptation
from claimsift.actuarial.utility import TIE
from claimsift.errors import InputError
from claimsift.evaluation.shares import parse_share
from claimsift.wording import setting


@dataclass(frozen=True)
class CostCurve:
    """The yearly spend that buys each detection rate, straight between the stated points."""

    rates: np.ndarray
    costs: np.ndarray

    def at(self, detection: float) -> float | None:
        """Return the spend for a rate: None above the curve's rates, and its first cost below."""
        if detection > self.rates[-1] + TIE:
            return None
        return float(np.interp(detection, self.rates, self.costs))


@dataclass(frozen=True)
class Spend:
    """The yearly cost of a detection rate, the fraud loss that remains, and their sum."""

    detection: float
    prevention_cost: float
    fraud_loss: float
    total_cost: float


@dataclass(frozen=True)
class Prevention:
    """The costs at the cheapest detection rate overall (`best`), at today's and at the target.

    `today` and `target` are None if the rate is unknown or above the cost curve. `curve` holds
    points for a chart.
    """

    best: Spend
    today: Spend | None
    target: Spend | None
    curve: list[Spend]


def read_cost_curve(pairs: Pairs) -> CostCurve:
    """Parse RATE=COST pairs into a curve. It needs two points, and costs that never fall."""
    points = read_pairs(pairs, "prevention_cost", "60%=250000")
    subject = "A rate of " + setting("prevention_cost")
    ordered = sorted({(parse_share(rate, subject), cost) for rate, cost in points})
    if len(ordered) < 2:
        hint = "write them as 30%=100000,60%=250000."
        raise InputError(setting("prevention_cost") + " needs at least two points.", hint)
    rates, costs = np.array(ordered).T
    if (np.diff(rates) <= TIE).any() or (np.diff(costs) < 0).any():
        raise InputError(
            setting("prevention_cost")
            + " gives one rate two costs, or a higher rate a lower cost.",
            "give each detection rate the whole yearly spend that buys it.",
        )
    return CostCurve(rates, costs)


def plan_prevention(
    temptation: Temptation, curve: CostCurve, today: float | None, target: float
) -> Prevention:
    """Find the detection rate with the least total cost, and price today's and the target."""

    def spend(detection: float) -> Spend:
        cost = float(np.interp(detection, curve.rates, curve.costs))
        loss = float(temptation.fraud_loss(detection))
        return Spend(float(detection), cost, loss, cost + loss)

    def on_curve(detection: float | None) -> Spend | None:
        return None if detection is None or curve.at(detection) is None else spend(detection)

    # The total is straight between corners of the curve and rates that deter one more policy,
    # so its least value is at one of them.
    low, high = curve.rates[[0, -1]]
    rates = np.union1d(curve.rates, np.clip(1 - temptation.thresholds, low, high))
    totals = np.interp(rates, curve.rates, curve.costs) + temptation.fraud_loss(rates)
    best = rates[np.argmin(totals)]
    drawn = np.union1d(np.linspace(low, high, 101), [*curve.rates, best])
    return Prevention(spend(best), on_curve(today), on_curve(target), list(map(spend, drawn)))
