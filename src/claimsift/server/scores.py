"""The answer for each JSON claim, by the scoring path that files take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.records import Claim, read_separately
from claimsift.findings import Finding
from claimsift.scoring.assessment import decide, prepare
from claimsift.scoring.novelties import novelties, novelty_notice
from claimsift.scoring.reasons import reasons_for
from claimsift.server.documents import Notice


def _notice(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in Notice.model_fields}


def score_each(model: ModelArtifact, claims: Sequence[Claim]) -> list[dict[str, Any]]:
    """A `ScoredClaim` for each claim. None depends on the others."""
    if not claims:
        return []
    read = read_separately(claims, model.needed_types)
    batch = prepare(model, read.columns)
    decided = decide(model, batch)

    batch = replace(batch, columns=batch.columns | read.spelt)
    texts = reasons_for(model, batch, np.arange(len(claims))).texts
    notices = [list(map(_notice, read.notices.get(row, ()))) for row in range(len(claims))]
    for novelty, rows in novelties(model, batch):
        notice = _notice(novelty_notice(novelty))
        for row in rows.tolist():
            notices[row].append(notice)

    probability = decided.probability
    fields = {
        "fraud_probability": [None] * len(claims) if probability is None else probability.tolist(),
        "fraud_score": decided.score.tolist(),
        "refer": decided.refer.tolist(),
        **({} if decided.saving is None else {"expected_saving": decided.saving.tolist()}),
        "reasons": [list(filter(None, own)) for own in texts.tolist()],
        "notices": notices,
    }
    return [dict(zip(fields, own, strict=True)) for own in zip(*fields.values(), strict=True)]
