"""Print the results of training, scoring and monitoring a model of amounts or classes.

Such a model predicts a number or a category for each claim, in place of fraud. The forecast is how
well training expects it to do, and "delivered" is how well it did on later claims. Findings and
notices are warnings and remarks for the user.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from claimsift.cli.forecast_lines import files_written
from claimsift.cli.terminal import (
    print_findings,
    print_json,
    print_summary_findings,
    print_table,
    print_verdict,
    say,
)
from claimsift.findings import Finding
from claimsift.monitoring.prediction_figures import format_money
from claimsift.report import prediction_tables as tables

_MAX_CLASSES_SHOWN = 12


def _print_confusion(confusion: Mapping[str, Any] | None) -> None:
    """Print the confusion matrix, if there is one and it fits in a terminal."""
    if confusion and len(confusion["classes"]) <= _MAX_CLASSES_SHOWN:
        say()
        print_table(*tables.confusion_table(confusion))


def print_prediction_training(summary: Mapping[str, Any], out: Path) -> None:
    """Print what `train` found and forecast, and the files that it wrote in `out`."""
    print_summary_findings(summary)
    used = sum(column["used"] for column in summary["columns"].values())
    say(f"\nTrained {summary['model']} on {summary['trained_on']:,} claims and {used} columns.")
    say(f"{tables.headline(summary)}.", "bold")
    say(f"{tables.basis(summary)} {tables.trend(summary)}\n")
    print_table(*tables.forecast_table(summary))
    _print_confusion(summary["confusion"])
    say(f"\n{files_written(out)}")


def print_predicted(
    rows: int, totals: Mapping[str, Any], notices: list[Finding], out: Path, as_json: bool
) -> None:
    """Print what `score` predicted for `rows` claims.

    `totals` holds either "total", the estimated sum of their amounts, or "classes", the expected
    number of claims in each class.
    """
    print_findings(notices)
    if as_json:
        print_json({"rows": rows, **totals, "out": str(out), "findings": notices})
        return
    if total := totals.get("total"):
        low, high = format_money(total.low), format_money(total.high)
        say(
            f"Expect {rows:,} claims to come to {format_money(total.value)} "
            f"(90% range {low} to {high}).",
            "bold",
        )
    else:
        counts = [(name, f"{count:,.0f}") for name, count in totals["classes"].items()]
        print_table((f"Of {rows:,} claims", "expected"), counts)
    say(f"Wrote {out}")


def print_prediction_monitoring(result: Mapping[str, Any]) -> None:
    """Print the verdict of `monitor`, and the results beside the forecast if any are known."""
    print_verdict(result)
    if result["delivered"]:
        say()
        print_table(*tables.delivered_table(result))
        _print_confusion(result["delivered"]["confusion"])
