"""The distribution of a year's loss, by fast Fourier transform."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from claimsift.actuarial.exposure import Exposure, Success, exact_moments
from claimsift.actuarial.grid import common_lattice, on_grid, round_step
from claimsift.actuarial.mixing import Node, mixing_nodes
from claimsift.actuarial.risk import Risk, risk_of
from claimsift.actuarial.spectrum import NEGLIGIBLE, bernoulli_spectrum

POINTS = 2**19


@dataclass(frozen=True)
class Distribution:
    """A loss on a grid: `masses[i]` is the chance of `start + i × step`.

    It is `exact` if no value was rounded to the grid.
    """

    start: float
    step: float
    masses: np.ndarray
    exact: bool

    @property
    def losses(self) -> np.ndarray:
        return self.start + self.step * np.arange(len(self.masses))

    def quantile(self, level: float) -> float:
        # The allowance keeps float noise from passing over a loss that meets the level exactly.
        return self.start + self.step * int(np.argmax(self.masses.cumsum() >= level - 1e-10))


@dataclass(frozen=True)
class Transformed:
    """A transform's result. `risk` has the exact moments, and `on_grid` the grid's, as a check."""

    risk: Risk
    on_grid: Risk
    distribution: Distribution


def transform(
    exposures: Sequence[Exposure], success: Success, level: float, points: int = POINTS
) -> Transformed:
    """The risk in the sum of independent exposures, on a grid of about `points` points."""
    sure, exposures = _without_certainties(exposures, success)
    if not any(exposure.staged.any() for exposure in exposures):
        success = Success(success.mean)
    mean, variance = exact_moments(exposures, success)
    capped, found = _capped_distribution(exposures, success, level, points)

    # What the cap cut off lies wholly beyond the value at risk, and its moments are known.
    capped_mean, capped_variance = exact_moments(capped, success)
    losses, value_at_risk = found.losses, found.quantile(level)
    excess = np.maximum(losses - value_at_risk, 0) @ found.masses + mean - capped_mean
    if not any(exposure.severity for exposure in exposures):
        most = sum(exposure.values.sum() for exposure in exposures)
        value_at_risk = min(max(value_at_risk, 0), most)
        excess = min(excess, (most - value_at_risk) * (1 - level))
    grid_mean = losses @ found.masses
    grid_variance = (losses - grid_mean) ** 2 @ found.masses + variance - capped_variance
    tail = sure + value_at_risk, excess, level
    return Transformed(
        risk_of(sure + mean, variance, *tail),
        risk_of(sure + grid_mean + mean - capped_mean, grid_variance, *tail),
        replace(found, start=sure + found.start),
    )


def _without_certainties(
    exposures: Sequence[Exposure], success: Success
) -> tuple[float, list[Exposure]]:
    """The loss that is sure, and the policies whose loss is uncertain."""
    sure, uncertain = 0.0, []
    for exposure in exposures:
        chance = exposure.chance(success.mean)
        certain = (chance > 1 - 1e-15) & (exposure.severity is None)
        sure += exposure.values[certain].sum()
        if (kept := (chance > 0) & ~certain).any():
            uncertain.append(exposure.take(kept))
    return sure, uncertain


def _capped_distribution(
    exposures: Sequence[Exposure], success: Success, level: float, points: int
) -> tuple[list[Exposure], Distribution]:
    """The distribution with payments capped just high enough to leave the value at risk alone.

    Otherwise one huge, unlikely claim would make the grid too coarse for the other claims.
    """
    if not exposures:
        return [], Distribution(0.0, 1.0, np.ones(1), exact=True)
    cap = max(exposure.largest() for exposure in exposures)
    while True:
        capped = [exposure.capped(cap) for exposure in exposures]
        found = _distribution(capped, success, points)
        enough = 2 * (found.quantile(level) - found.start) + 100 * found.step
        least = min(exposure.values[0] for exposure in exposures)
        if found.exact or max(enough, least) > cap / 4:
            return capped, found
        cap = round_step(max(enough, least))


def _distribution(exposures: Sequence[Exposure], success: Success, points: int) -> Distribution:
    nodes = mixing_nodes(exposures, success)
    points = max(min(points, 4 * points // len(nodes)), 2**14)
    low, high = _window(exposures, nodes)
    lattice = common_lattice(exposures)
    exact = lattice is not None and high - low <= 4 * points * lattice
    step = lattice if lattice and exact else round_step((high - low) / points)
    exposures = [on_grid(exposure, step, success.mean) for exposure in exposures]

    # The circle need only span the likely losses: those far from zero wrap around onto it.
    low, high = _window(exposures, nodes)
    first = math.floor(low / step)
    size = 2 * fft.next_fast_len(math.ceil((high / step - first) / 2) + 2, real=True)
    spectrum = np.zeros(size // 2 + 1, complex)
    for node in nodes:
        term = _shift_spectrum(node, step, size)
        for exposure in exposures:
            term = term * _spectrum(exposure, node.success, step, size)
        spectrum += term
    masses = np.roll(fft.irfft(spectrum, size), -first % size)
    return Distribution(first * step, step, masses, exact)


def _window(exposures: Sequence[Exposure], nodes: Sequence[Node]) -> tuple[float, float]:
    lows, highs = [], []
    for node in nodes:
        low, high = np.sum([exposure.bounds(node.success) for exposure in exposures], axis=0)
        lows.append(low + node.shifts.min())
        highs.append(high + node.shifts.max())
    return min(lows), max(highs)


def _shift_spectrum(node: Node, step: float, size: int) -> np.ndarray:
    if not node.shifts.any():
        return node.weights.sum()
    # Three points carry each shift, which keeps its variance as well as its mean.
    nearest = (node.shifts / step).round()
    off = node.shifts / step - nearest
    places = np.array([nearest - 1, nearest, nearest + 1], np.int64) % size
    weights = node.weights * np.array([off * (off - 1) / 2, 1 - off**2, off * (off + 1) / 2])
    return fft.rfft(np.bincount(places.ravel(), weights.ravel(), size))


def _spectrum(exposure: Exposure, success: float, step: float, size: int) -> np.ndarray:
    chance = exposure.chance(success)
    if exposure.severity is None:
        return bernoulli_spectrum((exposure.values / step).round().astype(np.int64), chance, size)

    # A compound sum: the generating function of the claim count, at the severity's transform.
    ones = np.ones(len(chance))
    low, high = Exposure(ones, exposure.real, exposure.staged).bounds(success)
    fewest, span = math.floor(low), 2 * (math.ceil((high - low) / 2) + 2)
    counts = fft.irfft(bernoulli_spectrum(ones.astype(np.int64), chance, span), span)
    one_claim = fft.rfft(exposure.severity.masses(step, exposure.cap), size)
    live = chance @ (1 - chance) * (1 - one_claim.real) < NEGLIGIBLE
    spectrum = np.zeros_like(one_claim)
    spectrum[live] = one_claim[live] ** fewest * np.polynomial.polynomial.polyval(
        one_claim[live], np.roll(counts, -fewest % span)
    )
    return spectrum
