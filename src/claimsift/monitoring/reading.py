"""Reading later claims, with whatever they tell of checks and outcomes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.dataset.checks.stray_times import without_stray_times
from claimsift.dataset.implied import with_implied_settings
from claimsift.dataset.outcomes.check_plan import CheckPlan, read_check_plan, result_numbers
from claimsift.dataset.outcomes.outcome_record import OutcomeRecord
from claimsift.dataset.repeats import number_claims, repeats_finding
from claimsift.findings import Finding
from claimsift.monitoring.settings import MonitorOptions
from claimsift.reading.cells.table import ReadOptions, Table, find_name
from claimsift.reading.columns.column import Column, Columns, ColumnType
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.target import read_investigated, read_outcomes
from claimsift.reading.derived.operations import derivations_needed_for, derive, source_names
from claimsift.reading.sources.reader import Source, read_table
from claimsift.scoring.history import LinkedClaims, link_claims, with_history
from claimsift.scoring.joins import joined_as_trained, require_single_values
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact, FraudArtifact, OutcomeLabels
from claimsift.scoring.pipeline.own_columns import with_own_columns
from claimsift.scoring.pipeline.result_columns import RULES
from claimsift.scoring.rules.applying import AppliedRules, HeldClaims
from claimsift.scoring.rules.rule_file import load_rules
from claimsift.scoring.rules.rulebook import rulebook_for_model

_SUSPICIOUS_RUN = 20


def written_outcomes(
    model: FraudArtifact, table: Table, request: MonitorOptions
) -> tuple[np.ndarray, list[Finding]]:
    """Each row's outcome as the file has it: 1, 0 or NaN."""
    labels, unknown = (
        model.labels or OutcomeLabels(column="", positive="Yes", negative="No"),
        np.nan,
    )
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


def read_optional_column(
    model: BaseArtifact, table: Table, name: str, options: ReadOptions, notices: list[Finding]
) -> Column:
    """A column that scoring does not need, read as in training if it was there."""
    known = [column.name for column in (*model.types, *model.derived)]
    name = find_name(name, known) or table.require(name)
    types = model.types_for([name])
    # What training only set aside was kept as text, whatever it holds.
    if name in known and not any(kind.kind == "text" for kind in types):
        typed = read_columns(table, types, options)
        column = derive(typed.columns, derivations_needed_for(model.derived, [name]))[name]
    else:
        name = table.require(name)
        typed = infer_columns(replace(table, cells=table.cells.select([name])), options)
        column = typed.columns[name]
    notices += typed.notices
    return column


def _absent(name: str, loss: str) -> Finding:
    message = f'There is no column "{name}", so {loss}.'
    return Finding("absent-column", "info", name, message, "Add it to the file.")


def has_dates(time: Column | None) -> bool:
    return time is not None and time.kind == "date" and not time.missing.all()


def outcome_record(
    model: BaseArtifact,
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
    dated = has_dates(time)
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
        elif dated or model.stated_delay == 0:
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
    model: BaseArtifact, table: Table, columns: Columns, notices: list[Finding]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's claim, and a mark on the one row that stands for each claim."""
    names = model.roles.claim_key if all(map(table.find, model.roles.claim_key)) else ()
    key = read_columns(table, [ColumnType(name, "text") for name in names]).columns
    claim, counted = number_claims(list(key.values()), columns.values(), np.ones(len(table), bool))
    if not counted.all():
        notices.append(repeats_finding(names, len(table), int(counted.sum())))
    return claim, counted


@dataclass(frozen=True)
class ReadClaims:
    """All that monitoring takes from a table, so that its cells need not stay in memory.

    `written` has the outcomes, and `scores` any that a worklist came with.
    """

    source: str
    columns: Columns
    linked: LinkedClaims | None
    written: np.ndarray
    record: OutcomeRecord
    plan: CheckPlan | None
    scores: np.ndarray
    claim: np.ndarray
    counted: np.ndarray
    protected: list[Column]
    rules: AppliedRules | None
    names_rules: bool
    implied: Mapping[str, Any]
    notices: list[Finding]


def read_claims(model: FraudArtifact, source: Source, request: MonitorOptions) -> ReadClaims:
    """Read claims with their outcomes, time and protected columns, and apply any rules."""
    source = joined_as_trained(source, model)
    book = rulebook_for_model(model, load_rules(request.rules) if request.rules else None)
    table = read_table(source, request.reading, [kind.name for kind in model.needed_types])
    names_rules, table = RULES.find_in(table) is not None, with_own_columns(table)
    target = request.target or (model.labels.column if model.labels else None)
    checked_by = request.investigated or model.roles.investigated
    table.refuse_several([target, checked_by, *request.protected], "monitored")
    require_single_values(model, table)
    typed = read_columns(table, model.needed_types, request.reading)
    with_past, on_history = with_history(model, request.history, request.reading, source)
    linked, on_links = link_claims(with_past, [(table, typed)], request.reading)
    written, remarks = written_outcomes(model, table, request)
    notices = [*table.notices, *typed.notices, *on_history, *on_links, *remarks]

    def optional(name: str, loss: str) -> Column | None:
        if all(map(table.find, source_names(model.derived, [name]))):
            return read_optional_column(model, table, name, request.reading, notices)
        notices.append(_absent(name, loss))
        return None

    time = None
    if model.roles.time:
        time = optional(model.roles.time, "an overlap with the training period cannot be seen")
    if time is not None:
        time, stray = without_stray_times(time, table.rows)
        notices += stray
    groups = [
        optional(name, "there are no rates by group") for name in model.roles.fairness_columns
    ]
    groups += [
        read_optional_column(model, table, n, request.reading, notices) for n in request.protected
    ]
    protected = {column.name: column for column in groups if column is not None}

    record = OutcomeRecord(time)
    if not np.isnan(written).all():
        request = with_implied_settings(request, table, has_dates(time))
        record = outcome_record(model, table, request, time, notices)
    plan, scores = read_check_plan(table), result_numbers(table, "fraud_score")
    if book is None:
        # Telling claims apart takes much memory, and only rules need the other cells from here on.
        key = list(filter(None, map(table.find, model.roles.claim_key)))
        table = replace(table, cells=table.cells.select(key))
        pa.default_memory_pool().release_unused()

    read, applied = typed.columns, None
    claim, counted = claim_rows(model, table, read, notices)
    if book is not None:
        held = HeldClaims(
            model, model.inputs, read.keys(), table, read, request.reading, claim, linked
        )
        kept_out = [name for name in protected if name not in model.roles.sensitive_inputs]
        applied = held.apply(book, kept_out)
        notices += applied.notices
    return ReadClaims(
        source=table.source,
        columns=read,
        linked=linked,
        written=written,
        record=record,
        plan=plan,
        scores=scores,
        claim=claim,
        counted=counted,
        protected=list(protected.values()),
        rules=applied,
        names_rules=names_rules,
        implied=table.implied,
        notices=notices,
    )
