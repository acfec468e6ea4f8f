"""Values and ranges of an input, as a reader would write them."""

import numpy as np

from claimsift.reading.parsing.times import clock_time
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.histogram import Histogram


def format_value(value: float, item: Input | None = None) -> str:
    """A number, date or time as a reader would write it."""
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
    """What a number's bins from `first` to `last` hold. `span` is its least and greatest value."""
    high = float(edges[last] if last < len(edges) else span[1])
    if first == 0:
        return format_value(high, item) if high == span[0] else f"up to {format_value(high, item)}"
    low = float(edges[first - 1])
    if high - low == 1 and high.is_integer():
        return format_value(high, item)
    return f"over {format_value(low, item)}" + (
        f" up to {format_value(high, item)}" if last < len(edges) else ""
    )


def bin_names(item: Input, histogram: Histogram) -> list[str]:
    """What each bin of an input's histogram holds."""
    edges, span = histogram.edges, histogram.span
    if edges is None or span is None:
        return [*item.levels, "rare values", "blank"]
    return [*(range_name(item, edges, span, at, at) for at in range(len(edges) + 1)), "blank"]
