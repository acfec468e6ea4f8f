"""Claims on their way into the store, read and checked. Nothing here touches the database."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pyarrow.compute as pc

from claimsift.columns.column import Columns, ColumnType, TypedColumns
from claimsift.columns.joined import keyed_as
from claimsift.columns.kinds import read_columns
from claimsift.columns.records import Claim, SeparateClaims, read_separately
from claimsift.desk.claim_ids import LONGEST_ID
from claimsift.desk.fields import Cells, stored_cells
from claimsift.desk.given_outcomes import GivenOutcomes, given_outcomes
from claimsift.desk.models import DeskModel
from claimsift.desk.typed_text import is_storable
from claimsift.errors import InputError
from claimsift.features.derived import derive, needed_for, source_names
from claimsift.findings import Finding
from claimsift.io import limits
from claimsift.io.arrays import matching, strings
from claimsift.io.distinct import name_nothing
from claimsift.io.names import loose_name, tidy
from claimsift.io.reader import DEFAULTS, Source, claim_name, read_table, table_from_records
from claimsift.io.table import ReadOptions, Table, find_name, require_names
from claimsift.scoring.joins import require_single_values
from claimsift.scoring.own_columns import with_own_columns
from claimsift.scoring.result_columns import is_worklist, result_columns
from claimsift.wording import row_name

_LONGEST_NAME = 200
_MOST_POSTED_CELLS = 5_000_000
# A spreadsheet makes 1.23457E+15 of many different ids.
_ROUNDED = r"^[0-9][.,][0-9]+[eE]\+[0-9]+$"


@dataclass(frozen=True)
class Arrivals:
    """Claims with their columns under the model's spellings, and without their outcomes' columns.

    `typed` has the columns that could be read, and `spelt` categories as each claim spelt them.
    `cells` are the columns as the store keeps them. `noticed` is by claim, and `notices` by file.
    """

    ids: list[str]
    table: Table
    typed: Columns
    cells: dict[str, Cells]
    outcomes: GivenOutcomes
    dates: list[date | None]
    spelt: Columns = field(default_factory=dict)
    noticed: Mapping[int, list[Finding]] = field(default_factory=dict)
    notices: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Arrivals":
        """Some rows, in rising order."""
        if len(rows) == len(self):
            return self
        listed = rows.tolist()
        return replace(
            self,
            ids=[self.ids[row] for row in listed],
            table=replace(
                self.table, cells=self.table.cells.take(rows), rows=self.table.rows[rows]
            ),
            typed={name: column.take(rows) for name, column in self.typed.items()},
            cells={name: cells.take(rows) for name, cells in self.cells.items()},
            outcomes=self.outcomes.take(rows),
            dates=[self.dates[row] for row in listed],
            spelt={name: column.take(rows) for name, column in self.spelt.items()},
            noticed={at: self.noticed[row] for at, row in enumerate(listed) if row in self.noticed},
        )


def _ids(table: Table, desk: DeskModel, posted: bool) -> list[str]:
    """Each claim's id. Several columns are joined by "/"."""
    names = table.require_all(desk.layout.ids)
    parts = [strings(map(tidy, table.cells[name].to_pylist())) for name in names]
    blank = np.all([name_nothing(part) for part in parts], axis=0)
    ids = pc.binary_join_element_wise(*parts, "/")
    faults = (
        (blank, "is blank", "give every claim its id."),
        (
            np.asarray(pc.utf8_length(ids)) > LONGEST_ID,
            "is too long",
            f"an id has {LONGEST_ID} characters at most.",
        ),
        (matching(ids, _ROUNDED), "was rounded by a spreadsheet", "export the ids as text."),
    )
    for marks, fault, hint in faults:
        if marks.any():
            row = int(table.rows[marks.argmax()])
            place = claim_name(row) if posted else f"{table.source}, row {row_name(row)}"
            raise InputError(f'{place}: the id "{names[0]}" {fault}.', hint, names[0], row)
    return ids.to_pylist()


def _spellings(desk: DeskModel, names: Sequence[str]) -> dict[str, str]:
    """The model's spelling of each of the names that it knows."""
    known = [*desk.names, *desk.layout.outcome_names, *(kind.name for kind in desk.model.types)]
    found = {name: find_name(name, names) for name in reversed(known)}
    return {given: name for name, given in found.items() if given and given not in found}


def _claim_dates(desk: DeskModel, typed: Columns, claims: int) -> list[date | None]:
    model, name = desk.model, desk.model.roles.time
    if name and all(find_name(s, list(typed)) for s in source_names(model.derived, [name])):
        time = derive(typed, needed_for(model.derived, [name]))[name]
        if time.kind == "date":
            return np.floor(time.values).astype("datetime64[D]").tolist()
    return [None] * claims


def _unread_types(desk: DeskModel, table: Table) -> Iterator[ColumnType]:
    """The numbers and dates that this model does not read, but the next one may."""
    read = {kind.name for kind in desk.types} | {*desk.layout.outcome_names}
    for kind in desk.model.types:
        is_parsed = kind.kind in ("number", "date", "time")
        if is_parsed and kind.name not in read and kind.name in table.names:
            yield kind


def _fields_only(desk: DeskModel, table: Table) -> Table:
    dropped = [*filter(None, map(table.find, desk.layout.outcome_names))]
    if is_worklist(table):
        dropped += result_columns(table)
    return replace(table, cells=table.cells.drop_columns(dropped))


