"""How outcomes develop: the share of a day's frauds that is confirmed within so many days."""

from dataclasses import dataclass

import numpy as np

# The longest delays are seen in few claims, and one of those must not move the whole curve.
_MIN_AT_RISK = 20


@dataclass(frozen=True)
class Development:
    """A step function: from an age of `ages[i]`, `shares[i]` of the frauds are confirmed."""

    ages: tuple[float, ...]
    shares: tuple[float, ...]

    def at(self, age: np.ndarray | float) -> np.ndarray:
        return np.r_[0.0, self.shares][np.searchsorted(self.ages, age, side="right")]

    def age_at(self, share: float) -> float:
        """The age by which this share of the frauds is confirmed."""
        return self.ages[min(int(np.searchsorted(self.shares, share)), len(self.ages) - 1)]


def chain_ladder(delay: np.ndarray, age: np.ndarray) -> Development:
    """The reverse-time Kaplan–Meier estimate, from the delays of outcomes that are known.

    A delay is seen only if it is no longer than the claim's age, so long ones are under-counted.
    Going back from the longest, each delay takes its share of the claims that could have shown it.
    """
    days, events = np.unique(delay, return_counts=True)
    too_young = np.searchsorted(np.sort(np.maximum(age, delay)), days, side="left")
    at_risk = np.maximum(events.cumsum() - too_young, _MIN_AT_RISK)
    earlier = (1 - events / at_risk)[::-1].cumprod()[::-1]
    return Development(tuple(days.tolist()), (*earlier[1:].tolist(), 1.0))


def exposure_weight(developed: np.ndarray, fraud_rate: float) -> np.ndarray:
    """The weight of a claim that shows no fraud so far, beside 1 for a confirmed fraud.

    With these weights the fraud rate is the confirmed frauds over the sum of `developed`.
    """
    return developed * (1 - fraud_rate) / (1 - fraud_rate * developed)
