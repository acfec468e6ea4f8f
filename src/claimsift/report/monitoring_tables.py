"""The table of actual results and forecasts, which the terminal and the HTML pages share."""

from collections.abc import Mapping
from typing import Any

_FIGURES = {
    "referred": ("Claims referred", "z,.0f"),
    "frauds_caught": ("Frauds caught", "z,.0f"),
    "frauds_at_capacity": ("Frauds among the best, at capacity", "z,.0f"),
    "precision": ("Referrals that are fraud", ".1%"),
    "saving": ("Money saved", "z,.0f"),
    "frauds_missed": ("Frauds missed", "z,.0f"),
    "recall": ("Share of all fraud caught", ".1%"),
    "fraud_rate": ("Fraud rate", ".1%"),
    "auc": ("AUC", ".3f"),
    "average_precision": ("Average precision", ".3f"),
}


def _value_and_range(
    figure: Mapping[str, float] | None, pattern: str, absent: str
) -> tuple[str, str]:
    """Format an estimate and its range as two cells. If there is none, the first says `absent`."""
    if figure is None:
        return absent, ""
    value, low, high = (format(figure[key], pattern) for key in ("value", "low", "high"))
    return value, "" if low == high else f"{low} to {high}"


def figure_rows(result: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Return a row for each metric: its label, actual value and range, and forecast and range."""
    delivered, expected = result["delivered"] or {}, result["expected"] or {}
    return [
        (
            label,
            *_value_and_range(delivered.get(key), pattern, "not known"),
            *_value_and_range(expected.get(key), pattern, "–"),
        )
        for key, (label, pattern) in _FIGURES.items()
        if expected.get(key) or delivered.get(key) or (delivered and key != "saving")
    ]
