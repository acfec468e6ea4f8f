"""Put insured values on the evenly spaced grid that a fast Fourier transform needs.

An `Exposure` is a set of independent policies in order of value, each of which pays its value or
nothing in a year. `success` is the chance that a staged claim is paid. With a `severity`, payments
are drawn from that distribution, and every value is its mean.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from claimsift.actuarial.exposure import Exposure


def common_lattice(exposures: Sequence[Exposure]) -> float | None:
    """Return the largest amount that divides every value, or None if there is none.

    Unequal values may have at most four decimals. A fitted severity has no such amount.
    """
    if any(exposure.severity for exposure in exposures):
        return None
    values = np.concatenate([exposure.values for exposure in exposures])
    if values.min() == values.max():
        return float(values[0])
    for unit in (1, 100, 10_000):
        scaled = values * unit
        whole = scaled.round()
        if whole.max() < 2**53 and (np.abs(scaled - whole) <= 1e-13 * scaled).all():
            return int(np.gcd.reduce(whole.astype(np.int64))) / unit
    return None


def round_step(least: float) -> float:
    """Return the first of …, 1, 2, 5, 10, 20, … that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)


def on_grid(exposure: Exposure, step: float, success: float) -> Exposure:
    """Round each value to a neighbouring multiple of `step`, keeping the expected loss unchanged.

    Rounding to the nearest multiple would be biased: a million values of 1.4 steps would all be
    rounded down. So among the values between two multiples, the largest are rounded up, and just
    enough of them to offset rounding down the rest.
    """
    if exposure.severity is not None:
        # The distribution is put on the grid later, by sharing each amount between two points. This
        # bounds the variance that the sharing adds.
        added = step * min(step / 4, exposure.values[0])
        return replace(exposure, payment_variance=exposure.payment_variance + added)
    exact = exposure.values / step
    lower = np.floor(exact + 1e-9)
    weights = exposure.chance(success)
    # The values are sorted, so those between the same two points form a run.
    starts = np.flatnonzero(np.diff(lower, prepend=-1))
    lengths = np.diff(starts, append=len(lower))
    cumulative = weights.cumsum()
    # For each run, the cumulative weight up to which its values are rounded down.
    last_to_fall = cumulative[starts + lengths - 1] - np.add.reduceat(
        weights * (exact - lower), starts
    )
    rises = (cumulative - weights / 2 > np.repeat(last_to_fall, lengths)) & (exact - lower > 1e-9)
    return replace(exposure, values=(lower + rises) * step)
