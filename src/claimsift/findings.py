"""A finding: one thing that the user should know, the same in the terminal, report and JSON."""

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """`code` is stable and has an entry in docs/findings.md.

    `message` states the evidence, `hint` says what to do, and `evidence` holds the figures.
    """

    code: str
    severity: Severity
    column: str | None
    message: str
    hint: str = ""
    evidence: dict[str, float | str] = field(default_factory=dict, hash=False)
