"""A later batch of claims, scored, with whatever it tells of checks and outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from claimsift.artifact.model import ClaimModel, Labels, ModelArtifact
from claimsift.checks.stray_times import without_stray_times
from claimsift.columns.column import Column, Columns, ColumnType
from claimsift.columns.joined import keyed_as
from claimsift.columns.kinds import infer_columns, read_columns
from claimsift.columns.target import read_investigated, read_outcomes
from claimsift.config import Cell, Cells
from claimsift.dataset.audit_weights import AuditWeights
from claimsift.dataset.check_plan import read_check_plan, result_numbers
from claimsift.dataset.implied import with_implied
from claimsift.dataset.maturity_findings import maturity_findings
from claimsift.dataset.outcome_record import OutcomeRecord
from claimsift.dataset.outcomes import Outcomes, of_claims, weigh_outcomes
from claimsift.dataset.repeats import one_row_each, repeats_finding
from claimsift.dataset.settings import OutcomeSettings
from claimsift.features.derived import derive, needed_for, source_names
from claimsift.findings import Finding
from claimsift.io.reader import Source, read_table
from claimsift.io.table import ReadOptions, Table, find_name
from claimsift.measures.ranking import effective_count
from claimsift.rules.applying import AppliedRules, HeldClaims
from claimsift.rules.fired import Fired
from claimsift.rules.rule_file import load_rules
from claimsift.rules.rulebook import rules_for
from claimsift.scoring.assessment import Assessment, assess
from claimsift.scoring.history import link_claims, with_history
from claimsift.scoring.joins import require_single_values
from claimsift.scoring.own_columns import with_own_columns
from claimsift.scoring.result_columns import RULES

# A spreadsheet may have rounded the scores that a worklist came with.
_SAME_SCORE = 0.06
_SUSPICIOUS_RUN = 20


class MonitorOptions(OutcomeSettings):
    """What a user asks of `monitor`. `protected` adds to the model's; the others replace its."""

    target: Cell | None = None
    unlabelled: Cells = ()
    protected: Cells = ()
    rules: Path | None = None
    history: Cells = ()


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
    def fired(self) -> Fired | None:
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


def written_outcomes(
    model: ModelArtifact, table: Table, request: MonitorOptions
) -> tuple[np.ndarray, list[Finding]]:
    """Each row's outcome as the file has it: 1, 0 or NaN."""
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


