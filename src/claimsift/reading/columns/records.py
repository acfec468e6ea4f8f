"""JSON claims, each read as if it were a file of one row.

In a file, one 25/03 shows that every 01/02 is in February. The claims of a request must not affect
each other in that way. Cells with one meaning are read in bulk, and the others claim by claim.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.cells.table import find_name
from claimsift.reading.columns.categories import coded_column, error_cells
from claimsift.reading.columns.column import Column, Columns, ColumnType, TypedColumns
from claimsift.reading.columns.kinds import ParsedBatch, parse_batch, read_columns
from claimsift.reading.columns.learned_types import parsed_column
from claimsift.reading.columns.units import UnitError
from claimsift.reading.parsing.readings import ParsedValues
from claimsift.reading.sources.reader import DEFAULT_READ_OPTIONS, claim_name, table_from_records

ClaimRecord = Mapping[str, object]

_PLAIN_FORMS = {
    "date": "send dates as 2025-01-31, or null for a blank.",
    "time": "send times as 16:28, or null for a blank.",
    "number": "send a JSON number, or null for a blank.",
}
_ONE_ROW = np.zeros(1, np.int32)


@dataclass(frozen=True)
class TypedRecords:
    """Typed columns, and notices by claim. `spelt` has categories as each claim spelt them."""

    columns: Columns
    spelt: Columns
    notices: dict[int, list[Finding]]


def _unclear(readings: ParsedValues) -> np.ndarray:
    """The distinct cells that have no reading, two readings, or something to note."""
    one_value = np.fmax.reduce(readings.values) == np.fmin.reduce(readings.values)
    noted = readings.tagged(*readings.tags.keys() - {"blank", "bare"})
    return noted | ~(one_value | readings.tagged("blank"))


def _as_spelt(kind: ColumnType, cells: DistinctCells) -> Column:
    alone = (
        DistinctCells([text], _ONE_ROW, _ONE_ROW, None) for text in cells.at(range(len(cells)))
    )
    return Column(
        kind, cells.codes, tuple("".join(coded_column(kind, cell).levels) for cell in alone)
    )


def _claims_to_reread(parsed: ParsedBatch, columns: Columns) -> dict[int, list[ColumnType]]:
    """Each claim that has an unclear cell, with those of its columns that could resolve it."""
    unclear, relevant = {}, {}
    for name, readings in parsed.readings.items():
        if readings.are_plain:
            continue
        mask, codes = _unclear(readings), readings.cells.codes
        unclear[name] = mask[codes]
        relevant[name] = (mask | (readings.values != readings.values[0]).any(axis=0))[codes]
    for name, cells in parsed.coded.items():
        if error_cells(cells):
            unclear[name] = relevant[name] = columns[name].missing
    return {
        row: [kind for kind in parsed.types if kind.name in relevant and relevant[kind.name][row]]
        for row in np.flatnonzero(np.any(list(unclear.values()), axis=0)).tolist()
    }


def _read_alone(claim: ClaimRecord, types: Sequence[ColumnType], index: int) -> TypedColumns:
    """Read one claim. An HTTP caller has no settings, so hints name the forms that need none."""
    hints = {kind.name: _PLAIN_FORMS.get(kind.kind, "send null for a blank.") for kind in types}
    table = table_from_records([claim], list(hints))
    table = replace(table, source=claim_name(index), rows=np.array([index]), numbered=False)
    try:
        typed = read_columns(table, types)
    except InputError as error:
        hint = error.hint_template if isinstance(error, UnitError) else hints[error.column or ""]
        raise InputError(error.message_template, hint, error.column, index) from error
    notices = (replace(notice, hint=hints[notice.column or ""]) for notice in typed.notices)
    return TypedColumns(typed.columns, tuple(notices))


def read_records_separately(
    claims: Sequence[ClaimRecord], types: Sequence[ColumnType]
) -> TypedRecords:
    """A model's columns from JSON claims, none of which affects how another is read."""
    single = {kind.name for kind in types if kind.kind not in ("text", "code")}
    table = table_from_records(claims, [kind.name for kind in types], single)
    parsed = parse_batch(table, types, DEFAULT_READ_OPTIONS)
    columns, spelt = {}, {}
    for kind in types:
        if (cells := parsed.coded.get(kind.name)) is not None:
            columns[kind.name] = coded_column(kind, cells)
            if len(cells) > 1:
                spelt[kind.name] = _as_spelt(kind, cells)
        else:
            readings = parsed.readings[kind.name]
            columns[kind.name] = parsed_column(readings, kind, None)

    notices: dict[int, list[Finding]] = defaultdict(list)
    for row, kinds in _claims_to_reread(parsed, columns).items():
        keys = list(claims[row])
        claim = {kind.name: claims[row][find_name(kind.name, keys) or ""] for kind in kinds}
        alone = _read_alone(claim, kinds, row)
        notices[row] += alone.notices
        for name in alone.columns.keys() & parsed.readings.keys():
            columns[name].values[row] = alone.columns[name].values[0]
    return TypedRecords(columns, spelt, notices)
