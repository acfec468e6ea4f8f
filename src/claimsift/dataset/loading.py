"""From a file to claims that are ready to learn from: kinds, roles, and what is set aside."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from claimsift.artifact.model import Labels, Roles
from claimsift.checks.column_facts import ColumnFacts
from claimsift.checks.sample_size import size_findings
from claimsift.checks.screening import screen
from claimsift.checks.sensitive import sensitive_column
from claimsift.checks.time_column import find_time
from claimsift.columns.column import Column, Columns, ColumnType, Kind
from claimsift.columns.kinds import infer_columns
from claimsift.columns.lookup import named_column
from claimsift.columns.periods import time_values
from claimsift.dataset.audit_weights import audit_weights
from claimsift.dataset.left_out import LeftOut, Role
from claimsift.dataset.settings import ClaimSettings
from claimsift.dataset.target import read_target
from claimsift.errors import InputError
from claimsift.features.derived import derive
from claimsift.features.filters import kept_rows
from claimsift.findings import Finding
from claimsift.io.reader import Source, read_table
from claimsift.io.table import Table
from claimsift.progress import stage
from claimsift.scoring.result_columns import result_columns
from claimsift.wording import setting


@dataclass(frozen=True)
class Dataset:
    """Typed claims with their roles, outcomes and weights.

    `outcome` is 1, 0 or NaN. `left_out` says, for each column not to be used, why.
    `weight` is the number of claims that a row's outcome stands for, and `row_weight` the number
    that the row itself does: 1, unless a worklist's unchecked rows were deleted.
    """

    source: str
    columns: Columns
    types: tuple[ColumnType, ...]
    labels: Labels | None
    outcome: np.ndarray
    weight: np.ndarray
    row_weight: np.ndarray
    roles: Roles
    kept: tuple[str, ...]
    left_out: dict[str, LeftOut]
    findings: tuple[Finding, ...]

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def usable(self) -> list[str]:
        return [name for name in self.columns if name not in self.left_out]

    @property
    def time(self) -> Column | None:
        return self.columns[self.roles.time] if self.roles.time else None


def _forced_kinds(table: Table, settings: ClaimSettings) -> dict[str, Kind]:
    """What no model will read stays text, so that a stray cell in it stops nothing."""
    read_later = [settings.time, settings.amount, *(rule.column for rule in settings.filters)]
    read_later += [name for operation in settings.derived for name in operation.sources]
    needed = {table.find(name) for name in read_later if name}
    unread = {table.find(name) for name in (*settings.drop, *settings.id, *result_columns(table))}
    kinds: dict[str, Kind] = {name: "text" for name in unread - needed if name}
    if settings.target:
        kinds[table.require(settings.target)] = "category"
    if settings.amount and (amount := table.find(settings.amount)):
        kinds[amount] = "number"
    return kinds | {table.require(name): kind for name, kind in settings.kind.items()}


def _read(source: Source, settings: ClaimSettings) -> Dataset:
    table = read_table(source, settings.reading, [settings.target] if settings.target else [])
    outcome, weight, labels = np.full(len(table), np.nan), np.ones(len(table)), None
    row_weight, findings = np.ones(len(table)), list(table.notices)
    left_out = dict.fromkeys(result_columns(table), LeftOut("result"))
    if settings.target:
        target = read_target(table, settings.target, settings.positive, settings.unlabelled)
        labels = Labels(
            column=target.name,
            positive=target.positive,
            negative=target.negative,
            unlabelled=settings.unlabelled,
        )
        outcome = target.outcome
        checked = audit_weights(table, outcome)
        weight = checked.weight
        row_weight = row_weight if checked.row_weight is None else checked.row_weight
        findings += [*target.notices, *checked.training_findings]
        left_out[target.name] = LeftOut("target")
    typed = infer_columns(table, settings.reading, _forced_kinds(table, settings))
    columns = typed.columns
    types = tuple(column.type for column in columns.values())
    columns = derive(columns, settings.derived)
    if settings.filters:
        rows = kept_rows(columns, settings.filters)
        columns = {name: column.take(rows) for name, column in columns.items()}
        outcome, weight, row_weight = outcome[rows], weight[rows], row_weight[rows]
        message = f"The filters leave {rows.sum():,} of {len(rows):,} claims."
        findings.append(Finding("filtered", "info", None, message))
    noticed = (*findings, *typed.notices)
    return Dataset(
        table.source,
        columns,
        types,
        labels,
        outcome,
        weight,
        row_weight,
        Roles(),
        (),
        left_out,
        noticed,
    )


def _refuse_two_roles(given: dict[str, tuple[str, ...]], target: str | None) -> None:
    for role, names in given.items():
        if target in names:
            raise InputError(
                f'"{target}" is the target, and cannot also be given to ' + setting(role) + ".",
                "take it out of " + setting(role) + ".",
                target,
            )
    for role in get_args(Role):
        if both := set(given[role]) & set(given["keep"]):
            name, roles = min(both), setting("keep") + " and " + setting(role)
            raise InputError(f'"{name}" is given to both ' + roles + ".", "choose one.", name)


def _assign_roles(dataset: Dataset, settings: ClaimSettings) -> Dataset:
    def named(names: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(named_column(dataset.columns, n, dataset.source).name for n in names if n)

    given = {
        "drop": named(settings.drop),
        "id": named(settings.id),
        "protected": named(settings.protected),
        "keep": named(settings.keep),
        "time": named([settings.time]),
        "amount": named([settings.amount]),
    }
    _refuse_two_roles(given, dataset.labels.column if dataset.labels else None)
    left_out = dict(dataset.left_out)
    for role in get_args(Role):
        left_out |= dict.fromkeys(given[role], LeftOut(role))
    for operation in settings.derived:
        sources = named(operation.sources)
        if hidden := [name for name in sources if name in left_out and left_out[name].is_protected]:
            left_out[operation.name] = LeftOut("from-protected", hidden[0])
        elif dataset.labels and dataset.labels.column in sources:
            left_out[operation.name] = LeftOut("from-target")

    time, findings = next(iter(given["time"]), None), list(dataset.findings)
    if time is None:
        taken = {*left_out, *given["amount"], *given["keep"]}
        found, notes = find_time(
            column for name, column in dataset.columns.items() if name not in taken
        )
        time, findings = found.name if found else None, findings + notes
    if time is not None and time not in given["keep"]:
        left_out[time] = LeftOut("time")
    amount = next(iter(given["amount"]), None)
    roles = Roles(time=time, amount=amount, ids=given["id"], protected=given["protected"])
    return replace(
        dataset, roles=roles, kept=given["keep"], left_out=left_out, findings=tuple(findings)
    )


def _screened(dataset: Dataset) -> Dataset:
    time = None if dataset.time is None else time_values(dataset.time)
    left_out, findings = dict(dataset.left_out), list(dataset.findings)
    for name in dataset.usable:
        facts = ColumnFacts(dataset.columns[name], dataset.outcome, time)
        finding = screen(facts, name == dataset.roles.amount)
        if finding is not None and name in dataset.kept and finding.code != "constant":
            findings.append(
                replace(finding, hint="It is used all the same, as " + setting("keep") + " asks.")
            )
        elif finding is not None:
            findings.append(finding)
            left_out[name] = LeftOut(finding.code)
    used = (column for name, column in dataset.columns.items() if name not in left_out)
    findings += filter(None, map(sensitive_column, used))
    if dataset.labels:
        findings += size_findings(dataset.outcome, dataset.labels, timed=time is not None)
    return replace(dataset, left_out=left_out, findings=tuple(findings))


def load_dataset(source: Source, settings: ClaimSettings) -> Dataset:
    """Read claims, give each column its kind and role, and set aside what cannot predict."""
    with stage("Reading claims"):
        return _screened(_assign_roles(_read(source, settings), settings))


def _describe(column: Column, why: str) -> dict[str, Any]:
    known = column.values[~column.missing]
    facts: dict[str, Any] = {"kind": column.kind, "used": not why, "why": why}
    facts["missing"] = len(column.values) - len(known)
    if column.coded:
        return facts | {"distinct": len(np.unique(known))}
    if not known.size:
        return facts
    if column.kind == "date":
        first, last = (str(np.datetime64(int(d // 1), "D")) for d in (known.min(), known.max()))
        return facts | {"min": first, "max": last}
    return facts | {"mean": float(np.sort(known).mean()), "min": known.min(), "max": known.max()}


def overview(dataset: Dataset) -> dict[str, Any]:
    """What `inspect` reports, and what a training summary starts with."""
    labels = dataset.labels
    return {
        "rows": len(dataset),
        "frauds": int(np.nansum(dataset.outcome)) if labels else None,
        "unlabelled": int(np.isnan(dataset.outcome).sum()),
        "target": labels.column if labels else None,
        "positive": labels.positive if labels else None,
        "time": dataset.roles.time,
        "columns": {
            name: _describe(column, str(dataset.left_out.get(name, "")))
            for name, column in dataset.columns.items()
        },
        "findings": list(dataset.findings),
    }
