"""Track what was known on a given day: a claim from its time, and an outcome from its date."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Timeline:
    """The claims as they stood on the day `as_of`. Days count from 1970.

    `claim_day` is NaN for a claim without a time. `outcome_day` is the day on which a claim's
    outcome became known, or infinity if it never did.
    """

    claim_day: np.ndarray
    outcome_day: np.ndarray
    as_of: float

    def on(self, day: float) -> "Timeline":
        """Return the same claims as they stood at the end of an earlier day."""
        return replace(self, as_of=min(day, self.as_of))

    def take(self, rows: np.ndarray | slice) -> "Timeline":
        """Return the timeline of only these claims."""
        return Timeline(self.claim_day[rows], self.outcome_day[rows], self.as_of)

    @property
    def outcome_known(self) -> np.ndarray:
        """A mask of the claims that had come in, and had an outcome, by `as_of`."""
        return (self.outcome_day <= self.as_of) & (self.age >= 0)

    @property
    def age(self) -> np.ndarray:
        """Days since each claim: negative for one still to come, and infinite without a time."""
        return np.where(np.isnan(self.claim_day), np.inf, self.as_of - self.claim_day)

    @property
    def delay(self) -> np.ndarray:
        """Days from each claim to its outcome, or NaN where that is not known."""
        return np.where(self.outcome_known, (self.outcome_day - self.claim_day).clip(0), np.nan)
