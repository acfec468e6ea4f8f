"""What a file records of when its outcomes became known, and of who was checked."""

from dataclasses import dataclass

import numpy as np

from claimsift.dataset.checks.stray_times import is_stray_time
from claimsift.errors import InputError
from claimsift.links.timeline import Timeline
from claimsift.reading.columns.column import Column
from claimsift.reading.columns.periods import split_into_periods
from claimsift.wording import setting

_DAYS_IN_A_YEAR = 365.25
# More outcomes than this share, dated a month before their claim, mean the wrong column.
_MAX_EARLY, _MONTH = 0.2, 31
# Among the oldest quarter of the claims, this many are not all still open.
_OFTEN_UNDATED = 0.25


@dataclass(frozen=True)
class OutcomeRecord:
    """`delay` and `as_of` are in days. A delay of 0 says that every outcome is settled."""

    time: Column | None
    outcome_date: Column | None = None
    delay: float | None = None
    as_of: float | None = None
    investigated: np.ndarray | None = None

    def timeline(self, outcome: np.ndarray) -> Timeline | None:
        """When each outcome became known, or None if nothing says."""
        if self.outcome_date is None and not self.delay:
            return None
        claim_day = np.floor(self._claim_dates())
        if self.outcome_date is None:
            day, days = np.nan_to_num(claim_day + self.delay, nan=-np.inf), claim_day
        else:
            day = _outcome_days(self.outcome_date, claim_day, outcome)
            days = np.r_[claim_day, np.floor(self.outcome_date.values)]
        as_of = float(np.nanmax(days[~is_stray_time(days)]) if self.as_of is None else self.as_of)
        return Timeline(claim_day, np.where(np.isnan(day + outcome), np.inf, day), as_of)

    def still_to_come(self) -> np.ndarray | bool:
        """Marks the claims that are dated after `as_of`."""
        if self.as_of is None or self.time is None or self.time.kind != "date":
            return False
        later = np.floor(self.time.values) > self.as_of
        if later[~self.time.missing].all() and later.any():
            raise InputError(
                setting("as_of") + " is before every claim.", "give the day of the export."
            )
        return later

    def _claim_dates(self) -> np.ndarray:
        if self.time is None or self.time.kind != "date" or self.time.missing.all():
            given = setting("outcome_delay" if self.outcome_date is None else "outcome_date")
            found = f', and "{self.time.name}" holds none' if self.time else ""
            raise InputError(
                given + f" needs the date of each claim{found}.",
                "name a column of dates with " + setting("time") + ".",
            )
        return self.time.values

    def ages(self, rows: np.ndarray) -> tuple[np.ndarray, float] | None:
        """Each claim's age when the last of `rows` came in, and a year's length in that unit."""
        if self.time is None or self.time.missing[rows].all():
            return None
        if self.time.kind == "date":
            time, year, as_of = self.time.values, _DAYS_IN_A_YEAR, self.as_of
        else:
            index = split_into_periods(self.time).index
            time, year, as_of = np.where(index < 0, np.nan, index), 1.0, None
        end = np.nanmax(time[rows]) if as_of is None else as_of
        return np.nan_to_num(end + 0.5 - time, nan=np.inf), year


def _outcome_days(dates: Column, claim_day: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    day = np.floor(dates.values)
    _check_dates(dates.name, day, claim_day, outcome)
    oldest = (claim_day <= np.nanquantile(claim_day, 0.25)) & ~np.isnan(outcome)
    if oldest.any() and np.isnan(day[oldest]).mean() >= _OFTEN_UNDATED:
        # Honest claims often get no date here, so "No" means no more than: no fraud so far.
        return np.where((outcome == 0) & np.isnan(day), np.nan_to_num(claim_day, nan=-np.inf), day)
    return day


def _check_dates(name: str, day: np.ndarray, claim_day: np.ndarray, outcome: np.ndarray) -> None:
    dated, frauds = ~np.isnan(day), outcome == 1
    if (early := int(np.sum(day < claim_day - _MONTH))) > _MAX_EARLY * dated.sum():
        fault = f"is before the claim's date in {early:,} claims"
    elif frauds.any() and not dated[frauds].any():
        fault = "is blank for every fraud"
    elif frauds.any() and np.all(~(np.abs(day - claim_day) > 0)):
        fault = "is the claim's own date in every claim"
    else:
        return
    hint = "give " + setting("outcome_date") + " the day on which each outcome became known."
    raise InputError(f'The outcome date "{name}" {fault}.', hint, name)
