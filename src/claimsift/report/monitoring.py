"""The report of `claimsift monitor` for a fraud model. It needs only the JSON result."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from claimsift.report.axes import period_axis
from claimsift.report.drawing import BLUE, GREY, drawing
from claimsift.report.monitoring_tables import figure_rows
from claimsift.report.page import render
from claimsift.report.rules import rules_section


def _delivered_value(period: Mapping[str, Any], key: str) -> float:
    """Return what a period actually delivered for the metric `key`, or NaN if it is not known."""
    if key == "referred":
        return period[key]
    figure = (period["delivered"] or {}).get(key)
    return figure["value"] if figure else float("nan")


def _plot_by_period(periods: Sequence[Mapping[str, Any]], key: str, label: str) -> Markup:
    """Plot each period's actual value of the metric `key` over its forecast range."""
    with drawing(f"{label} in each period, against the forecast") as chart:
        axes = chart.axes
        places = [place for place, period in enumerate(periods) if period["expected"]]
        if places:
            ranges = [periods[place]["expected"][key] for place in places]
            lows, heights = (
                [bounds["low"] for bounds in ranges],
                [bounds["high"] - bounds["low"] for bounds in ranges],
            )
            axes.bar(places, heights, 0.5, lows, color=GREY, alpha=0.3, label="forecast range")
            axes.use_sticky_edges = False
        delivered = [_delivered_value(period, key) for period in periods]
        axes.plot(delivered, "o", color=BLUE, markersize=7, label="delivered")
        period_axis(axes, [period["period"] for period in periods])
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_ylim(0, max(axes.get_ylim()[1], 5))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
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
    rows, rules = figure_rows(result), rules_section(result["rules"])
    return render("monitoring/page.html", result=result, rows=rows, figures=figures, rules=rules)
