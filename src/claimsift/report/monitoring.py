"""The monitoring report: a page made from the JSON result alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from claimsift.report.drawing import BLUE, GREY, drawing
from claimsift.report.monitoring_tables import figure_rows
from claimsift.report.page import render
from claimsift.report.rules import rules_section

_MAX_LABELS = 4


def _delivered(period: Mapping[str, Any], key: str) -> float:
    if key == "referred":
        return period[key]
    figure = (period["delivered"] or {}).get(key)
    return figure["value"] if figure else float("nan")


def _by_period(periods: Sequence[Mapping[str, Any]], key: str, label: str) -> Markup:
    with drawing(f"{label} in each period, against the forecast") as chart:
        axes = chart.axes
        due = [
            (at, period["expected"][key]) for at, period in enumerate(periods) if period["expected"]
        ]
        if due:
            places, ranges = zip(*due, strict=True)
            lows, heights = [r["low"] for r in ranges], [r["high"] - r["low"] for r in ranges]
            axes.bar(places, heights, 0.5, lows, color=GREY, alpha=0.3, label="forecast range")
            axes.use_sticky_edges = False
        got = [_delivered(period, key) for period in periods]
        axes.plot(got, "o", color=BLUE, markersize=7, label="delivered")
        ticks = range(0, len(periods), -(-len(periods) // _MAX_LABELS))
        axes.set_xticks(ticks, [periods[at]["period"].replace(" to ", "\nto ") for at in ticks])
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.grid(axis="x", visible=False)
        axes.set_ylim(0, max(axes.get_ylim()[1], 5))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return chart.svg


def monitoring_report(result: Mapping[str, Any]) -> str:
    charts = {"referred": "Claims referred"}
    if result["delivered"]:
        charts["frauds_caught"] = "Frauds caught"
    figures = {
        label: _by_period(result["periods"], key, label)
        for key, label in charts.items()
        if len(result["periods"]) > 1
    }
    rows, rules = figure_rows(result), rules_section(result["rules"])
    return render("monitoring/page.html", result=result, rows=rows, figures=figures, rules=rules)
