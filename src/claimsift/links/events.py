"""Events in order of value and time, so that counting those in a window is two binary searches."""

from dataclasses import dataclass
from typing import Self

import numpy as np


def _keys(value: np.ndarray, time: np.ndarray) -> np.ndarray:
    """numpy orders complex numbers by their real part, and then by their imaginary part."""
    keys = np.empty(len(value), complex)
    keys.real, keys.imag = value, time
    return keys


@dataclass(frozen=True)
class Events:
    """Events of values that are numbered from 0. Those of value v begin at `starts[v]`."""

    keys: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, value: np.ndarray, time: np.ndarray, values: int) -> Self:
        starts = np.r_[0, np.bincount(value, minlength=values).cumsum()]
        return cls(np.sort(_keys(value, time), kind="stable"), starts)

    @property
    def time(self) -> np.ndarray:
        return self.keys.imag

    def before(self, value: np.ndarray, time: np.ndarray, inclusive: bool = False) -> np.ndarray:
        """For each value, the position after its last event that is strictly before the time."""
        position = self.starts[value]
        some = np.flatnonzero(self.starts[value + 1] > position)
        wanted = _keys(value[some], time[some])
        position[some] = self.keys.searchsorted(wanted, "right" if inclusive else "left")
        return position

    def between(
        self,
        value: np.ndarray,
        time: np.ndarray,
        window: float | None = None,
        inclusive: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions of each value's events in the `window` before the time, or in all.

        Events at the time itself are among them only if `inclusive`.
        """
        start = self.starts[value] if window is None else self.before(value, time - window)
        return start, self.before(value, time, inclusive)

    def count(
        self,
        value: np.ndarray,
        time: np.ndarray,
        window: float | None = None,
        inclusive: bool = False,
    ) -> np.ndarray:
        start, end = self.between(value, time, window, inclusive)
        return end - start

    def latest(self, value: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The time of each value's last event before the time, or NaN if it has none."""
        start, end = self.between(value, time)
        latest = np.full(len(value), np.nan)
        latest[end > start] = self.time[end[end > start] - 1]
        return latest
