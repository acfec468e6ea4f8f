"""The training and monitoring reports of a model of amounts or classes."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, NullFormatter

from claimsift.monitoring.prediction_figures import format_money
from claimsift.report import prediction_tables as tables
from claimsift.report.axes import money_axis, share_axis
from claimsift.report.drawing import BLUE, GREY, ORANGE, drawing
from claimsift.report.page import render
from claimsift.report.prediction_tables import Summary

_WIDE_SPAN, _MAX_LABELS = 10, 4


def _actual_against_expected(groups: Sequence[Summary], of_classes: bool) -> Markup:
    with drawing("Actual against expected, in groups of like predictions") as chart:
        axes = chart.axes
        points = np.array([[group["predicted"], group["actual"]] for group in groups])
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, "--", color=GREY, linewidth=1, label="as predicted")
        axes.plot(*points.T, "o", color=BLUE, label="a group of claims")
        if of_classes:
            share_axis(axes.xaxis, "Probability of the predicted class")
            share_axis(axes.yaxis, "Share that were right")
        else:
            money_axis(axes.xaxis, "Mean predicted amount")
            money_axis(axes.yaxis, "Mean actual amount")
            if 0 < ends[0] < ends[1] / _WIDE_SPAN:
                axes.loglog()
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_formatter(FuncFormatter(lambda at, _: format_money(at)))
                    axis.set_minor_formatter(NullFormatter())
        axes.legend(loc="upper left")
    return chart.svg


def _by_period(periods: Sequence[Summary], of_classes: bool) -> Markup:
    with drawing("Each period's results") as chart:
        axes, places = chart.axes, np.arange(len(periods))
        key = "accuracy" if of_classes else "predicted"
        bars = {"model": ([row[key] for row in periods], BLUE)}
        if "baseline" in periods[0]:
            bars["baseline"] = [row["baseline"][key] for row in periods], GREY
        if not of_classes:
            bars = {"actual": ([row["actual"] for row in periods], ORANGE)} | bars
        width = 0.75 / len(bars)
        for at, (label, (heights, colour)) in enumerate(bars.items()):
            axes.bar(
                places + (at - (len(bars) - 1) / 2) * width,
                heights,
                width,
                color=colour,
                label=label,
            )
        ticks = places[:: -(-len(periods) // _MAX_LABELS)]
        axes.set_xticks(ticks, [periods[at]["period"].replace(" to ", "\nto ") for at in ticks])
        axes.grid(axis="x", visible=False)
        if of_classes:
            share_axis(axes.yaxis, "Accuracy")
        else:
            money_axis(axes.yaxis, "Total amount")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return chart.svg


def _figures(judged: Summary, periods: Sequence[Summary]) -> dict[str, Markup]:
    of_classes = judged["confusion"] is not None
    figures = {
        "Actual against expected": _actual_against_expected(judged["calibration"], of_classes)
    }
    if periods:
        figures["Accuracy" if of_classes else "Totals"] = _by_period(periods, of_classes)
    return figures


def prediction_report(summary: Summary) -> str:
    """The training report as HTML."""
    figures = _figures(summary, summary["backtest"])
    return render("prediction/training.html", summary=summary, figures=figures, tables=tables)


def prediction_monitoring_report(result: Summary) -> str:
    """The monitoring report as HTML."""
    figures = _figures(result["delivered"], result["periods"]) if result["delivered"] else {}
    return render("prediction/monitoring.html", result=result, figures=figures, tables=tables)
