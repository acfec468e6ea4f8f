"""The report of `claimsift monitor` for a fraud model. It needs only the JSON result.

The result, and each of its periods, has three sets of figures by name: `counted` has plain counts
so far, `delivered` has estimates for when all cases have closed, and `expected` has the model's
forecast. The last two may be None, and each of their figures has a `value`, a `low` and a `high`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from claimsift.report.axes import period_axis
from claimsift.report.drawing import BLUE, GREY, drawing
from claimsift.report.monitoring_tables import counted_rows, figure_rows, has_results
from claimsift.report.page import render
from claimsift.report.rules import rules_section


def _plot_results(axes: Axes, periods: Sequence[Mapping[str, Any]], key: str) -> None:
    """Plot each period's count of the metric `key`, and its estimate where that differs."""
    counts = [period["counted"][key] for period in periods]
    axes.plot(counts, "o", color=BLUE, markersize=7, label="counted")
    figures = [(period["delivered"] or {}).get(key) for period in periods]
    estimates = {
        place: figure["value"]
        for place, figure in enumerate(figures)
        if figure and round(figure["value"]) != counts[place]
    }
    if estimates:
        places, values = list(estimates), list(estimates.values())
        axes.plot(places, values, "o", color=BLUE, markersize=7, mfc="none", label="estimated")


def _plot_by_period(periods: Sequence[Mapping[str, Any]], key: str, label: str) -> Markup:
    """Plot each period's actual value of the metric `key` over its forecast range."""
    with drawing(f"{label} in each period, against the forecast") as chart:
        axes = chart.axes
        places = [
            place for place, period in enumerate(periods) if (period["expected"] or {}).get(key)
        ]
        if places:
            ranges = [periods[place]["expected"][key] for place in places]
            lows, heights = (
                [bounds["low"] for bounds in ranges],
                [bounds["high"] - bounds["low"] for bounds in ranges],
            )
            axes.bar(
                places,
                heights,
                width=0.5,
                bottom=lows,
                color=GREY,
                alpha=0.3,
                label="forecast range",
            )
            axes.use_sticky_edges = False
        _plot_results(axes, periods, key)
        period_axis(axes, [period["period"] for period in periods])
        axes.yaxis.set_major_locator(MaxNLocator(nbins=6, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        # The axis reaches at least 5, so that it has several whole numbers to show.
        axes.set_ylim(0, max(axes.get_ylim()[1], 5))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return chart.svg


def monitoring_report(result: Mapping[str, Any]) -> str:
    """Render the JSON result of monitoring as HTML."""
    charts = {"referred": "Claims referred"}
    if result["delivered"]:
        charts["frauds_caught"] = "Frauds caught"
    figures = {
        label: _plot_by_period(result["periods"], key, label)
        for key, label in charts.items()
        if len(result["periods"]) > 1
    }
    return render(
        "monitoring/page.html",
        result=result,
        counts=counted_rows(result),
        has_results=has_results(result),
        rows=figure_rows(result),
        figures=figures,
        rules=rules_section(result["rules"]),
    )
