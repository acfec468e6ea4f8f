"""Whether a file has enough outcomes, and a time, to judge a model on."""

import numpy as np

from claimsift.artifact.model import Labels
from claimsift.findings import Finding

FEWEST_FRAUDS = 10
_COMFORTABLE_FRAUDS = 100


def size_findings(outcome: np.ndarray, labels: Labels, timed: bool) -> list[Finding]:
    findings = []
    frauds, honest = int((outcome == 1).sum()), int((outcome == 0).sum())
    fewer = f"{frauds:,} frauds" if frauds <= honest else f"{honest:,} honest claims"
    counted = f'Column "{labels.column}" marks only {fewer}'
    if min(frauds, honest) < FEWEST_FRAUDS:
        message = f"{counted}, and at least {FEWEST_FRAUDS} are needed to train."
        hint = "Add more history, or leave out --target and pass --model profile-one-class."
        findings.append(Finding("too-few-frauds", "error", labels.column, message, hint))
    elif min(frauds, honest) < _COMFORTABLE_FRAUDS:
        message = f"{counted}, so the model is rough and the forecast's range is wide."
        hint = f"Add history until there are {_COMFORTABLE_FRAUDS} or more."
        findings.append(Finding("too-few-frauds", "warning", labels.column, message, hint))
    if not timed:
        message = (
            "No column gives the claim's time, so models are judged on shuffled claims, "
            "and the forecast may be too high."
        )
        hint = "Pass --time with the claim's date, year or period."
        findings.append(Finding("no-time-column", "warning", None, message, hint))
    return findings
