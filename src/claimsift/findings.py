"""A finding: one thing that the user should know, the same in the terminal, report and JSON."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from claimsift.codes import Code
from claimsift.wording import SettingStyle, Text, as_keyword, render

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """Something that the user should know, under a stable `code`.

    `message` states the evidence, `hint` says what to do, and `evidence` holds the figures.
    `column` names the column that it is about, if there is one.
    """

    code: Code
    severity: Severity
    column: str | None
    message: Text
    hint: Text = ""
    evidence: dict[str, float | str] = field(default_factory=dict, hash=False)

    def rendered(self, style: SettingStyle) -> "Finding":
        """Return a copy whose message and hint are strings, with settings named in this style."""
        return replace(self, message=render(self.message, style), hint=render(self.hint, style))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings: errors, then warnings, then information."""
    return sorted(findings, key=lambda finding: -get_args(Severity).index(finding.severity))


class Notice(UserWarning):
    """A finding, issued as a Python warning. `finding` has its code, column and evidence."""

    def __init__(self, finding: Finding) -> None:
        finding = finding.rendered(as_keyword)
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"[{self.finding.code}] {self.finding.message} {self.finding.hint}".strip()


def warn_of_findings(findings: Iterable[Finding], stacklevel: int = 4) -> None:
    """Issue each finding as a warning. `stacklevel` is counted from this function."""
    for finding in findings:
        warnings.warn(Notice(finding), stacklevel=stacklevel)
