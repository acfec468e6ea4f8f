"""From a file to claims that are ready to learn from: kinds, roles, and what is set aside."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.checked_columns import find_checked_markers, set_markers_aside
from claimsift.dataset.checks.amounts import without_odd_amounts
from claimsift.dataset.checks.outcome_date import find_outcome_date
from claimsift.dataset.checks.sample_size import size_findings
from claimsift.dataset.checks.stray_times import without_stray_times
from claimsift.dataset.column_order import in_content_order, in_name_order
from claimsift.dataset.dataset import Dataset, with_text_inputs
from claimsift.dataset.dated_joins import (
    require_matching_joins,
    with_dated_joins,
    without_hindsight,
)
from claimsift.dataset.implied import with_implied_settings
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.link_columns import choose_links, unused_information
from claimsift.dataset.links import with_links
from claimsift.dataset.multi_valued import refuse_several, without_several
from claimsift.dataset.outcomes.check_plan import CheckPlan, read_check_plan
from claimsift.dataset.outcomes.maturity_findings import maturity_findings, outcomes_after_export
from claimsift.dataset.outcomes.outcome_record import OutcomeRecord
from claimsift.dataset.outcomes.scope import find_scope
from claimsift.dataset.outcomes.target_values import leaking_columns, learn_target
from claimsift.dataset.outcomes.weighting import Outcomes, outcomes_on_record, weigh_outcomes
from claimsift.dataset.repeats import find_claim_key, number_claims, repeats_finding
from claimsift.dataset.roles import Assignment, assign_roles, with_left_out
from claimsift.dataset.screening import screen_columns
from claimsift.dataset.sensitive_columns import set_sensitive_aside
from claimsift.dataset.settings import ClaimSettings
from claimsift.dataset.worklist_columns import added_by_checkers
from claimsift.findings import Finding
from claimsift.links.recording import WrittenOutcomes
from claimsift.progress import stage
from claimsift.reading.cells.table import Table
from claimsift.reading.columns.column import Columns, ColumnType, Kind
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.periods import time_values
from claimsift.reading.columns.target import FraudTarget, read_investigated, read_target
from claimsift.reading.columns.units import with_units_of_rows
from claimsift.reading.derived.filters import kept_rows
from claimsift.reading.derived.hours import times_of_day
from claimsift.reading.derived.operations import derive
from claimsift.reading.sources.kinds import with_key_kinds
from claimsift.reading.sources.reader import Source, read_table
from claimsift.scoring.inputs.features import Features, build_features, input_for
from claimsift.scoring.model_file.fraud_artifact import OutcomeLabels, Roles
from claimsift.scoring.pipeline.own_columns import with_own_columns
from claimsift.scoring.pipeline.result_columns import (
    columns_after_results,
    prediction_columns,
    result_columns,
)
from claimsift.wording import Text, join_messages, setting


def _results(table: Table, settings: ClaimSettings) -> list[str]:
    """What claimsift added to the file. A fraud model may learn from a predicted amount."""
    return result_columns(table) + ([] if settings.task == "fraud" else prediction_columns(table))


def _forced_kinds(table: Table, settings: ClaimSettings) -> dict[str, Kind]:
    """What no model will read stays text, so that a stray cell in it stops nothing."""
    read_later = [settings.time, settings.amount, *(rule.column for rule in settings.filters)]
    read_later += [name for operation in settings.derived for name in operation.sources]
    needed = {table.find(name) for name in read_later if name}
    unread = {
        table.find(name)
        for name in (
            *settings.drop,
            *settings.id,
            *_results(table, settings),
            *settings.text,
            *(name for link in settings.named_links for name in link.columns),
            settings.investigated or "",
        )
    }
    kinds: dict[str, Kind] = {name: "text" for name in unread - needed if name}
    if settings.target:
        # Amounts are read separately, and may have more values than a category allows.
        kinds[table.require(settings.target)] = "text" if settings.task == "number" else "category"
    if settings.outcome_date and (closed := table.find(settings.outcome_date)):
        kinds[closed] = "date"
    if settings.amount and (amount := table.find(settings.amount)):
        kinds[amount] = "number"
    return kinds | {table.require(name): kind for name, kind in settings.kind.items()}


def _features(
    columns: Columns,
    roles: Roles,
    left_out: list[str],
    counted: np.ndarray,
    odd_values: dict[str, tuple[float, ...]],
) -> Features:
    time, rows = (
        columns[roles.time] if roles.time else None,
        slice(None) if counted.all() else counted,
    )
    used = {name: column.take(rows) for name, column in columns.items() if name not in left_out}
    inputs = [
        input_for(column, None if name == roles.time else time, odd_values)
        for name, column in in_content_order(used).items()
    ]
    return build_features(columns, inputs)


def _added_by_checkers(
    table: Table, columns: Columns, plan: CheckPlan | None, record: OutcomeRecord
) -> dict[str, Finding]:
    listed, checked = np.zeros((2, len(table)), bool)
    after_results = []
    if plan is not None:
        listed, checked = ~np.isnan(plan.refer), (plan.refer == 1) | plan.audit
        after_results = columns_after_results(table)
    checked = checked if record.investigated is None else record.investigated
    return added_by_checkers(columns, after_results, listed, checked)


@dataclass(frozen=True)
class _Typed:
    """Every row of a table, typed and with its roles. `passes` marks those the filters keep.

    `odd_values` has the amounts and times that were replaced with blanks, by column.
    """

    columns: Columns
    types: tuple[ColumnType, ...]
    assigned: Assignment
    passes: np.ndarray
    findings: list[Finding]
    odd_values: dict[str, tuple[float, ...]]

    @property
    def rows(self) -> np.ndarray | slice:
        return slice(None) if self.passes.all() else self.passes

    def kept_cells(self, table: Table) -> Table:
        if self.passes.all():
            return table
        return replace(table, cells=table.cells.filter(self.passes), rows=table.rows[self.passes])

    @property
    def candidates(self) -> Columns:
        """The columns that no role sets aside."""
        return {name: c for name, c in self.columns.items() if name not in self.assigned.left_out}


def _take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: column.take(rows) for name, column in columns.items()}


def _typed(table: Table, settings: ClaimSettings, target: str | None) -> _Typed:
    typed = infer_columns(table, settings.reading, _forced_kinds(table, settings))
    derived = (*times_of_day(typed.columns, settings.derived), *settings.derived)
    columns, findings = derive(typed.columns, derived), list(typed.notices)
    passes, filtered = kept_rows(columns, settings.filters), columns
    if settings.filters:
        typed = with_units_of_rows(typed, table, passes)
        filtered, findings = _take(columns, passes), list(typed.notices)
        message = f"The filters leave {passes.sum():,} of {len(passes):,} claims."
        findings.append(Finding("filtered", "info", None, message))
    settings = settings.model_copy(update={"derived": derived})
    assigned = assign_roles(table.source, filtered, settings, target, _results(table, settings))
    columns = derive(columns, assigned.derived[len(derived) :])
    findings += assigned.findings
    roles, odd_values = assigned.roles, {}
    for name, blank_odd in ((roles.amount, without_odd_amounts), (roles.time, without_stray_times)):
        if name:
            written = columns[name]
            columns[name], odd = blank_odd(written, table.rows)
            blanked = written.values[columns[name].missing & ~written.missing]
            odd_values[name] = tuple(np.unique(blanked).tolist())
            findings += odd
    types = tuple(column.type for column in typed.columns.values())
    return _Typed(columns, types, assigned, passes, findings, odd_values)


def _as_text(table: Table, typed: _Typed, names: list[str]) -> _Typed:
    """Read links and ids that were taken for numbers again, so that no digit is lost."""
    sources = {
        table.find(name) for operation in typed.assigned.derived for name in operation.sources
    }
    text = {
        kind.name: ColumnType(kind.name, "text", missing=kind.missing, origin=kind.origin)
        for kind in typed.types
        if kind.name in names and kind.name not in sources and kind.kind not in ("text", "code")
    }
    return replace(
        typed,
        columns=typed.columns | read_columns(table, list(text.values())).columns,
        types=tuple(text.get(kind.name, kind) for kind in typed.types),
        findings=[finding for finding in typed.findings if finding.column not in text],
    )


def _claim_key(
    table: Table, typed: _Typed, settings: ClaimSettings, outcome: np.ndarray
) -> tuple[str, ...]:
    linked = {table.find(name) for link in settings.named_links for name in link.columns}
    ids = [typed.columns[name] for name in typed.assigned.roles.ids if name not in linked]
    dropped = [name for name, why in typed.assigned.left_out.items() if why.code == "drop"]
    searched = typed.candidates | {name: typed.columns[name] for name in dropped}
    searched = {n: c for n, c in searched.items() if n not in linked and n not in table.several}
    return find_claim_key(in_name_order(searched), ids, outcome)


def _record(table: Table, typed: _Typed, settings: ClaimSettings) -> OutcomeRecord:
    roles = typed.assigned.roles
    return OutcomeRecord(
        typed.columns.get(roles.time or ""),
        typed.columns.get(roles.outcome_date or ""),
        settings.delay_days,
        settings.as_of_day,
        read_investigated(table, roles.investigated) if roles.investigated else None,
    )


def _with_checked_column(
    typed: _Typed, record: OutcomeRecord, written: np.ndarray, is_worklist: bool
) -> tuple[_Typed, OutcomeRecord, str | None]:
    """Treat a column that marks the checked claims as if the user had named it, and name it."""
    markers = find_checked_markers(typed.columns, typed.assigned, written, is_worklist)
    if not markers:
        return typed, record, None
    assigned, findings = set_markers_aside(typed.assigned, markers, written)
    typed = replace(typed, assigned=assigned, findings=[*typed.findings, *findings])
    return typed, replace(record, investigated=markers[0].checked), markers[0].column


def _with_outcome_date(
    table: Table, typed: _Typed, record: OutcomeRecord, target: FraudTarget
) -> tuple[_Typed, OutcomeRecord]:
    """Treat the one obvious date of the outcomes as if the user had named it."""
    time, assigned = record.time, typed.assigned
    if time is None or time.kind != "date":
        return typed, record
    # A date from another table may be about something else, such as the closing of a policy.
    origins = [table.origins.get(name) for name in (target.name, time.name)]
    candidates = [
        column
        for name, column in typed.candidates.items()
        if name in table.names and name not in assigned.kept and table.origins.get(name) in origins
    ]
    finding = find_outcome_date(candidates, time, target.outcome)
    if finding is None or (name := finding.column) is None:
        return typed, record
    # The role also leaves out what is derived from the date, but no setting has named it.
    left_out = with_left_out(assigned, {name: LeftOut("outcome_date")}).left_out
    assigned = replace(
        assigned,
        roles=assigned.roles.model_copy(update={"outcome_date": name}),
        left_out=left_out | {name: LeftOut(finding.code)},
    )
    typed = replace(typed, assigned=assigned, findings=[*typed.findings, finding])
    return typed, replace(record, outcome_date=typed.columns[name])


def _load(table: Table, settings: ClaimSettings) -> Dataset:
    target, written, findings = None, np.full(len(table), np.nan), list(table.notices)
    if settings.target and settings.task == "fraud":
        target = read_target(table, settings.target, settings.positive, settings.unknown_outcomes)
        written = target.outcome
        findings += target.notices
    typed = _typed(table, settings, table.require(settings.target) if settings.target else None)
    record, plan = _record(table, typed, settings), read_check_plan(table)
    checked_by = typed.assigned.roles.investigated
    if target and checked_by is None:
        typed, record, checked_by = _with_checked_column(typed, record, written, plan is not None)
    if target and record.outcome_date is None and record.delay is None:
        typed, record = _with_outcome_date(table, typed, record, target)
    assigned = typed.assigned
    key = _claim_key(table, typed, settings, outcomes_on_record(written, record))
    choice = choose_links(table.source, typed.columns, settings, assigned, key)
    ids = [name for name in key if choice.links and name not in assigned.kept]
    typed = _as_text(table, typed, [*choice.linked, *ids])
    assigned, several = without_several(table, assigned, choice.linked)
    assigned, hindsight = without_hindsight(table, typed.columns, assigned, settings)
    findings += [*typed.findings, *choice.findings, *several, *hindsight]

    claim, counted = number_claims(
        [typed.columns[name] for name in key],
        in_content_order(typed.candidates).values(),
        typed.passes,
    )
    if counted.sum() < typed.passes.sum():
        findings.append(repeats_finding(key, int(typed.passes.sum()), int(counted.sum())))

    # Audit weights count the rows of a worklist, so the filters are applied after them.
    outcomes, audit = weigh_outcomes(written, record, plan, claim, counted)
    outcomes, columns = outcomes.take(typed.rows), _take(typed.columns, typed.rows)
    added = _added_by_checkers(table, typed.candidates, plan, record)
    values = None
    if settings.target and settings.task != "fraud":
        values = learn_target(typed.kept_cells(table), settings, outcomes.counted)
        as_written = np.full(len(table), np.nan)
        as_written[typed.rows] = np.where(np.isnan(values.values), np.nan, 1)
        findings += outcomes_after_export(record, as_written)
        values = values.with_timeline(record, typed.rows)
        unread = {*assigned.left_out, *choice.linked, *choice.texts}
        added |= leaking_columns(
            [column for name, column in in_name_order(columns).items() if name not in unread],
            values,
        )
        findings += values.notices
    left_out, screened = screen_columns(columns, assigned, outcomes, added, choice)
    assigned, sensitive = set_sensitive_aside(
        columns, replace(assigned, left_out=left_out), settings, choice.texts
    )
    roles, left_out = assigned.roles.model_copy(update={"claim_key": key}), assigned.left_out
    features = _features(
        columns, roles, [*left_out, *choice.texts], outcomes.counted, typed.odd_values
    )
    findings += [
        *screened,
        *sensitive,
        *unused_information(columns, choice, left_out, bool(roles.time)),
    ]
    labels = scope = None
    if target:
        labels = _labels(target, settings, record, outcomes)
        time = time_values(columns[roles.time]) if roles.time else None
        scope = find_scope(features, outcomes, time, checked_by, not audit.representative)
        findings += [
            *audit.findings,
            *outcomes_after_export(record, written),
            *maturity_findings(outcomes, written[typed.rows], target.name),
        ]
        findings += [scope.finding] if scope else []
        findings += size_findings(
            outcomes.outcome[outcomes.weight > 0],
            labels,
            time is not None,
            _set_aside(written[typed.rows], outcomes, settings),
        )
    dataset = Dataset(
        source=table.source,
        columns=columns,
        types=typed.types,
        derived=assigned.derived,
        labels=labels,
        outcomes=outcomes,
        roles=roles,
        time_source=assigned.time_source,
        kept=assigned.kept,
        left_out=left_out,
        features=features,
        scope=scope,
        findings=tuple(findings),
        cells=typed.kept_cells(table) if settings.keeps_cells else None,
        target=values,
    )
    # Claims that the filters leave out are history all the same, as they are in scoring.
    known = WrittenOutcomes(written, record.outcome_date, record.delay, record.investigated)
    linked = with_links(dataset, choice.links, typed.columns, typed.rows, known)
    return with_text_inputs(linked, [name for name in choice.texts if name not in left_out])


def _set_aside(written: np.ndarray, outcomes: Outcomes, settings: ClaimSettings) -> Text:
    """A sentence on the frauds that the settings keep from being learned from, if there are any."""
    count = np.sum(
        (written == 1) & outcomes.counted & ((outcomes.outcome != 1) | (outcomes.weight == 0))
    )
    given = [
        setting(name)
        for name in ("outcome_date", "outcome_delay", "as_of", "investigated")
        if getattr(settings, name)
    ]
    return (
        f" Another {count:,} frauds are not used, because of " + join_messages(" and ", given) + "."
        if count and given
        else ""
    )


def _labels(
    target: FraudTarget, settings: ClaimSettings, record: OutcomeRecord, outcomes: Outcomes
) -> OutcomeLabels:
    dated = outcomes.maturing and record.time and record.time.kind == "date"
    return OutcomeLabels(
        column=target.name,
        positive=target.positive,
        negative=target.negative,
        unlabelled=settings.unknown_outcomes,
        delay=record.delay,
        development=outcomes.maturing.development if outcomes.maturing and dated else None,
    )


def load_dataset(source: Source, settings: ClaimSettings) -> Dataset:
    """Read claims, give each column its kind and role, and set aside what cannot predict."""
    with stage("Reading claims"):
        expected = [settings.target] if settings.target else []
        codes = [name for name, kind in settings.kind.items() if kind == "code"]
        source = with_dated_joins(source, settings)
        table = read_table(with_key_kinds(source, codes), settings.reading, expected)
        settings = with_implied_settings(settings, table)
        require_matching_joins(table)
        refuse_several(table, settings)
        return _load(with_own_columns(table), settings)
