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
from claimsift.columns.conventions import (
    ResolvedFormat,
    check_options,
    error_notice,
    resolve_formats,
)
from claimsift.columns.dates import read_dates
from claimsift.columns.evidence import CellCount, FormatEvidence, add_counts, gather_evidence
from claimsift.columns.numbers import read_numbers
from claimsift.columns.readings import Readings
from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.io import limits
from claimsift.io.distinct import Distinct, distinct_cells
from claimsift.io.reader import DEFAULTS
from claimsift.io.table import ReadOptions, Table
from claimsift.wording import setting

_MOST_THREADS = 4


def infer_columns(
    table: Table, options: ReadOptions = DEFAULTS, kinds: Mapping[str, Kind] = MappingProxyType({})
) -> TypedColumns:
    """Type every column of a table, by its cells unless `kinds` gives its kind."""
    check_options(options)
    forced = dict(zip(table.require_all(list(kinds)), kinds.values(), strict=True))

    def parse(name: str) -> TypedColumns | tuple[ColumnType, Readings]:
        cells = distinct_cells(table, name)
        kind, readings = _kind_of(cells, name, forced.get(name), options)
        if readings is None:
            return _coded(table.source, name, cells, forced.get(name))
        return ColumnType(name, kind), readings

    columns: Columns = {}
    parsed: list[tuple[ColumnType, Readings]] = []
    notices: list[Finding] = []
    # Arrow releases the GIL while it works, so threads speed this up.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        for result in threads.map(parse, table.names):
            if isinstance(result, TypedColumns):
                columns |= result.columns
                notices += result.notices
            else:
                parsed.append(result)
    evidence = [(kind, gather_evidence(readings)) for kind, readings in parsed]
    for how in resolve_formats(table.source, evidence, options, scoring=False):
        # Popping frees each column's parsed cells as soon as its values are made.
        columns[how.type.name] = _inferred(parsed.pop(0)[1], how, how.type.name in forced)
        notices += how.notices
    return TypedColumns({name: columns[name] for name in table.names}, tuple(notices))


def _inferred(readings: Readings, how: ResolvedFormat, forced: bool) -> Column:
    column = _converted(readings, how)
    if column.kind != "number":
        return column
    values = readings.values[readings.conventions.index(how.convention)]
    if readings.cells.written is not None and (values % 1 > 0).any():
        return replace(column, type=replace(how.type, decimal=how.type.decimal or "."))
    is_code = not forced and guess.is_code(column.name, values, readings.cells)
    return as_category(column) if is_code else column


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


def _coded(source: str, name: str, cells: Distinct, forced: Kind | None) -> TypedColumns:
    codes, levels = read_levels(cells)
    kind = forced or ("text" if guess.is_text(codes, levels) else "category")
    errors = None if forced == "text" else error_cells(cells)
    notices = [error_notice(name, errors)] if errors else []
    if kind == "category" and len(levels) > limits.CATEGORIES:
        fact = f"has {len(levels):,} values, and the limit is {limits.CATEGORIES:,} categories"
        if forced:
            hint = "group its values, or use " + setting("drop", name) + "."
            raise InputError(f'{source}: column "{name}" {fact}.', hint, name)
        message = f'Column "{name}" {fact}. It was read as text.'
        kind = "text"
        notices.append(Finding("many-categories", "warning", name, message, "group its values."))
    if not forced:
        notices += guess.not_numbers(cells, name)
    return TypedColumns({name: Column(ColumnType(name, kind), codes, levels)}, tuple(notices))


def _converted(readings: Readings, how: ResolvedFormat) -> Column:
    values = readings.values[readings.conventions.index(how.convention)]
    return Column(how.type, values.take(readings.cells.codes))


@dataclass(frozen=True)
class ParsedBatch:
    """The model's columns in one batch, before the conventions of its file are known."""

    types: Sequence[ColumnType]
    coded: dict[str, Distinct]
    readings: dict[str, Readings]


@dataclass(frozen=True)
class FileEvidence:
    """What the batches so far show about the model's columns."""

    evidence: dict[str, FormatEvidence]
    errors: dict[str, CellCount]

    def __add__(self, later: "FileEvidence") -> "FileEvidence":
        evidence = {name: seen + later.evidence[name] for name, seen in self.evidence.items()}
        return FileEvidence(evidence, add_counts(self.errors, later.errors))


def parse_batch(table: Table, types: Sequence[ColumnType], options: ReadOptions) -> ParsedBatch:
    coded, parsed = {}, {}
    for kind, spelling in zip(types, table.require_all([kind.name for kind in types]), strict=True):
        cells = distinct_cells(table, spelling)
        if (readings := _readings(cells, kind, options)) is None:
            coded[kind.name] = cells
        else:
            parsed[kind.name] = readings
    return ParsedBatch(types, coded, parsed)


def survey_batch(parsed: ParsedBatch) -> FileEvidence:
    errors = {name: found for name, cells in parsed.coded.items() if (found := error_cells(cells))}
    return FileEvidence(
        {name: gather_evidence(readings) for name, readings in parsed.readings.items()}, errors
    )


def settle_file(
    source: str, survey: FileEvidence, types: Sequence[ColumnType], options: ReadOptions
) -> tuple[dict[str, ResolvedFormat], tuple[Finding, ...]]:
    evidence = [
        (kind, survey.evidence[kind.name]) for kind in types if kind.name in survey.evidence
    ]
    settled = resolve_formats(source, evidence, options, scoring=True)
    notices = [notice for how in settled for notice in how.notices]
    notices += [error_notice(name, cells) for name, cells in sorted(survey.errors.items())]
    return {how.type.name: how for how in settled}, tuple(notices)


def convert_batch(parsed: ParsedBatch, settled: Mapping[str, ResolvedFormat]) -> Columns:
    return {
        kind.name: Column(kind, *read_levels(parsed.coded[kind.name]))
        if kind.name in parsed.coded
        else _converted(parsed.readings[kind.name], settled[kind.name])
        for kind in parsed.types
    }


def read_columns(
    table: Table, types: Sequence[ColumnType], options: ReadOptions = DEFAULTS
) -> TypedColumns:
    """Read a model's columns from a table, under the model's names and with its kinds."""
    check_options(options)
    parsed = parse_batch(table, types, options)
    settled, notices = settle_file(table.source, survey_batch(parsed), types, options)
    return TypedColumns(convert_batch(parsed, settled), notices)
