"""Format the values and ranges of a model's input as a reader would write them."""

import numpy as np

from claimsift.reading.parsing.times import clock_time
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.histogram import Histogram

# The span of calendar years that a column such as a building's year of construction may hold.
_FIRST_YEAR, _LAST_YEAR = 1500, 2100


def _are_years(values: np.ndarray) -> bool:
    """Return whether these numbers could be calendar years.

    Some, but not all, may be 0 for unknown.
    """
    years = values[values != 0]
    if values.size and not years.size:
        return False
    return bool(np.all((years >= _FIRST_YEAR) & (years <= _LAST_YEAR) & (years % 1 == 0)))


def format_value(value: float, item: Input | None = None, among: np.ndarray | None = None) -> str:
    """Format a number, or a date or time if the input `item` is one.

    `among` has typical values of the same column, such as the edges of its bins. If they and the
    value all look like calendar years, the value is written without a thousands separator.

    A time is in hours since midnight, and a date in days since 1970. A date input with an `until`
    is the number of days to that other column's date, and so is formatted as a plain number.
    """
    if item is not None and item.kind == "time":
        return clock_time(value)
    if item is not None and item.kind == "date" and not item.until:
        return str(np.datetime64(int(value), "D"))
    if value.is_integer() or abs(value) >= 1_000:
        is_days = item is not None and item.until is not None
        is_year = (
            _FIRST_YEAR <= value <= _LAST_YEAR
            and not is_days
            and among is not None
            and _are_years(among)
        )
        return f"{value:.0f}" if is_year else f"{value:,.0f}"
    return f"{value:.4g}"


def range_name(
    item: Input, edges: np.ndarray, span: tuple[float, float], first: int, last: int
) -> str:
    """Name the values in a number's bins from `first` to `last`, such as "over 5 up to 10".

    `edges` are the boundaries between the bins, and `span` is the least and greatest value.
    """
    high = float(edges[last] if last < len(edges) else span[1])
    high_text = format_value(high, item, edges)
    if first == 0:
        return high_text if high == span[0] else f"up to {high_text}"
    low = float(edges[first - 1])
    # A bin excludes its lower edge, so this one holds a single whole number.
    if high - low == 1 and high.is_integer():
        return high_text
    over = f"over {format_value(low, item, edges)}"
    return f"{over} up to {high_text}" if last < len(edges) else over


def bin_names(item: Input, histogram: Histogram) -> list[str]:
    """Name the values in each bin of an input's histogram. The last bin holds blanks."""
    edges, span = histogram.edges, histogram.span
    if edges is None or span is None:
        return [*item.levels, "rare values", "blank"]
    return [
        *(range_name(item, edges, span, position, position) for position in range(len(edges) + 1)),
        "blank",
    ]
