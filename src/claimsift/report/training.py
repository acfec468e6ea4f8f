"""The training report: a page made from the summary alone."""

from markupsafe import Markup

from claimsift.report import training_figures as draw
from claimsift.report.model_details import model_details
from claimsift.report.page import render
from claimsift.report.training_figures import Summary


def _figures(summary: Summary) -> dict[str, Markup]:
    if not summary["expected"]:
        return {}
    figures = {
        "gains": draw.by_capacity(summary, "frauds_caught", "Frauds caught"),
        "roc": draw.roc(summary),
        "precision_recall": draw.precision_recall(summary),
        "calibration": draw.calibration(summary),
    }
    if summary["money"]:
        figures["saving"] = draw.by_capacity(summary, "saving", "Money saved")
    if dropped := [f for f in summary["findings"] if f["code"] == "does-not-carry-forward"]:
        figures["carry_forward"] = draw.carry_forward(dropped)
    return figures


def training_report(summary: Summary) -> str:
    """Render the training report as HTML."""
    figures, details = _figures(summary), model_details(summary)
    return render("training/page.html", summary=summary, figures=figures, details=details)
