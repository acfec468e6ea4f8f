"""A later batch of claims, scored, with whatever it tells of checks and outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.artifact.model import Labels, ModelArtifact
from claimsift.columns.column import Column
from claimsift.columns.kinds import infer_columns, read_columns
from claimsift.dataset.audit_weights import AuditWeights, audit_weights
from claimsift.dataset.check_plan import result_numbers
from claimsift.dataset.target import read_outcomes
from claimsift.features.derived import derive, needed_for, source_names
from claimsift.findings import Finding
from claimsift.io.reader import Source, read_table
from claimsift.io.table import ReadOptions, Table, find_name
from claimsift.scoring.assessment import Assessment, assess

# A spreadsheet may have rounded the scores that a worklist came with.
_SAME_SCORE = 0.06
_SUSPICIOUS_RUN = 20


@dataclass(frozen=True)
class MonitorOptions:
    """What a user asks of `monitor`. `target` replaces the model's; `protected` adds to its."""

    reading: ReadOptions = ReadOptions()  # noqa: RUF009
    target: str | None = None
    unlabelled: Sequence[str] = ()
    protected: Sequence[str] = ()


@dataclass(frozen=True)
class MonitoredBatch:
    """Later claims, with this model's assessment and what became of them.

    `refer` is who was referred: as the worklist says, or else as this model would.
    `outcome` is 1, 0 or NaN. `from_other_model` marks a worklist that another model wrote.
    """

    source: str
    assessment: Assessment
    refer: np.ndarray
    outcome: np.ndarray
    checked: AuditWeights
    time: Column | None
    protected: list[Column]
    from_other_model: bool
    notices: list[Finding]

    @property
    def row_weight(self) -> np.ndarray:
        return (
            np.ones(len(self.refer)) if self.checked.row_weight is None else self.checked.row_weight
        )

    @property
    def weight(self) -> np.ndarray:
        return np.where(np.isnan(self.outcome), 0, self.checked.weight)

    @property
    def has_outcomes(self) -> bool:
        return bool(self.weight.any())


def _outcomes(
    model: ModelArtifact, table: Table, request: MonitorOptions
) -> tuple[np.ndarray, list[Finding]]:
    labels, unknown = model.labels or Labels(column="", positive="Yes", negative="No"), np.nan
    name = request.target or (model.labels and table.find(labels.column))
    if not name:
        return np.full(len(table), unknown), []
    name, unlabelled = table.require(name), [*labels.unlabelled, *request.unlabelled]
    outcome = read_outcomes(table, name, labels.positive, labels.negative, unlabelled)
    blank, frauds = int(np.isnan(outcome).sum()), int(np.nansum(outcome))
    if blank and frauds >= _SUSPICIOUS_RUN and blank + frauds == len(outcome):
        message = f'Column "{name}" marks {frauds:,} frauds and no honest claim, so it is not used.'
        hint = f'A blank means not known. Write "{labels.negative}" for claims found honest.'
        finding = Finding("only-frauds-marked", "warning", name, message, hint)
        return np.full(len(table), unknown), [finding]
    if not 0 < blank < len(outcome):
        return outcome, []
    message = f'"{name}" has no outcome for {blank:,} of the claims. None is taken as honest.'
    return outcome, [Finding("unlabelled-claims", "info", name, message, "", {"claims": blank})]


def _column(
    model: ModelArtifact, table: Table, name: str, options: ReadOptions, notices: list[Finding]
) -> Column:
    """A column that scoring does not need, read as in training if it was there."""
    known = [column.name for column in (*model.types, *model.derived)]
    name = find_name(name, known) or table.require(name)
    types = model.types_for([name])
    # What training only set aside was kept as text, whatever it holds.
    if name in known and not any(kind.kind == "text" for kind in types):
        typed = read_columns(table, types, options)
        column = derive(typed.columns, needed_for(model.derived, [name]))[name]
    else:
        name = table.require(name)
        typed = infer_columns(replace(table, cells=table.cells.select([name])), options)
        column = typed.columns[name]
    notices += typed.notices
    return column


def _absent(name: str, loss: str) -> Finding:
    message = f'There is no column "{name}", so {loss}.'
    return Finding("absent-column", "info", name, message, "Add it to the file.")


def read_batch(model: ModelArtifact, source: Source, request: MonitorOptions) -> MonitoredBatch:
    """Read and assess claims, with their outcomes, time and protected columns."""
    table = read_table(source, request.reading, [kind.name for kind in model.needed_types])
    typed = read_columns(table, model.needed_types, request.reading)
    assessment = assess(model, typed.columns, novelties=True)
    decided = assessment.decisions
    outcome, remarks = _outcomes(model, table, request)
    checked = audit_weights(table, outcome, decided.refer)
    notices = [*table.notices, *typed.notices, *remarks]

    def optional(name: str, loss: str) -> Column | None:
        if all(map(table.find, source_names(model.derived, [name]))):
            return _column(model, table, name, request.reading, notices)
        notices.append(_absent(name, loss))
        return None

    time = None
    if model.roles.time:
        time = optional(model.roles.time, "an overlap with the training period cannot be seen")
    protected = [optional(name, "there are no rates by group") for name in model.roles.protected]
    protected += [_column(model, table, n, request.reading, notices) for n in request.protected]
    refer = decided.refer
    if checked.refer is not None:
        refer = np.where(np.isnan(checked.refer), refer, checked.refer == 1)
    gap = np.abs(result_numbers(table, "fraud_score") - decided.score)
    return MonitoredBatch(
        table.source,
        assessment,
        refer,
        outcome,
        checked,
        time,
        list({column.name: column for column in protected if column is not None}.values()),
        checked.refer is not None and bool(np.mean(gap > _SAME_SCORE) > 0.2),
        list(dict.fromkeys(notices)),
    )
