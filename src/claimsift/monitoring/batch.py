"""A later batch of claims, scored, with its outcomes weighted."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from claimsift.dataset.outcomes.audit_weights import AuditWeights
from claimsift.dataset.outcomes.maturity_findings import maturity_findings, outcomes_after_export
from claimsift.dataset.outcomes.outcome_record import OutcomeRecord
from claimsift.dataset.outcomes.weighting import Outcomes, max_per_claim, weigh_outcomes
from claimsift.evaluation.ranking import effective_count
from claimsift.findings import Finding
from claimsift.monitoring.reading import has_dates, read_claims
from claimsift.monitoring.settings import MonitorOptions
from claimsift.reading.columns.column import Column
from claimsift.reading.sources.reader import Source
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.pipeline.assessment import Assessment, assess
from claimsift.scoring.rules.applying import AppliedRules
from claimsift.scoring.rules.fired import FiredRules

# A spreadsheet may have rounded the scores that a worklist came with.
_SAME_SCORE = 0.06


@dataclass(frozen=True)
class MonitoredBatch:
    """Later claims, with this model's assessment and what became of them.

    `refer` is who was referred: as the worklist says, or else as this model would under any
    `rules`. The assessment is the model's alone. `ruled` says that rules had a say in `refer`.
    `from_other_model` marks a worklist that another model wrote. Unless `level_is_known`, an
    unknown share of the frauds is still to be confirmed.
    """

    source: str
    assessment: Assessment
    refer: np.ndarray
    outcomes: Outcomes
    checked: AuditWeights
    time: Column | None
    protected: list[Column]
    from_other_model: bool
    level_is_known: bool
    notices: list[Finding]
    rules: AppliedRules | None = None
    ruled: bool = False

    @property
    def fired(self) -> FiredRules | None:
        return self.rules.fired if self.rules else None

    @property
    def outcome(self) -> np.ndarray:
        return self.outcomes.outcome

    @property
    def row_weight(self) -> np.ndarray:
        return self.outcomes.row_weight

    @property
    def weight(self) -> np.ndarray:
        return self.outcomes.weight

    @property
    def has_outcomes(self) -> bool:
        return bool(self.weight.any())

    def evidence(self, rows: np.ndarray) -> float:
        """The number of settled, equally weighted outcomes that those at `rows` are worth."""
        weight = self.weight[rows]
        if not weight.any():
            return 0.0
        represented = weight / self.outcomes.maturity[rows].clip(1e-12)
        return effective_count(represented) * float(weight.sum() / represented.sum())


def _level_is_known(model: FraudArtifact, record: OutcomeRecord, outcomes: Outcomes) -> bool:
    """Whether it is known how many of the batch's frauds are still to be confirmed."""
    if maturing := outcomes.maturing:
        return maturing.assumed or not (maturing.basis == "collapse" or maturing.is_incomplete)
    come_late = model.labels and model.labels.development and outcomes.weight.any()
    return not come_late or has_dates(record.time) or record.delay == 0


def _came_sooner(outcomes: Outcomes) -> bool:
    """Whether the development foresees more frauds than there are open claims to hold them.

    A desk knows just which cases are open, and its team may be quicker than that of training.
    """
    used = outcomes.weight > 0
    frauds, settled = outcomes.outcome[used].sum(), outcomes.maturity[used].sum()
    return bool(frauds * used.sum() > settled * (frauds + outcomes.pending[used].sum()))


def read_batch(model: FraudArtifact, source: Source, request: MonitorOptions) -> MonitoredBatch:
    """Read and assess claims, and weight their outcomes."""
    read = read_claims(model, source, request)
    pa.default_memory_pool().release_unused()
    assessment = assess(model, read.columns, linked=read.linked, novelties=True)
    by_model = max_per_claim(assessment.decisions.refer, read.claim) == 1
    decided = replace(assessment.decisions, refer=by_model)
    refer = read.rules.fired.overrule(by_model) if read.rules else by_model
    record = read.record
    usual = model.labels.development if model.labels and has_dates(record.time) else None
    if read.implied.get("decided") and not (usual or record.outcome_date or record.delay):
        # Closed cases are final, so a run without fraud is no sign of outcomes still to come.
        record = replace(record, delay=0)
    weigh = partial(weigh_outcomes, read.written, record, read.plan, read.claim, read.counted)
    outcomes, checked = weigh(refer=refer, usual=usual)
    if usual and read.implied and _came_sooner(outcomes):
        outcomes, checked = weigh(refer=refer)
    target = model.labels.column if model.labels else None
    notices = [*read.notices, *maturity_findings(outcomes, read.written, target)]
    notices += outcomes_after_export(record, read.written)
    if checked.refer is not None:
        refer = np.where(np.isnan(checked.refer), refer, checked.refer == 1)
    gap = np.abs(read.scores - decided.score)
    return MonitoredBatch(
        read.source,
        replace(assessment, decisions=decided),
        refer,
        outcomes,
        checked,
        record.time,
        read.protected,
        checked.refer is not None and bool(np.mean(gap > _SAME_SCORE) > 0.2),
        _level_is_known(model, record, outcomes),
        list(dict.fromkeys(notices)),
        read.rules,
        read.rules is not None if checked.refer is None else read.names_rules,
    )
