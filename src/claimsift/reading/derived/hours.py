"""The time of day of each timestamp, as an input of its own."""

from collections.abc import Sequence

import numpy as np

from claimsift.reading.cells.names import loose_name
from claimsift.reading.columns.column import Column, Columns
from claimsift.reading.derived.operations import Derived, TimeOfDay

_LEAST_TIMED = 0.1
# Dates that were moved to another time zone have one or two hours, which say nothing.
_MIN_HOURS = 3


def _has_times(column: Column) -> bool:
    if column.hours is None:
        return False
    known = column.hours[~np.isnan(column.hours)]
    often = len(known) >= _LEAST_TIMED * np.count_nonzero(~column.missing)
    return bool(often and len(np.unique(known // 1)) >= _MIN_HOURS)


def times_of_day(columns: Columns, declared: Sequence[Derived]) -> list[TimeOfDay]:
    """A declaration for each column of dates that also gives times, unless it has one already."""
    taken = {loose_name(name) for name in (*columns, *(item.name for item in declared))}
    done = {loose_name(item.date) for item in declared if isinstance(item, TimeOfDay)}
    hours = (
        TimeOfDay(name=f"{name} (time of day)", date=name)
        for name, column in columns.items()
        if _has_times(column) and loose_name(name) not in done
    )
    return [hour for hour in hours if loose_name(hour.name) not in taken]
