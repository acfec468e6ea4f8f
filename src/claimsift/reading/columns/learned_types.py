"""What training learns of how a column is written, and stores in its type for later claims."""

from dataclasses import replace

import numpy as np

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells import limits
from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.columns import guess
from claimsift.reading.columns.categories import coded_column, error_cells
from claimsift.reading.columns.cell_notices import error_notice, merged_notice, tag_notices
from claimsift.reading.columns.centuries import last_year_of
from claimsift.reading.columns.column import Column, ColumnType, TypedColumns
from claimsift.reading.columns.conventions import ResolvedFormat
from claimsift.reading.columns.dates import read_dates
from claimsift.reading.columns.evidence import (
    count_tags,
)
from claimsift.reading.columns.missing_words import blank_numbers
from claimsift.reading.columns.number_codes import respell_number_codes
from claimsift.reading.columns.placeholders import (
    blank_placeholders,
    ordinary_days,
    with_placeholders,
)
from claimsift.reading.columns.twin_codes import (
    are_section_numbers,
    count_numerals,
    exact_spellings,
    twin_groups,
)
from claimsift.reading.columns.units import units_in
from claimsift.reading.parsing.code_names import names_codes
from claimsift.reading.parsing.readings import ParsedValues
from claimsift.reading.parsing.yes_no import no_and_yes, respell_answers
from claimsift.wording import setting


def learn_parsed(readings: ParsedValues, how: ResolvedFormat, forced: bool) -> TypedColumns:
    """A parsed column, under a type that has all that reading later claims will need."""
    kind, cells = how.type, readings.cells
    if kind.kind == "date":
        kind, readings = _learn_dates(kind, readings, how.convention)
    elif kind.kind == "number":
        readings = blank_numbers(readings, kind)
    tags = count_tags(readings)
    column = parsed_column(
        readings, replace(kind, units=tuple(sorted(units_in(tags)))), how.convention
    )
    notices = [*tag_notices(kind, tags), *how.notices]
    if kind.kind == "number":
        column = _learn_numbers(column, readings.under(how.convention), cells, forced)
        could_be_codes = column.coded or guess.could_be_codes(kind.name, cells)
        if could_be_codes and not forced and not column.type.no_and_yes:
            column, merged = _separate_twins(column, cells)
            notices += merged
    return TypedColumns({kind.name: column}, tuple(notices))


def _separate_twins(column: Column, cells: DistinctCells) -> tuple[Column, list[Finding]]:
    """Keep codes such as 0389 and 389 apart, and report the spellings that are still one value.

    A column of numbers becomes a category if such a pair shows that it holds codes.
    """
    kind, numerals = column.type, count_numerals(cells)
    are_codes = column.coded or (
        not kind.units and (names_codes(kind.name) or are_section_numbers(numerals))
    )
    if are_codes and (exact := exact_spellings(kind.name, numerals)):
        number_codes = kind.number_codes or not column.coded
        kind = replace(kind, kind="category", number_codes=number_codes, exact_spellings=exact)
        column = coded_column(kind, respell_number_codes(cells, kind) if number_codes else cells)
    groups = [
        merged
        for group in twin_groups(numerals)
        if len(merged := [text for text in group if text not in kind.exact_spellings]) > 1
        # Among measurements, 2 and 2.0 differ only in the program that wrote them.
        and (column.coded or float(group[0]) % 1)
    ]
    return column, [merged_notice(kind.name, groups)] if groups else []


def _learn_dates(
    kind: ColumnType, readings: ParsedValues, order: str
) -> tuple[ColumnType, ParsedValues]:
    cells, two_digits = readings.cells, "short-year" in readings.tags
    last_year = last_year_of(kind.name, ordinary_days(readings.under(order)), two_digits)
    if two_digits:
        readings = read_dates(cells, kind.date_format, last_year)
    kind = with_placeholders(
        replace(kind, last_year=last_year), readings.under(order), cells.counts
    )
    return kind, blank_placeholders(readings, kind)


def _learn_numbers(
    column: Column, values: np.ndarray, cells: DistinctCells, forced: bool
) -> Column:
    """`values` has the number in each of the distinct `cells`."""
    kind, known = column.type, values[~np.isnan(values)]
    if cells.written is not None and (known % 1).any():
        return replace(column, type=replace(kind, decimal=kind.decimal or "."))
    if np.isin(known, (0, 1)).all():
        return replace(column, type=replace(kind, no_and_yes=("0", "1")))
    if forced or not guess.is_code(kind.name, values, cells):
        return column
    kind = replace(kind, kind="category", number_codes=True)
    return coded_column(kind, respell_number_codes(cells, kind))


def learn_coded(source: str, kind: ColumnType, cells: DistinctCells, forced: bool) -> TypedColumns:
    """A column of categories, codes or text. Only a `forced` kind is final."""
    name, column = kind.name, coded_column(kind, cells)
    errors = None if kind.kind == "text" else error_cells(cells)
    notices = [error_notice(name, errors)] if errors else []
    if not forced and guess.is_text(column.values, column.levels):
        kind = replace(kind, kind="text")
    if kind.kind != "text" and (count := len(column.levels)) > limits.CATEGORIES:
        fact = f"has {count:,} values, and the limit is {limits.CATEGORIES:,} categories"
        if forced:
            hint = "group its values, or use " + setting("drop", name) + "."
            raise InputError(f'{source}: column "{name}" {fact}.', hint, name)
        message = f'Column "{name}" {fact}. It was read as text.'
        kind = replace(kind, kind="text")
        notices.append(Finding("many-categories", "warning", name, message, "Group its values."))
    if kind.kind == "category":
        if spellings := no_and_yes(column.values, column.levels):
            kind = replace(kind, no_and_yes=spellings)
            column = coded_column(kind, respell_answers(cells, spellings))
        else:
            column, merged = _separate_twins(replace(column, type=kind), cells)
            kind = column.type
            notices += merged
    if not forced and not kind.no_and_yes:
        notices += guess.not_numbers(cells, name)
    return TypedColumns({name: replace(column, type=kind)}, tuple(notices))


def parsed_column(readings: ParsedValues, kind: ColumnType, convention: str | None) -> Column:
    """The column under a convention, or with None under any that reads each cell."""
    values = readings.under(convention) if convention else np.fmax.reduce(readings.values)
    hours = None if readings.hours is None else readings.hours.take(readings.cells.codes)
    return Column(kind, values.take(readings.cells.codes), hours=hours)
