"""The report of `claimsift simulate`."""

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
_FLOORS = ("total_error", "balanced_error")
_MARKERS = "os^Dv"
Rows = list[dict[str, Any]]


def overlap_report(summary: dict[str, Any]) -> str:
    sections = []
    for scenario in summary["scenarios"]:
        rows = [row for row in summary["results"] if row["scenario"] == scenario["name"]]
        # With balanced classes, the mean of both errors is the total error.
        shown = [m for m in MEASURES if m != "balanced_error" or scenario["name"] != "balanced"]
        figures = {
            MEASURES[m]: _errors(rows, summary["models"], m, scenario["title"]) for m in shown
        }
        sections.append(scenario | {"rows": rows, "figures": figures})
    example = summary["example"]
    pictures = {
        name: _picture(name, points, example["overlap"])
        for name, points in example["points"].items()
    }
    return render("overlap.html", summary=summary, sections=sections, pictures=pictures)


def _picture(name: str, points: dict[str, list[list[float]]], overlap: float) -> Markup:
    with drawing(f"The two classes of points: {name}") as figure:
        axes = figure.axes
        for label, left, colour, marker in (
            ("majority", 0, BLUE, "o"),
            ("minority", 1 - overlap, ORANGE, "^"),
        ):
            axes.add_patch(Rectangle((left, 0), 1, 1, color=colour, alpha=0.1))
            across, up = [x for x, _ in points[label]], [y for _, y in points[label]]
            axes.plot(across, up, marker, color=colour, markersize=3, label=label.capitalize())
        axes.set(aspect="equal", xlabel="x", ylabel="y")
        axes.grid(False)
        axes.figure.legend(loc="outside upper center", ncols=2)
    return figure.svg


def _best(axes: Axes, rows: Rows, measure: str) -> None:
    best = {row["overlap"]: row["best_possible"][measure] for row in rows}
    known = {overlap: error for overlap, error in best.items() if error is not None}
    if any(overlap > 0 for overlap in known) or known == best:
        label, line = ("Best possible", "--") if measure in _FLOORS else ("Best rule", ":")
        style: Any = {"color": "black", "linewidth": 1.4, "marker": "_", "zorder": 5}
        axes.plot(list(known), list(known.values()), linestyle=line, label=label, **style)


def _errors(rows: Rows, models: tuple[str, ...], measure: str, title: str) -> Markup:
    with drawing(f"{MEASURES[measure]} against the overlap: {title}", (4.9, 3.9)) as figure:
        axes = figure.axes
        for model, colour, marker in zip(models, cycle(PALETTE), cycle(_MARKERS)):
            model_rows = [row for row in rows if row["model"] == model]
            overlaps = [row["overlap"] for row in model_rows]
            low, mean, high = (
                [row[measure][k] for row in model_rows] for k in ("min", "mean", "max")
            )
            axes.fill_between(overlaps, low, high, color=colour, alpha=0.06, linewidth=0)
            style: Any = {"color": colour, "linewidth": 1.3, "markersize": 3}
            axes.plot(overlaps, mean, marker=marker, label=model, **style)
        _best(axes, rows, measure)
        axes.set_xlabel("Overlap c")
        if measure not in _FLOORS:
            axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(
            loc="outside upper center", ncols=3, fontsize=9, columnspacing=1, handlelength=1.8
        )
    return figure.svg
