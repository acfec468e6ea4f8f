"""Formats the values and ranges of a model's input as a reader would write them."""

import numpy as np

from claimsift.reading.parsing.times import clock_time
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.histogram import Histogram


def format_value(value: float, item: Input | None = None) -> str:
    """Format a number, or a date or time if the input `item` is one. A year gets no comma.

    A time is in hours since midnight, and a date in days since 1970. A date input with an `until`
    is the number of days to that other column's date, and so is formatted as a plain number.
    """
    if item is not None and item.kind == "time":
        return clock_time(value)
    if item is not None and item.kind == "date" and not item.until:
        return str(np.datetime64(int(value), "D"))
    if value.is_integer() or abs(value) >= 1_000:
        could_be_year = value.is_integer() and 1900 <= value <= 2100 and not (item and item.until)
        return f"{value:.0f}" if could_be_year else f"{value:,.0f}"
    return f"{value:.4g}"


def range_name(
    item: Input, edges: np.ndarray, span: tuple[float, float], first: int, last: int
) -> str:
    """Name the values in a number's bins from `first` to `last`, such as "over 5 up to 10".

    `edges` are the boundaries between the bins, and `span` is the least and greatest value.
    """
    high = float(edges[last] if last < len(edges) else span[1])
    if first == 0:
        return format_value(high, item) if high == span[0] else f"up to {format_value(high, item)}"
    low = float(edges[first - 1])
    # A bin excludes its lower edge, so this one holds a single whole number.
    if high - low == 1 and high.is_integer():
        return format_value(high, item)
    return f"over {format_value(low, item)}" + (
        f" up to {format_value(high, item)}" if last < len(edges) else ""
    )


def bin_names(item: Input, histogram: Histogram) -> list[str]:
    """Name the values in each bin of an input's histogram. The last bin holds blanks."""
    edges, span = histogram.edges, histogram.span
    if edges is None or span is None:
        return [*item.levels, "rare values", "blank"]
    return [
        *(range_name(item, edges, span, position, position) for position in range(len(edges) + 1)),
        "blank",
    ]
