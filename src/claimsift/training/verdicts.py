"""Findings that training can report for a model of any task.

A finding is a warning or a note for the user. A link is a column, such as a phone number, whose
shared values tie claims together. A round of the backtest is one training on earlier claims, tested
on later ones.
"""

from collections.abc import Iterator

from claimsift.findings import Finding
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact


def privacy_findings(model: BaseArtifact) -> Iterator[Finding]:
    """Warn if the model's files hold data about single training claims."""
    if model.holds_claims:
        message = "This kind of model stores encoded rows of training claims in its file."
        yield Finding("holds-claims", "warning", None, message, "Guard it as you guard the claims.")
    if model.linking:
        message = (
            "The history file beside the model holds each training claim's id, time, amount and "
            "outcome, and hashes of its links with their key. Whoever has that file can recover "
            "the phones and accounts in it."
        )
        if model.linking.roles:
            message += " It also holds the parties' names and other details, as readable text."
        hint = "Scoring needs both files. Guard the history file as you guard the claims."
        yield Finding("holds-claims", "warning", None, message, hint)


def backtest_saw_late_outcomes() -> Finding:
    """Warn that the backtest had to use outcomes that were not yet known in its rounds."""
    message = (
        "Outcomes take so long, for the length of this history, that no round of the backtest "
        "knew enough of them. It used later ones, so the forecast may be too high."
    )
    return Finding("immature-outcomes", "warning", None, message, "Add older claims.")
