"""Check the Fourier transform's loss distribution against a simulation, and bin both.

Both methods give a year's "fraud" loss and "total" loss. The transform's distribution lies on a
grid: `masses[i]` is the chance of `start + i × step`, and it is `exact` if no insured value was
rounded. `level` is the confidence level of the value at risk, and capital is that value less the
mean.
"""

import math
from dataclasses import dataclass

import numpy as np

from claimsift.actuarial.simulation import SimulatedRisk, estimate
from claimsift.actuarial.transform import TransformResult

# The most bars in a histogram of the loss.
_BARS = 80


@dataclass(frozen=True)
class Simulation:
    """The simulated risks, and how many standard errors each value at risk is from the FFT's."""

    years: int
    seed: int
    fraud: SimulatedRisk
    total: SimulatedRisk
    standard_errors_apart: dict[str, float]


@dataclass(frozen=True)
class LossHistogram:
    """A histogram of a year's loss, with one more of `edges` than it has bins.

    `transform` and `simulation` hold each bin's probability by that method. `simulation` is None if
    none was run.
    """

    edges: list[float]
    transform: list[float]
    simulation: list[float] | None


def cross_check(
    losses: dict[str, np.ndarray], transformed: dict[str, TransformResult], level: float, seed: int
) -> Simulation:
    """Estimate the risks from simulated yearly `losses`, and compare with the transform's.

    Both dictionaries are keyed by the name of the loss. `seed` is only recorded.
    """
    estimates = {name: estimate(years, level) for name, years in losses.items()}
    apart = {}
    for name, simulated in estimates.items():
        exact, grid = transformed[name].risk, transformed[name].distribution
        # With few policies the loss takes few values, and the simulated quantile may have a
        # standard error of 0. The grid's rounding then serves as the error.
        rounding = 0 if grid.exact else max(3 * grid.step, 1e-3 * abs(exact.capital))
        error = max(simulated.standard_error.value_at_risk, rounding, 1e-9 * exact.value_at_risk)
        distance = abs(simulated.value_at_risk - exact.value_at_risk)
        apart[name] = distance / (error or grid.step)
    return Simulation(len(losses["total"]), seed, estimates["fraud"], estimates["total"], apart)


def bin_losses(transformed: TransformResult, simulated: np.ndarray | None) -> LossHistogram:
    """Bin the loss in whole grid steps, from its 0.01% quantile to past the value at risk.

    `simulated` holds each simulated year's loss, or is None if no simulation was run.
    """
    grid = transformed.distribution
    first = round((grid.quantile(1e-4) - grid.start) / grid.step)
    span = 1.3 * ((transformed.risk.value_at_risk - grid.start) / grid.step - first) + 1
    width = max(math.ceil(span / _BARS), 1)
    edge_points = first + width * np.arange(max(math.ceil(span / width), 1) + 1)
    cumulative = np.append(0, grid.masses.cumsum())
    chances = np.maximum(np.diff(cumulative[np.minimum(edge_points, len(grid.masses))]), 0)
    edges = grid.start + (edge_points - 0.5) * grid.step
    shares = None
    if simulated is not None:
        shares = (np.diff(np.searchsorted(np.sort(simulated), edges)) / len(simulated)).tolist()
    return LossHistogram(edges.tolist(), chances.tolist(), shares)
