"""The report of `claimsift simulate`, which tests models on two overlapping classes of points.

The minority class stands for frauds. The overlap is the width that the two classes' unit squares
share, from 0 to 1. A scenario is one way to draw the points, such as with "balanced" classes.
"""

from itertools import cycle
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from claimsift.report.drawing import BLUE, ORANGE, PALETTE, drawing
from claimsift.report.page import render

MEASURES = {
    "total_error": "Total error",
    "balanced_error": "Mean of both classes' errors",
    "minority_error": "Minority error",
    "majority_error": "Majority error",
}
# No model can beat the best possible rule on these two measures.
_MEASURES_WITH_MINIMUM = ("total_error", "balanced_error")
_MARKERS = "os^Dv"
Rows = list[dict[str, Any]]


def overlap_report(summary: dict[str, Any]) -> str:
    """Render a simulation's summary as HTML, with a section for each scenario."""
    sections = []
    for scenario in summary["scenarios"]:
        rows = [row for row in summary["results"] if row["scenario"] == scenario["name"]]
        # With balanced classes, the mean of both errors is the total error.
        shown = [
            measure
            for measure in MEASURES
            if measure != "balanced_error" or scenario["name"] != "balanced"
        ]
        figures = {
            MEASURES[measure]: _plot_errors(rows, summary["models"], measure, scenario["title"])
            for measure in shown
        }
        sections.append(scenario | {"rows": rows, "figures": figures})
    example = summary["example"]
    pictures = {
        name: _plot_points(name, points, example["overlap"])
        for name, points in example["points"].items()
    }
    return render("overlap.html", summary=summary, sections=sections, pictures=pictures)


def _plot_points(name: str, points: dict[str, list[list[float]]], overlap: float) -> Markup:
    """Plot example points of both classes, in unit squares that share a width of `overlap`."""
    with drawing(f"The two classes of points: {name}") as figure:
        axes = figure.axes
        for label, left, colour, marker in (
            ("majority", 0, BLUE, "o"),
            ("minority", 1 - overlap, ORANGE, "^"),
        ):
            axes.add_patch(Rectangle((left, 0), 1, 1, color=colour, alpha=0.1))
            xs, ys = [x for x, _ in points[label]], [y for _, y in points[label]]
            axes.plot(xs, ys, marker, color=colour, markersize=3, label=label.capitalize())
        axes.set(aspect="equal", xlabel="x", ylabel="y")
        axes.grid(False)
        axes.figure.legend(loc="outside upper center", ncols=2)
    return figure.svg


def _add_best_possible(axes: Axes, rows: Rows, measure: str) -> None:
    """Add the error of the best possible rule, unless it is known only where nothing overlaps.

    That rule minimises an overall error, so a model may beat it on one class's error.
    """
    best = {row["overlap"]: row["best_possible"][measure] for row in rows}
    known = {overlap: error for overlap, error in best.items() if error is not None}
    if any(overlap > 0 for overlap in known) or known == best:
        label, line = (
            ("Best possible", "--") if measure in _MEASURES_WITH_MINIMUM else ("Best rule", ":")
        )
        style: Any = {"color": "black", "linewidth": 1.4, "marker": "_", "zorder": 5}
        axes.plot(list(known), list(known.values()), linestyle=line, label=label, **style)


def _plot_errors(rows: Rows, models: tuple[str, ...], measure: str, title: str) -> Markup:
    """Plot each model's mean error against the overlap, with a band from least to greatest."""
    with drawing(f"{MEASURES[measure]} against the overlap: {title}", (4.9, 3.9)) as figure:
        axes = figure.axes
        for model, colour, marker in zip(models, cycle(PALETTE), cycle(_MARKERS)):
            model_rows = [row for row in rows if row["model"] == model]
            overlaps = [row["overlap"] for row in model_rows]
            low, mean, high = (
                [row[measure][statistic] for row in model_rows]
                for statistic in ("min", "mean", "max")
            )
            axes.fill_between(overlaps, low, high, color=colour, alpha=0.06, linewidth=0)
            style: Any = {"color": colour, "linewidth": 1.3, "markersize": 3}
            axes.plot(overlaps, mean, marker=marker, label=model, **style)
        _add_best_possible(axes, rows, measure)
        axes.set_xlabel("Overlap c")
        if measure not in _MEASURES_WITH_MINIMUM:
            axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(
            loc="outside upper center", ncols=3, fontsize=9, columnspacing=1, handlelength=1.8
        )
    return figure.svg
