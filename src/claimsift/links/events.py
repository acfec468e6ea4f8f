"""Count events, such as the claims that used a phone, before a given time.

Events are sorted by value and then by time, so counting those in a window takes two binary
searches. Queries are vectorised: `value[i]` and `time[i]` together are one query.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np


def _sort_keys(value: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Pack each value and time into one sort key.

    numpy orders complex numbers by their real part, and then by their imaginary part.
    """
    keys = np.empty(len(value), complex)
    keys.real, keys.imag = value, time
    return keys


@dataclass(frozen=True)
class Events:
    """Sorted events of values that are numbered from 0. Those of value v begin at `starts[v]`."""

    keys: np.ndarray
    starts: np.ndarray

    @classmethod
    def from_arrays(cls, value: np.ndarray, time: np.ndarray, values: int) -> Self:
        """Sort the events that have these values and times. `values` is the number of values."""
        starts = np.r_[0, np.bincount(value, minlength=values).cumsum()]
        return cls(np.sort(_sort_keys(value, time), kind="stable"), starts)

    @property
    def time(self) -> np.ndarray:
        """The time of each event, in sorted order."""
        return self.keys.imag

    def before(self, value: np.ndarray, time: np.ndarray, inclusive: bool = False) -> np.ndarray:
        """Return the position just after each value's last event before the time.

        Events at the time itself count only if `inclusive`.
        """
        position = self.starts[value]
        with_events = np.flatnonzero(self.starts[value + 1] > position)
        wanted = _sort_keys(value[with_events], time[with_events])
        position[with_events] = self.keys.searchsorted(wanted, "right" if inclusive else "left")
        return position

    def between(
        self,
        value: np.ndarray,
        time: np.ndarray,
        window: float | None = None,
        inclusive: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the start and end positions of each value's events before the time.

        Events at the time itself are among them only if `inclusive`.

        With a `window`, only events at most that long before the time are included.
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
        """Count the events that `between` selects."""
        start, end = self.between(value, time, window, inclusive)
        return end - start

    def latest(self, value: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Return the time of each value's last event before the time, or NaN if it has none."""
        start, end = self.between(value, time)
        latest = np.full(len(value), np.nan)
        latest[end > start] = self.time[end[end > start] - 1]
        return latest
