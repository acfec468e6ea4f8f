"""From a table of text to typed columns: by their cells in training, by the model in scoring."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import get_args

from claimsift.columns import guess
from claimsift.columns.categories import as_category, error_cells, read_levels
from claimsift.columns.column import Column, Columns, ColumnType, Kind, TypedColumns
from claimsift.columns.conventions import Settled, check_options, error_notice, settle
from claimsift.columns.dates import read_dates
from claimsift.columns.evidence import Cells, Evidence, add_cells, weigh
from claimsift.columns.numbers import read_numbers
from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.io import limits
from claimsift.io.distinct import Distinct, Readings, distinct_cells
from claimsift.io.table import ReadOptions, Table

DEFAULTS = ReadOptions()
_MOST_THREADS = 4


def infer_columns(
    table: Table, options: ReadOptions = DEFAULTS, kinds: Mapping[str, Kind] = MappingProxyType({})
) -> TypedColumns:
    """Every column of the table, of the kind that its cells show or that `kinds` gives it."""
    check_options(options)
    forced = dict(zip(table.require_all(list(kinds)), kinds.values(), strict=True))
    columns: Columns = {}
    parsed: list[tuple[ColumnType, Readings]] = []
    notices: list[Finding] = []

    def typed(name: str) -> tuple[ColumnType, Readings] | tuple[Column, list[Finding]]:
        cells = distinct_cells(table, name)
        kind, readings = _kind_of(cells, name, forced.get(name), options)
        if readings is None:
            return _coded(table.source, name, cells, forced.get(name))
        return ColumnType(name, kind), readings

    # Arrow lets go of the interpreter while it works, so columns are typed side by side.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        for result in threads.map(typed, table.names):
            match result:
                case Column() as column, list() as remarks:
                    columns[column.name] = column
                    notices += remarks
                case ColumnType() as kind, Readings() as readings:
                    parsed.append((kind, readings))
    weighed = [(kind, weigh(readings)) for kind, readings in parsed]
    settled = settle(table.source, weighed, options, scoring=False)
    # Each column's parsed cells are let go as its values are made.
    for how in settled:
        readings = parsed.pop(0)[1]
        column = _converted(readings, how)
        if readings.cells.written is not None and _has_fractions(column):
            column = replace(column, type=replace(column.type, decimal=column.type.decimal or "."))
        if column.kind == "number" and column.name not in forced:
            values = readings.values[readings.conventions.index(how.convention)]
            if guess.is_code(column.name, values, readings.cells):
                column = as_category(column)
        columns[column.name] = column
        notices += how.notices
    return TypedColumns({name: columns[name] for name in table.names}, tuple(notices))


def _kind_of(
    cells: Distinct, name: str, forced: Kind | None, options: ReadOptions
) -> tuple[Kind, Readings | None]:
    if forced is not None:
        if forced not in get_args(Kind):
            hint = nearest_hint(forced, get_args(Kind))
            raise InputError(f'"{forced}" is not a kind of column.', hint, name)
        return forced, _readings(cells, ColumnType(name, forced), options)
    numbers = guess.numbers_in(cells)
    dates = guess.dates_in(cells, name, options.date_format, numeric=numbers is not None)
    if dates is not None:
        return "date", dates
    return ("category", None) if numbers is None else ("number", numbers)


def _readings(cells: Distinct, kind: ColumnType, options: ReadOptions) -> Readings | None:
    if kind.kind == "date":
        return read_dates(cells, options.date_format or kind.date_format)
    return read_numbers(cells) if kind.kind == "number" else None


def _has_fractions(column: Column) -> bool:
    return column.kind == "number" and bool((column.values % 1 > 0).any())


def _coded(
    source: str, name: str, cells: Distinct, forced: Kind | None
) -> tuple[Column, list[Finding]]:
    codes, levels = read_levels(cells)
    kind = forced or ("text" if guess.is_text(codes, levels) else "category")
    errors = None if forced == "text" else error_cells(cells)
    notices = [error_notice(name, errors)] if errors else []
    if kind == "category" and len(levels) > limits.CATEGORIES:
        fact = f"has {len(levels):,} values, and the limit is {limits.CATEGORIES:,} categories"
        if forced:
            message = f'{source}: column "{name}" {fact}.'
            raise InputError(message, f'group its values, or pass --drop "{name}".', name)
        message = f'Column "{name}" {fact}. It was read as text.'
        kind = "text"
        notices.append(Finding("many-categories", "warning", name, message, "group its values."))
    if not forced:
        notices += guess.not_numbers(cells, name)
    return Column(ColumnType(name, kind), codes, levels), notices


def _converted(readings: Readings, how: Settled) -> Column:
    values = readings.values[readings.conventions.index(how.convention)]
    return Column(how.type, values.take(readings.cells.codes))


@dataclass(frozen=True)
class Parsed:
    """The model's columns in one batch, before the conventions of its file are known."""

    types: Sequence[ColumnType]
    coded: dict[str, Distinct]
    readings: dict[str, Readings]


@dataclass(frozen=True)
class Survey:
    """What the batches so far show about the model's columns."""

    evidence: dict[str, Evidence]
    errors: dict[str, Cells]

    def __add__(self, later: "Survey") -> "Survey":
        evidence = {name: seen + later.evidence[name] for name, seen in self.evidence.items()}
        return Survey(evidence, add_cells(self.errors, later.errors))


def parse_batch(table: Table, types: Sequence[ColumnType], options: ReadOptions) -> Parsed:
    coded, parsed = {}, {}
    for kind, own in zip(types, table.require_all([kind.name for kind in types]), strict=True):
        cells = distinct_cells(table, own)
        if (readings := _readings(cells, kind, options)) is None:
            coded[kind.name] = cells
        else:
            parsed[kind.name] = readings
    return Parsed(types, coded, parsed)


def survey_batch(parsed: Parsed) -> Survey:
    errors = {name: found for name, cells in parsed.coded.items() if (found := error_cells(cells))}
    return Survey({name: weigh(readings) for name, readings in parsed.readings.items()}, errors)


def settle_file(
    source: str, survey: Survey, types: Sequence[ColumnType], options: ReadOptions
) -> tuple[dict[str, Settled], tuple[Finding, ...]]:
    weighed = [(kind, survey.evidence[kind.name]) for kind in types if kind.name in survey.evidence]
    settled = settle(source, weighed, options, scoring=True)
    notices = [notice for how in settled for notice in how.notices]
    notices += [error_notice(name, cells) for name, cells in sorted(survey.errors.items())]
    return {how.type.name: how for how in settled}, tuple(notices)


def convert_batch(parsed: Parsed, settled: Mapping[str, Settled]) -> Columns:
    return {
        kind.name: Column(kind, *read_levels(parsed.coded[kind.name]))
        if kind.name in parsed.coded
        else _converted(parsed.readings[kind.name], settled[kind.name])
        for kind in parsed.types
    }


def read_columns(
    table: Table, types: Sequence[ColumnType], options: ReadOptions = DEFAULTS
) -> TypedColumns:
    """A model's columns, under the model's names and of the model's kinds."""
    check_options(options)
    parsed = parse_batch(table, types, options)
    settled, notices = settle_file(table.source, survey_batch(parsed), types, options)
    return TypedColumns(convert_batch(parsed, settled), notices)
