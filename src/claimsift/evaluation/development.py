"""Estimate how late frauds are confirmed.

The "development" is the share of a day's frauds that is confirmed within each number of days.
"""

from dataclasses import dataclass

import numpy as np

# The number at risk is raised to at least this. The longest delays are seen in few claims, and one
# of them would otherwise move the whole curve.
_MIN_AT_RISK = 20


@dataclass(frozen=True)
class Development:
    """A step function: from an age of `ages[i]`, `shares[i]` of the frauds are confirmed."""

    ages: tuple[float, ...]
    shares: tuple[float, ...]

    def at(self, age: np.ndarray | float) -> np.ndarray:
        """Return the share of frauds that is confirmed in claims of each age."""
        return np.r_[0.0, self.shares][np.searchsorted(self.ages, age, side="right")]

    def age_at(self, share: float) -> float:
        """Return the age by which this share of the frauds is confirmed."""
        return self.ages[min(int(np.searchsorted(self.shares, share)), len(self.ages) - 1)]


def chain_ladder(delay: np.ndarray, age: np.ndarray) -> Development:
    """Estimate the development by reverse-time Kaplan–Meier, which equals the chain ladder.

    For each known outcome, `delay` is the time that it took and `age` is its claim's age now. A
    delay is seen only if it is no longer than the claim's age, so long ones are under-counted.
    Going back from the longest, each delay takes its share of the claims that could have shown it.
    """
    # For each distinct delay: `events` counts the outcomes that took that long. `at_risk` counts
    # those that took at most that long, in claims old enough to have shown that delay.
    days, events = np.unique(delay, return_counts=True)
    too_young = np.searchsorted(np.sort(np.maximum(age, delay)), days, side="left")
    at_risk = np.maximum(events.cumsum() - too_young, _MIN_AT_RISK)
    confirmed_before = (1 - events / at_risk)[::-1].cumprod()[::-1]
    return Development(tuple(days.tolist()), (*confirmed_before[1:].tolist(), 1.0))


def exposure_weight(developed: np.ndarray, fraud_rate: float | np.ndarray) -> np.ndarray:
    """Return the weight of each claim that shows no fraud so far. A confirmed fraud weighs 1.

    `developed` is the share of frauds confirmed by the claim's age. With these weights the fraud
    rate is the confirmed frauds over the sum of `developed`.
    """
    return developed * (1 - fraud_rate) / (1 - fraud_rate * developed)
