"""The two models' labels, and findings that say which of them they concern."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from claimsift.findings import Finding

Label = Literal["A", "B"]
LABELS: tuple[Label, Label] = "A", "B"


def by_model(
    on_a: Sequence[Finding], on_b: Sequence[Finding], if_both: str = "Each model: "
) -> list[Finding]:
    """What holds for both models, once, and the rest under each model's label."""
    common = [finding for finding in on_a if finding in on_b]
    named = [
        replace(f, message=f"Model {label}: " + f.message, evidence=f.evidence | {"model": label})
        for label, findings in zip(LABELS, (on_a, on_b), strict=True)
        for f in findings
        if f not in common
    ]
    return [*(replace(f, message=if_both + f.message) for f in common), *named]
