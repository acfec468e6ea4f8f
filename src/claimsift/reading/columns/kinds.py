"""From a table of text to typed columns: by their cells in training, by the model in scoring."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import get_args

from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.reading.cells.distinct import DistinctCells, distinct_cells
from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns import guess
from claimsift.reading.columns.categories import (
    coded_column,
    error_cells,
)
from claimsift.reading.columns.cell_notices import error_notice, tag_notices
from claimsift.reading.columns.centuries import last_year_in
from claimsift.reading.columns.column import Columns, ColumnType, Kind, TypedColumns
from claimsift.reading.columns.conventions import ResolvedFormat, check_options, resolve_formats
from claimsift.reading.columns.dates import read_dates
from claimsift.reading.columns.evidence import (
    CellCount,
    FormatEvidence,
    add_counts,
    gather_evidence,
)
from claimsift.reading.columns.joined_columns import require_joined
from claimsift.reading.columns.learned_types import learn_coded, learn_parsed, parsed_column
from claimsift.reading.columns.missing_words import blank_numbers, blank_words
from claimsift.reading.columns.number_codes import respell_number_codes
from claimsift.reading.columns.placeholders import blank_placeholders
from claimsift.reading.columns.units import require_trained_unit
from claimsift.reading.parsing.numbers import read_numbers
from claimsift.reading.parsing.readings import ParsedValues
from claimsift.reading.parsing.times import read_times, time_format
from claimsift.reading.parsing.yes_no import respell_answers
from claimsift.reading.sources.reader import DEFAULT_READ_OPTIONS

_MAX_THREADS = 4
# The kinds of a link, whose cell may hold several values.
_AS_WRITTEN = ("text", "code")


def infer_columns(
    table: Table,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    kinds: Mapping[str, Kind] = MappingProxyType({}),
) -> TypedColumns:
    """Type every column of a table, by its cells unless `kinds` gives its kind."""
    check_options(options)
    # A desk's store knows its claims by exact ids, so that 2025.1 is not 2025.10.
    forced: dict[str, Kind] = {
        name: "code" for name in table.implied.get("id", ()) if name in table.names
    }
    forced |= zip(table.require_all(list(kinds)), kinds.values(), strict=True)
    for name, kind in forced.items():
        table.refuse_several([name] * (kind not in _AS_WRITTEN), f"read as a {kind}")
    forced |= {name: forced.get(name, "text") for name in table.names if name in table.several}

    def parse(name: str) -> TypedColumns | tuple[ColumnType, ParsedValues]:
        cells = blank_words(distinct_cells(table, name), options.missing_words)
        kind, readings = _kind_of(cells, name, forced.get(name), options)
        kind = replace(kind, origin=table.origins.get(name))
        if readings is None:
            return learn_coded(table.source, kind, cells, name in forced)
        return kind, readings

    def learn(how: ResolvedFormat) -> TypedColumns:
        # Popping frees each column's parsed cells as soon as its values are made.
        return learn_parsed(parsed.pop(how.type.name), how, how.type.name in forced)

    columns: Columns = {}
    found: list[ColumnType] = []
    parsed: dict[str, ParsedValues] = {}
    notices: list[Finding] = []
    # Arrow releases the GIL while it works, so threads speed this up.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
        for result in threads.map(parse, table.names):
            if isinstance(result, TypedColumns):
                columns |= result.columns
                notices += result.notices
            else:
                found.append(result[0])
                parsed[result[0].name] = result[1]
        evidence = [(kind, gather_evidence(parsed[kind.name])) for kind in found]
        formats = resolve_formats(table.source, evidence, options, scoring=False)
        for typed in threads.map(learn, formats):
            columns |= typed.columns
            notices += typed.notices
    return TypedColumns({name: columns[name] for name in table.names}, tuple(notices))


def _kind_of(
    cells: DistinctCells, name: str, forced: Kind | None, options: ReadOptions
) -> tuple[ColumnType, ParsedValues | None]:
    kind = ColumnType(name, forced or "category", missing=options.missing_words)
    if forced is not None:
        if forced not in get_args(Kind):
            hint = nearest_hint(forced, get_args(Kind))
            raise InputError(f'"{forced}" is not a kind of column.', hint, name)
        kind = replace(kind, date_format=time_format(cells)) if forced == "time" else kind
        return kind, _readings(cells, kind, options)
    if times := guess.times_in(cells):
        return replace(kind, kind="time"), times
    numbers = guess.numbers_in(cells, name)
    if dates := guess.dates_in(cells, name, options.date_format, numeric=numbers is not None):
        return replace(kind, kind="date"), dates
    return (replace(kind, kind="number"), numbers) if numbers else (kind, None)


def _readings(cells: DistinctCells, kind: ColumnType, options: ReadOptions) -> ParsedValues | None:
    if kind.kind == "date":
        dates = read_dates(cells, options.date_format or kind.date_format, last_year_in(kind))
        return blank_placeholders(dates, kind)
    if kind.kind == "time":
        return read_times(cells, kind.date_format)
    return blank_numbers(read_numbers(cells), kind) if kind.kind == "number" else None


@dataclass(frozen=True)
class ParsedBatch:
    """The model's columns in one batch, before the conventions of its file are known."""

    types: Sequence[ColumnType]
    coded: dict[str, DistinctCells]
    readings: dict[str, ParsedValues]