def other_column(
    model: ClaimModel, table: Table, name: str, options: ReadOptions, notices: list[Finding]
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


def _has_dates(time: Column | None) -> bool:
    return time is not None and time.kind == "date" and not time.missing.all()


def _level_is_known(model: ModelArtifact, record: OutcomeRecord, outcomes: Outcomes) -> bool:
    """Whether it is known how many of the batch's frauds are still to be confirmed."""
    if maturing := outcomes.maturing:
        return maturing.assumed or not (maturing.basis == "collapse" or maturing.is_incomplete)
    come_late = model.labels and model.labels.development and outcomes.weight.any()
    return not come_late or _has_dates(record.time) or record.delay == 0


def _came_sooner(outcomes: Outcomes) -> bool:
    """Whether the development foresees more frauds than there are open claims to hold them.

    A desk knows just which cases are open, and its team may be quicker than that of training.
    """
    used = outcomes.weight > 0
    frauds, settled = outcomes.outcome[used].sum(), outcomes.maturity[used].sum()
    return bool(frauds * used.sum() > settled * (frauds + outcomes.pending[used].sum()))


def outcome_record(
    model: ClaimModel,
    table: Table,
    request: MonitorOptions,
    time: Column | None,
    notices: list[Finding],
) -> OutcomeRecord:
    """What the user says of the outcomes, or else what the model remembers and the file has."""

    def column(
        given: str | None, remembered: str | None, find: Callable[[str], str | None], loss: str
    ) -> str | None:
        if given or not remembered:
            return given and table.require(given)
        if (found := find(remembered)) is None:
            notices.append(_absent(remembered, loss))
        return found

    delay, dates = request.delay_days, None
    dated = _has_dates(time)
    if delay is None:
        remembered = model.roles.outcome_date if dated else None
        loss = "outcomes are judged by their claims' age"
        if name := column(request.outcome_date, remembered, table.find_filled, loss):
            kind = next((kind for kind in model.types if kind.name == remembered), None)
            typed = read_columns(
                table, [replace(kind or ColumnType(name, "date"), name=name)], request.reading
            )
            dates = typed.columns[name]
            notices += typed.notices
        elif dated:
            delay = model.stated_delay
    checked = column(
        request.investigated,
        model.roles.investigated,
        table.find,
        "every outcome counts as checked",
    )
    investigated = read_investigated(table, checked) if checked else None
    return OutcomeRecord(time, dates, delay, request.as_of_day, investigated)


def claim_rows(
    model: ClaimModel, table: Table, columns: Columns, notices: list[Finding]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's claim, and a mark on the one row that stands for each claim."""
    names = model.roles.claim_key if all(map(table.find, model.roles.claim_key)) else ()
    key = read_columns(table, [ColumnType(name, "text") for name in names]).columns
    claim, counted = one_row_each(list(key.values()), columns.values(), np.ones(len(table), bool))
    if not counted.all():
        notices.append(repeats_finding(names, len(table), int(counted.sum())))
    return claim, counted


def read_batch(model: ModelArtifact, source: Source, request: MonitorOptions) -> MonitoredBatch:
    """Read and assess claims, with their outcomes, time and protected columns."""
    source = keyed_as(source, model.types)
    book = rules_for(model, load_rules(request.rules) if request.rules else None)
    given = read_table(source, request.reading, [kind.name for kind in model.needed_types])
    table = with_own_columns(given)
    target = request.target or (model.labels.column if model.labels else None)
    checked_by = request.investigated or model.roles.investigated
    table.refuse_several([target, checked_by, *request.protected], "monitored")
    require_single_values(model, table)
    typed = read_columns(table, model.needed_types, request.reading)
    with_past, on_history = with_history(model, request.history, request.reading, source)
    linked, on_links = link_claims(with_past, [(table, typed)], request.reading)
    assessment = assess(model, typed.columns, linked=linked, novelties=True)
    written, remarks = written_outcomes(model, table, request)
    notices = [*table.notices, *typed.notices, *on_history, *on_links, *remarks]

    def optional(name: str, loss: str) -> Column | None:
        if all(map(table.find, source_names(model.derived, [name]))):
            return other_column(model, table, name, request.reading, notices)
        notices.append(_absent(name, loss))
        return None

    time = None
    if model.roles.time:
        time = optional(model.roles.time, "an overlap with the training period cannot be seen")
    if time is not None:
        time, stray = without_stray_times(time, table.rows)
        notices += stray
    protected = [optional(name, "there are no rates by group") for name in model.roles.protected]
    protected += [
        other_column(model, table, n, request.reading, notices) for n in request.protected
    ]

    claim, counted = claim_rows(model, table, typed.columns, notices)
    decided = replace(assessment.decisions, refer=of_claims(assessment.decisions.refer, claim) == 1)
    refer, applied = decided.refer, None
    if book is not None:
        read = typed.columns
        held = HeldClaims(
            model, model.inputs, read.keys(), table, read, request.reading, claim, linked
        )
        applied = held.apply(book, [column.name for column in protected if column])
        notices += applied.notices
        refer = applied.fired.overrule(refer)
    record = OutcomeRecord(time)
    if not np.isnan(written).all():
        request = with_implied(request, table, _has_dates(time))
        record = outcome_record(model, table, request, time, notices)
    usual = model.labels.development if model.labels and _has_dates(time) else None
    if table.implied.get("decided") and not (usual or record.outcome_date or record.delay):
        # Closed cases are final, so a run without fraud is no sign of outcomes still to come.
        record = replace(record, delay=0)
    weigh = partial(weigh_outcomes, written, record, read_check_plan(table), claim, counted)
    outcomes, checked = weigh(refer=refer, usual=usual)
    if usual and table.implied and _came_sooner(outcomes):
        outcomes, checked = weigh(refer=refer)
    notices += maturity_findings(outcomes, written, model.labels.column if model.labels else None)
    if checked.refer is not None:
        refer = np.where(np.isnan(checked.refer), refer, checked.refer == 1)
    gap = np.abs(result_numbers(table, "fraud_score") - decided.score)
    return MonitoredBatch(
        table.source,
        replace(assessment, decisions=decided),
        refer,
        outcomes,
        checked,
        time,
        list({column.name: column for column in protected if column is not None}.values()),
        checked.refer is not None and bool(np.mean(gap > _SAME_SCORE) > 0.2),
        _level_is_known(model, record, outcomes),
        list(dict.fromkeys(notices)),
        applied,
        applied is not None if checked.refer is None else RULES.find_in(given) is not None,
    )
