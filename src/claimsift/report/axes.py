"""Axis formats and legends that the charts of several reports share."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

# The (divisor, suffix) that shortens a large number on an axis, largest first.
_UNITS = ((1e12, " tn"), (1e9, " bn"), (1e6, " m"))
_MAX_PERIOD_LABELS = 4


def money_axis(axis: Axis, label: str) -> None:
    """Label an axis of money. Large amounts are shown in millions, billions or trillions."""

    def format_tick(amount: float, _: int) -> str:
        largest = max(abs(end) for end in axis.get_view_interval())
        size, unit = next(((size, unit) for size, unit in _UNITS if largest >= size), (1, ""))
        return f"{amount / size:z,.8g}{unit if amount else ''}".replace("-", "−")

    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(format_tick))
    axis.set_label_text(label)


def legend_above(axes: Axes) -> None:
    """Put the legend above the chart, where it hides no data."""
    axes.figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handlelength=1.4)


def share_axis(axis: Axis, label: str) -> None:
    """Label an axis of shares from 0 to 1, and show its ticks as percentages."""
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(share * 100, 8):zg}%"))
    axis.set_label_text(label)


def period_axis(axes: Axes, periods: Sequence[str]) -> None:
    """Name a few evenly spaced periods on the x-axis, where period i is drawn at x = i."""
    ticks = range(0, len(periods), math.ceil(len(periods) / _MAX_PERIOD_LABELS))
    axes.set_xticks(ticks, [periods[tick].replace(" to ", "\nto ") for tick in ticks])
    axes.grid(axis="x", visible=False)
