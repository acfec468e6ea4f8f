"""The Fourier transform of a sum of policies that each cost `steps` with their own chance.

The transform is the product of 1 + q·w over policies, where w = z^steps − 1. Multiplying it out
costs policies × frequencies. Its logarithm, though, is the series Σ (−1)^(k+1) q^k w^k / k, which
needs only the sums of q^k at each grid point and a single FFT. Three things make that safe:

- A chance above one half is a sure payment less a refund of chance 1 − q, so q ≤ 1/2.
- A frequency at which the product is surely below 1e-13 is zero, and needs no convergence.
- A policy with q·|w| > 1/2 at some other frequency is multiplied in as it is. No frequency can
  have more than a few hundred of them without being zero.

Here q is a policy's chance, and z = e^(−iθ) at the frequency θ. A policy's place is its steps
modulo the size of the grid. A slow policy is one for which the series would converge slowly.
"""

from functools import lru_cache

import numpy as np
from scipy import fft, special

# A factor below e^−30, about 1e-13, counts as zero.
NEGLIGIBLE = 30.0
# A policy is slow if its q·|w| exceeds this at a frequency where the product is not zero.
_SLOW = 0.5
# The series stops when the bound on its next term is below this.
_TOLERANCE = 1e-12


def bernoulli_spectrum(steps: np.ndarray, chance: np.ndarray, size: int) -> np.ndarray:
    """Return the `rfft` of the total loss's distribution, on a circle of `size` points.

    Each policy costs its number of grid `steps` with its `chance`, and otherwise nothing.
    """
    likely = chance > 0.5
    sure = int(steps[likely].sum() % size)
    # Sorted steps stay in runs of one place, which the series sums quickly.
    steps = np.concatenate([steps[~likely], -steps[likely]])
    chance = np.concatenate([chance[~likely], 1 - chance[likely]])
    places = steps % size

    # |1 + q·w| ≤ exp(−q(1 − q)(1 − cos θ)), and one FFT sums that exponent over policies.
    variances = np.bincount(places, chance * (1 - chance), size)
    nonzero = np.flatnonzero(variances.sum() - fft.rfft(variances).real < NEGLIGIBLE)

    # A quick bound on each q·|w|, from |w| ≤ min(θ·steps, 2) at the highest frequency that counts.
    ratios = chance * np.minimum(2 * np.pi * nonzero[-1] / size * np.abs(steps), 2)
    product = np.exp(-2j * np.pi * (nonzero * sure % size) / size)
    maybe_slow = np.flatnonzero(ratios > _SLOW)
    maybe_slow = maybe_slow[np.argsort(places[maybe_slow], kind="stable")]
    for group in np.split(maybe_slow, np.flatnonzero(np.diff(places[maybe_slow])) + 1):
        if len(group):
            w = _roots_of_unity(size)[nonzero * places[group[0]] % size] - 1
            ratios[group] = chance[group] * np.abs(w).max()
            for slow in group[ratios[group] > _SLOW]:
                product *= 1 + chance[slow] * w
                ratios[slow] = chance[slow] = 0

    logarithm = fft.rfft(_log_series(places, chance, ratios, size))
    spectrum = np.zeros(size // 2 + 1, complex)
    # The logarithm must be 0 at frequency 0, which supplies the constant that the series omits.
    spectrum[nonzero] = product * np.exp(logarithm[nonzero] - logarithm[0])
    return spectrum


@lru_cache(maxsize=1)
def _roots_of_unity(size: int) -> np.ndarray:
    return np.exp(-2j * np.pi / size * np.arange(size))


def _log_series(
    places: np.ndarray, chance: np.ndarray, ratios: np.ndarray, size: int
) -> np.ndarray:
    """Return the coefficient of each power of z in Σ log(1 + q·w), but for a constant.

    `ratios` bound each policy's q·|w|, and so decide how many terms of the series are needed.

    `places` and `chance` have a value for each policy.
    """
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    used, power, remainder = places[starts], chance.copy(), ratios * ratios
    sums = [np.add.reduceat(power, starts)]
    while remainder.sum() > _TOLERANCE * len(sums):
        power *= chance
        remainder *= ratios
        sums.append(np.add.reduceat(power, starts))
    orders = np.arange(1, len(sums) + 1)
    by_order = np.array(sums)
    coefficients = np.zeros(size)
    for multiple in orders:
        # w^k holds z^(multiple·steps) with weight ±C(k, multiple), and the signs all agree.
        weights = (-1) ** (multiple + 1) * special.comb(orders, multiple).round() / orders
        np.add.at(coefficients, used * multiple % size, weights @ by_order)
    return coefficients
