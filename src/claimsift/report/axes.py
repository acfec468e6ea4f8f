"""Axes in money and in shares, and a legend that stays clear of the data."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

_UNITS = ((1e12, " tn"), (1e9, " bn"), (1e6, " m"))


def money_axis(axis: Axis, label: str) -> None:
    def short(amount: float, _: int) -> str:
        top = max(abs(end) for end in axis.get_view_interval())
        size, unit = next((each for each in _UNITS if top >= each[0]), (1, ""))
        return f"{amount / size:z,.8g}{unit if amount else ''}".replace("-", "−")

    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(short))
    axis.set_label_text(label)


def legend_above(axes: Axes) -> None:
    axes.figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handlelength=1.4)


def share_axis(axis: Axis, label: str) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(share * 100, 8):zg}%"))
    axis.set_label_text(label)
