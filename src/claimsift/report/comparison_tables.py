"""Two models' figures and swaps, in the same words for the terminal and the page."""

from collections.abc import Mapping
from typing import Any

_FIGURES = {
    "auc": ("AUC", ".3f"),
    "average_precision": ("Average precision", ".3f"),
    "frauds_caught": ("Frauds caught", ",.0f"),
    "saving": ("Money saved", ",.0f"),
}
_GROUPS = {"both": "Both", "only_a": "Only A", "only_b": "Only B"}
FIGURE_HEADER = ("Figure", "A", "B", "B less A", "90% range", "Clearly better")
_SWAP_HEADER = ("Referred by", "Claims", "With an outcome", "Frauds found", "Frauds, estimated")


def figure_rows(result: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """A row under `FIGURE_HEADER` for each figure that is known."""
    rows, flattered = [], result["verdict"]["basis"] == "seen-claims"
    for key, (label, pattern) in _FIGURES.items():
        if figure := result["figures"][key]:
            a, b = (format(figure[side], "z" + pattern) for side in "ab")
            gap, low, high = (
                format(figure["difference"][end], "+z" + pattern)
                for end in ("value", "low", "high")
            )
            cells = (cell.replace("-", "−") for cell in (a, b, gap, f"{low} to {high}"))
            rows.append((label, *cells, "" if flattered else figure["better"] or ""))
    return rows


def _estimate(frauds: Mapping[str, float] | None) -> str:
    if frauds is None:
        return "not known"
    value, low, high = (f"{frauds[end]:,.0f}" for end in ("value", "low", "high"))
    return value if low == high else f"{value} ({low} to {high})"


def swap_table(result: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """The header and a row for each group, without the columns that would add nothing."""
    groups = {label: result["swaps"][key] for key, label in _GROUPS.items()}
    rows = [
        (
            label,
            *(f"{group[key]:,}" for key in ("claims", "checked", "frauds_found")),
            _estimate(group["frauds"]),
        )
        for label, group in groups.items()
    ]
    estimated = any(g["frauds"] and g["checked"] < g["claims"] for g in groups.values())
    width = 5 if estimated else 4 if result["checked"] else 2
    return [row[:width] for row in (_SWAP_HEADER, *rows)]
