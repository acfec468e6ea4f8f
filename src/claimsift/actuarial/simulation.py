"""A year's loss by plain simulation. It shares no numerics with the transform, so it checks it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from claimsift.actuarial.exposure import Exposure, Success
from claimsift.actuarial.risk import Risk, risk_of
from claimsift.progress import stage

# Draws are made in blocks that fit the processor's cache.
_BLOCK = 2**16


@dataclass(frozen=True)
class StandardErrors:
    mean: float
    value_at_risk: float
    tail_value_at_risk: float
    capital: float


@dataclass(frozen=True)
class SimulatedRisk(Risk):
    standard_error: StandardErrors


def simulate_losses(
    untempted: Exposure, tempted: Exposure, success: Success, years: int, seed: int
) -> dict[str, np.ndarray]:
    """Each simulated year's fraud loss and total loss."""
    random = np.random.default_rng(seed)
    successes = (
        random.beta(*success.shapes, years) if success.deviation else np.full(years, success.mean)
    )
    with stage("Simulating years", 2) as advance:
        real_untempted, _ = _simulate(untempted, None, years, random)
        advance()
        real_tempted, fraud = _simulate(tempted, successes, years, random)
    return {"fraud": fraud, "total": real_untempted + real_tempted + fraud}


def _simulate(
    exposure: Exposure, successes: np.ndarray | None, years: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    real, fraud = np.zeros(years), np.zeros(years)
    severity = exposure.severity
    amounts = np.ones_like(exposure.values) if severity else exposure.values
    for first in range(0, len(amounts), _BLOCK):
        policies = slice(first, first + _BLOCK)
        values, claim_limit = amounts[policies], _threshold(exposure.real[policies])
        batch = _BLOCK // len(values)
        for year in range(0, years, batch):
            these = slice(year, year + batch)
            shape = min(batch, years - year), len(values)
            claims = _draws(random, shape) < claim_limit
            real[these] += claims @ values
            if successes is not None:
                paid = _draws(random, shape) < _threshold(successes[these, None])
                fraud[these] += (paid & ~claims) @ values
    if severity:
        return severity.totals(real.astype(int), random), severity.totals(fraud.astype(int), random)
    return real, fraud


def _threshold(chance: np.ndarray) -> np.ndarray:
    return (chance * 2**31).round().astype(np.uint32)


def _draws(random: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Random integers below 2^31: twice as quick as floats, and uint32 still holds 2^31."""
    count = shape[0] * shape[1]
    raw = random.bit_generator.random_raw((count + 1) // 2)
    return (raw.view(np.uint32)[:count] >> 1).reshape(shape)


def estimate(losses: np.ndarray, level: float) -> SimulatedRisk:
    """The risk in simulated losses. The value at risk has Maritz and Jarrett's standard error."""
    losses, years = np.sort(losses), len(losses)
    rank = math.ceil(level * years - 1e-9)
    value_at_risk = losses[rank - 1]
    excess = np.maximum(losses - value_at_risk, 0)
    risk = risk_of(losses.mean(), losses.var(ddof=1), value_at_risk, excess.mean(), level)

    weights = np.diff(special.betainc(rank, years - rank + 1, np.linspace(0, 1, years + 1)))
    offsets = losses - value_at_risk
    quantile_error = math.sqrt(weights @ (offsets - weights @ offsets) ** 2)
    mean_error = risk.standard_deviation / math.sqrt(years)
    tail_error = float(excess.std(ddof=1)) / (1 - level) / math.sqrt(years)
    # The two errors in capital move together: a bad year raises both the quantile and the mean.
    tail_gain = (risk.tail_value_at_risk - risk.mean) * math.sqrt((1 - level) / level / years)
    capital_variance = quantile_error**2 + mean_error**2 - 2 * quantile_error * tail_gain
    errors = StandardErrors(
        mean_error, quantile_error, tail_error, math.sqrt(max(capital_variance, 0))
    )
    return SimulatedRisk(**vars(risk), standard_error=errors)
