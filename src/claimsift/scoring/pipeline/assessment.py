"""The one scoring path, for files, Python, HTTP, the page and `monitor`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from claimsift.findings import Finding
from claimsift.reading.columns.column import Columns
from claimsift.scoring.batch import Batch, build_batch
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.policy import Decisions
from claimsift.scoring.model_file.predictor import SCORING_THREADS
from claimsift.scoring.pipeline.novelties import Novelties, find_novelties, notices_by_claim
from claimsift.scoring.ranking import Ranking
from claimsift.scoring.reasons.fraud import Reasons, reasons_for
from claimsift.scoring.rules.fired import FiredRules

ReasonsFor = Literal["all", "referred", "none"]


@dataclass(frozen=True)
class Assessment:
    """All that a model says of some claims. `raw` is their scores before calibration.

    `reasons` and `novelties` are None unless they were asked for. `ranking` is None until the
    claims have been ranked among all those of their file. `fired` is None without rules.
    """

    batch: Batch
    raw: np.ndarray
    decisions: Decisions
    ranking: Ranking | None
    reasons: Reasons | None
    novelties: Novelties | None
    fired: FiredRules | None = None

    @property
    def notices(self) -> dict[int, list[Finding]]:
        return notices_by_claim(self.novelties or {})


def assess(
    model: FraudArtifact,
    columns: Columns,
    *,
    linked: LinkedClaims | None = None,
    reasons: ReasonsFor | None = None,
    novelties: bool = False,
    spellings: Columns | None = None,
    raw: np.ndarray | None = None,
    text_scores: Mapping[str, np.ndarray] | None = None,
    ranking: Ranking | None = None,
    fired: FiredRules | None = None,
) -> Assessment:
    """Score claims and decide which to refer. `columns` has at least `model.needed_types`.

    `linked` is what `link_claims` gave for them, if the model has links.
    `spellings` has category columns as each claim spelt them, for reasons and novelties to quote.
    The rules that `fired` overrule the cutoff, and change nothing else.
    A file's batches are assessed again once all are ranked: `ranking` then has the last word on
    who is referred, and `raw` and `text_scores` from the first time spare scoring them twice.
    """
    batch = build_batch(model, columns, linked, text_scores)
    if raw is None:
        raw = model.predictor.score(batch.features.values, SCORING_THREADS)
    decisions = model.policy.decide(raw, batch.counted_amount)
    if ranking is not None:
        decisions = replace(decisions, refer=ranking.refer)
    elif fired is not None:
        decisions = replace(decisions, refer=fired.overrule(decisions.refer))
    quoted = replace(batch, columns=batch.columns | (spellings or {}))
    explained = decisions.refer if reasons == "referred" else np.full(len(raw), reasons == "all")
    return Assessment(
        batch,
        raw,
        decisions,
        ranking,
        reasons_for(model, quoted, explained) if reasons else None,
        find_novelties(model, quoted) if novelties else None,
        fired,
    )
