"""The training report."""

from collections.abc import Mapping
from typing import Any

from claimsift.report.page import render


def training_report(summary: Mapping[str, Any]) -> str:
    return render("training.html", summary=summary)
