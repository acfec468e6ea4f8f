"""The labels "A" and "B" of two compared models, and findings that name the model concerned."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from claimsift.findings import Finding

Label = Literal["A", "B"]
LABELS: tuple[Label, Label] = "A", "B"


def by_model(
    on_a: Sequence[Finding], on_b: Sequence[Finding], if_both: str = "Each model: "
) -> list[Finding]:
    """Merge two models' findings, which are warnings and notes for the user.

    A finding that both have appears once, with the prefix `if_both` before its message. Any other
    gets its model's label as the prefix.
    """
    common = [finding for finding in on_a if finding in on_b]
    named = [
        replace(
            finding,
            message=f"Model {label}: " + finding.message,
            evidence=finding.evidence | {"model": label},
        )
        for label, findings in zip(LABELS, (on_a, on_b), strict=True)
        for finding in findings
        if finding not in common
    ]
    return [*(replace(finding, message=if_both + finding.message) for finding in common), *named]
