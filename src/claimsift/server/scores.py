"""The answer for each JSON claim, by the scoring path that files take."""

from collections.abc import Sequence
from typing import Any

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.records import Claim, read_separately
from claimsift.findings import Finding
from claimsift.scoring.assessment import assess
from claimsift.scoring.result_columns import results_of
from claimsift.server.documents import ClaimNotice


def _notice(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in ClaimNotice.model_fields}


def score_each(model: ModelArtifact, claims: Sequence[Claim]) -> list[dict[str, Any]]:
    """A `ScoredClaim` for each claim. None depends on the others."""
    if not claims:
        return []
    read = read_separately(claims, model.needed_types)
    assessment = assess(model, read.columns, reasons="all", novelties=True, spellings=read.spelt)
    assert assessment.reasons is not None

    notices: list[list[dict[str, Any]]] = [[] for _ in claims]
    for row, findings in (*read.notices.items(), *assessment.notices.items()):
        notices[row] += map(_notice, findings)

    fields = {
        column.name: [None] * len(claims) if values is None else values.tolist()
        for column, values in results_of(assessment)
        if column.description
    }
    fields["reasons"] = [list(filter(None, texts)) for texts in assessment.reasons.texts.tolist()]
    fields["notices"] = notices
    return [dict(zip(fields, claim, strict=True)) for claim in zip(*fields.values(), strict=True)]