@dataclass(frozen=True)
class FileEvidence:
    """What the batches so far show about the model's columns."""

    evidence: dict[str, FormatEvidence]
    errors: dict[str, CellCount]

    def __add__(self, later: "FileEvidence") -> "FileEvidence":
        evidence = {name: seen + later.evidence[name] for name, seen in self.evidence.items()}
        return FileEvidence(evidence, add_counts(self.errors, later.errors))


def parse_batch(table: Table, types: Sequence[ColumnType], options: ReadOptions) -> ParsedBatch:
    require_joined(table, types)
    single = (kind.name for kind in types if kind.kind not in _AS_WRITTEN)
    table.refuse_several(single, "read as in training")
    coded, parsed = {}, {}
    for kind, spelling in zip(types, table.require_all([kind.name for kind in types]), strict=True):
        words = options.missing_words
        read_as = replace(kind, missing=(*kind.missing, *words)) if words else kind
        cells = blank_words(distinct_cells(table, spelling), read_as.missing)
        cells = respell_answers(cells, kind.no_and_yes) if kind.no_and_yes else cells
        cells = respell_number_codes(cells, read_as) if kind.number_codes else cells
        if (readings := _readings(cells, read_as, options)) is None:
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
    notices: list[Finding] = []
    for how in settled:
        tags = survey.evidence[how.type.name].tags
        require_trained_unit(source, how.type, tags)
        notices += [*tag_notices(how.type, tags), *how.notices]
    notices += [error_notice(name, cells) for name, cells in sorted(survey.errors.items())]
    return {how.type.name: how for how in settled}, tuple(notices)


def convert_batch(parsed: ParsedBatch, settled: Mapping[str, ResolvedFormat]) -> Columns:
    return {
        kind.name: coded_column(kind, parsed.coded[kind.name])
        if kind.name in parsed.coded
        else parsed_column(parsed.readings[kind.name], kind, settled[kind.name].convention)
        for kind in parsed.types
    }


def read_columns(
    table: Table, types: Sequence[ColumnType], options: ReadOptions = DEFAULT_READ_OPTIONS
) -> TypedColumns:
    """Read a model's columns from a table, under the model's names and with its kinds."""
    check_options(options)
    parsed = parse_batch(table, types, options)
    settled, notices = settle_file(table.source, survey_batch(parsed), types, options)
    return TypedColumns(convert_batch(parsed, settled), notices)