def from_file(
    desk: DeskModel, source: Source, options: ReadOptions, history: bool, today: date
) -> Arrivals:
    """A file's claims, read as `score` reads them."""
    model = desk.model
    table = with_own_columns(read_table(keyed_as(source, model.types), options, desk.names))
    require_single_values(model, table)
    if desk.rules:
        desk.rules.require_columns(table)
    table.require_all(desk.names)
    spellings = _spellings(desk, table.names)
    table = replace(
        table,
        cells=table.cells.rename_columns([spellings.get(name, name) for name in table.names]),
        native={spellings.get(name, name): cells for name, cells in table.native.items()},
    )
    ids = _ids(table, desk, posted=False)
    parts = [read_columns(table, model.needed_types, options)]
    parts.append(read_columns(table, desk.rules.extra_types if desk.rules else (), options))
    for kind in _unread_types(desk, table):
        with suppress(InputError):
            # The model's columns may be what shows whether the day or the month comes first.
            alike = [other for other in model.needed_types if other.kind == kind.kind][:2]
            parts.insert(0, TypedColumns(read_columns(table, [kind, *alike], options).columns))
    typed = {name: column for part in parts for name, column in part.columns.items()}
    dates = _claim_dates(desk, typed, len(table))
    outcomes = given_outcomes(desk, table, options, dates, today, "history" if history else "file")
    notices = (*table.notices, *(each for part in parts for each in part.notices))
    fields = _fields_only(desk, table)
    return Arrivals(
        ids, fields, typed, stored_cells(fields, typed, options), outcomes, dates, notices=notices
    )


def _cell(value: object, name: str, index: int, is_read: bool) -> object:
    """A posted value that can be stored. Lists and objects that no model reads become text."""
    if isinstance(value, list | dict) and not is_read:
        with suppress(TypeError, ValueError, RecursionError):
            value = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if isinstance(value, float) and not math.isfinite(value):
        fault, hint = "is not a finite number", "send null for a blank."
    elif isinstance(value, str) and not is_storable(value.replace("\0", "")):
        fault, hint = "holds half of a character", "look for text that was cut short."
    elif value is None or isinstance(value, str | int | float | list | dict):
        return value
    else:
        fault, hint = "is given twice, or is no JSON value", "give each column once."
    raise InputError(f'{claim_name(index)}: "{name}" {fault}.', hint, name, index)


def _names(desk: DeskModel, keys: Sequence[str], index: int) -> list[str]:
    """What the store calls each of a posted claim's keys."""
    limits.check(claim_name(index), len(keys), limits.COLUMNS, "columns")
    if not all(
        0 < len(tidy(key)) <= len(key) <= _LONGEST_NAME and is_storable(key) for key in keys
    ):
        message = f"{claim_name(index)} has a column whose name is blank, damaged or too long."
        raise InputError(message, f"a name has at most {_LONGEST_NAME} characters.", row=index)
    require_names(claim_name(index), desk.names, keys, index)
    spellings = _spellings(desk, keys)
    names = [spellings.get(key, key) for key in keys]
    outcomes = set(map(loose_name, desk.layout.outcome_names))
    for name in names:
        if loose_name(name) in outcomes and name not in desk.layout.outcome_names:
            message = f'{claim_name(index)}: "{name}" is given twice.'
            raise InputError(message, "give each column once.", name, index)
    return names


def _records(desk: DeskModel, claims: Sequence[Claim]) -> list[dict[str, object]]:
    """The claims under the store's names, each with every column that any of them has."""
    names: dict[tuple[str, ...], list[str]] = {}
    records, read = [], set(desk.names)
    for index, claim in enumerate(claims):
        if (keys := tuple(claim)) not in names:
            names[keys] = _names(desk, keys, index)
        pairs = zip(names[keys], claim.values(), strict=True)
        records.append({name: _cell(value, name, index, name in read) for name, value in pairs})
    blank = dict.fromkeys(name for some in names.values() for name in some)
    limits.check("The request", len(blank), limits.COLUMNS, "columns")
    limits.check("The request", len(blank) * len(records), _MOST_POSTED_CELLS, "cells")
    return [blank | record for record in records]


def from_json(desk: DeskModel, claims: Sequence[Claim], today: date) -> Arrivals:
    """A request's claims, read as /v1/score reads them."""
    records = _records(desk, claims)
    table = table_from_records(records, list(records[0]))
    ids = _ids(table, desk, posted=True)
    read, extra = read_separately(records, desk.model.needed_types), SeparateClaims({}, {}, {})
    if desk.rules and desk.rules.extra_types:
        extra = read_separately(records, desk.rules.extra_types)
    typed = read.columns | extra.columns
    for kind in _unread_types(desk, table):
        with suppress(InputError):
            typed |= read_separately(records, [kind]).columns
    dates = _claim_dates(desk, typed, len(table))
    outcomes = given_outcomes(desk, table, DEFAULTS, dates, today, "request")
    noticed: dict[int, list[Finding]] = {}
    for row, findings in (*read.notices.items(), *extra.notices.items()):
        noticed.setdefault(row, []).extend(findings)
    for row in np.flatnonzero(outcomes.ignored).tolist():
        noticed.setdefault(row, []).append(outcomes.ignored_notice(desk.layout, posted=True))
    fields = _fields_only(desk, table)
    cells = stored_cells(fields, typed, DEFAULTS)
    return Arrivals(ids, fields, typed, cells, outcomes, dates, read.spelt, noticed)
