"""A finding: one thing that the user should know, the same in the terminal, report and JSON."""

import warnings
from collections.abc import Iterable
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


class Notice(UserWarning):
    """A finding, as a caller in Python meets it. `finding` has its code, column and evidence."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"[{self.finding.code}] {self.finding.message} {self.finding.hint}".strip()


def warn_of(findings: Iterable[Finding], stacklevel: int = 4) -> None:
    for finding in findings:
        warnings.warn(Notice(finding), stacklevel=stacklevel)
