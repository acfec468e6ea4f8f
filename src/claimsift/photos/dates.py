"""Decide whether a photo was taken before the loss, or before the policy began."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from claimsift.wording import format_count

# A camera records its local time without a zone, so its day may be one behind the claim's.
ALLOWED_DAYS = 1
# Clocks that were never set show 1970, 1980, 2000 or, on some phones, 2002.
_FIRST_CREDIBLE_YEAR = 2003
# A clock that was reset runs on from 1 January of the year in which the camera was designed.
_RESET_CLOCK_DAYS = 2 * 365

ClaimEvent = Literal["loss", "policy"]


@dataclass(frozen=True)
class EarlyPhoto:
    """A photo that was taken `days` before an event of its claim, which happened on `day`."""

    before: ClaimEvent
    day: date
    days: int

    def describe(self) -> str:
        """Return a sentence such as "Taken 40 days before the loss on 2025-03-01."."""
        event = "the loss" if self.before == "loss" else "the policy began"
        return f"Taken {format_count(self.days, 'day')} before {event} on {self.day}."


def check_photo_date(
    taken: datetime | None, loss: date | None, policy_start: date | None = None
) -> EarlyPhoto | None:
    """Return how a photo's EXIF time precedes its claim, or None if it gives no such sign.

    A photo that precedes both days is reported as taken before the policy began, which is the
    stronger sign. A missing time, or one from a clock that was never set, is no sign.

    >>> check_photo_date(datetime(2025, 2, 19, 9, 30), loss=date(2025, 3, 1)).describe()
    'Taken 10 days before the loss on 2025-03-01.'
    """
    if taken is None:
        return None
    # A start after the loss is a renewal or an error, and says nothing about the photo.
    if loss is not None and policy_start is not None and policy_start > loss:
        policy_start = None
    events: list[tuple[ClaimEvent, date | None]] = [("policy", policy_start), ("loss", loss)]
    claim_day = loss or policy_start
    if claim_day is None or _clock_looks_unset(taken, claim_day):
        return None
    for event, day in events:
        if day is not None and (days := (day - taken.date()).days) > ALLOWED_DAYS:
            return EarlyPhoto(event, day, days)
    return None


def _clock_looks_unset(taken: datetime, claim_day: date) -> bool:
    """Tell whether a time is one that cameras show after their clock has been reset."""
    if taken.year < _FIRST_CREDIBLE_YEAR:
        return True
    if taken.month != 1:
        return False
    if taken.day == 1 and (taken.hour == 0 or taken.year < claim_day.year):
        return True
    return (claim_day - taken.date()).days > _RESET_CLOCK_DAYS
