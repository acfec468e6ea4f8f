"""JSON claims, each read as if it were a file of one row.

The rows of a file vouch for each other: one 25/03 makes every 01/02 a day of February. The claims
of a request must not. Cells with one meaning are read in bulk, and the others claim by claim.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.columns.categories import error_cells, read_levels
from claimsift.columns.column import Column, Columns, ColumnType, TypedColumns
from claimsift.columns.kinds import DEFAULTS, Parsed, parse_batch, read_columns
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.io.distinct import Distinct, Readings
from claimsift.io.reader import REQUEST, table_from_records
from claimsift.io.table import find_name

Claim = Mapping[str, object]

_PLAIN_FORMS = {
    "date": "send dates as 2025-01-31, or null for a blank.",
    "number": "send a JSON number, or null for a blank.",
}
_ONE_ROW = np.zeros(1, np.int32)


@dataclass(frozen=True)
class Separate:
    """`spelt` has the category columns again, with each claim's own spelling of its value."""

    columns: Columns
    spelt: Columns
    notices: dict[int, list[Finding]]


def _in_doubt(readings: Readings) -> np.ndarray:
    """The distinct cells that have no reading, two readings, or something to note."""
    settled = np.fmax.reduce(readings.values) == np.fmin.reduce(readings.values)
    noted = readings.tagged(*readings.tags.keys() - {"blank"})
    return noted | ~(settled | readings.tagged("blank"))


def _own_spellings(kind: ColumnType, cells: Distinct) -> Column:
    alone = (Distinct([text], _ONE_ROW, _ONE_ROW, None) for text in cells.at(range(len(cells))))
    return Column(kind, cells.codes, tuple("".join(read_levels(cell)[1]) for cell in alone))


def _to_settle(parsed: Parsed, columns: Columns) -> dict[int, list[ColumnType]]:
    """Each claim that has a cell in doubt, with its columns that bear on the answer."""
    doubted, telling = {}, {}
    for name, readings in parsed.readings.items():
        doubt, codes = _in_doubt(readings), readings.cells.codes
        doubted[name] = doubt[codes]
        telling[name] = (doubt | (readings.values != readings.values[0]).any(axis=0))[codes]
    for name, cells in parsed.coded.items():
        if error_cells(cells):
            doubted[name] = telling[name] = columns[name].missing
    return {
        row: [kind for kind in parsed.types if kind.name in telling and telling[kind.name][row]]
        for row in np.flatnonzero(np.any(list(doubted.values()), axis=0)).tolist()
    }


def _without_row(message: str) -> str:
    return message.replace('" in row 0', '"')


def _read_alone(claim: Claim, types: Sequence[ColumnType], index: int) -> TypedColumns:
    """A caller has no flags to pass, so hints name the forms that need none."""
    hints = {kind.name: _PLAIN_FORMS.get(kind.kind, "send null for a blank.") for kind in types}
    try:
        typed = read_columns(table_from_records([claim], list(hints)), types)
    except InputError as error:
        message = _without_row(error.message).replace(REQUEST, f"Claim {index}", 1)
        raise InputError(message, hints[error.column or ""], error.column, index) from error
    notices = (
        replace(own, message=_without_row(own.message), hint=hints[own.column or ""])
        for own in typed.notices
    )
    return TypedColumns(typed.columns, tuple(notices))


def _parsed(claims: Sequence[Claim], types: Sequence[ColumnType]) -> Parsed:
    try:
        table = table_from_records(claims, [kind.name for kind in types])
    except InputError as error:
        message = error.message
        for place in (f"{REQUEST}, row {error.row}:", f"{REQUEST}: row {error.row},"):
            message = message.replace(place, f"Claim {error.row}:", 1)
        raise InputError(message, error.hint, error.column, error.row) from error
    return parse_batch(table, types, DEFAULTS)


def read_separately(claims: Sequence[Claim], types: Sequence[ColumnType]) -> Separate:
    parsed = _parsed(claims, types)
    columns, spelt = {}, {}
    for kind in types:
        if (cells := parsed.coded.get(kind.name)) is not None:
            columns[kind.name] = Column(kind, *read_levels(cells))
            if len(cells) > 1:
                spelt[kind.name] = _own_spellings(kind, cells)
        else:
            readings = parsed.readings[kind.name]
            columns[kind.name] = Column(kind, np.fmax.reduce(readings.values)[readings.cells.codes])

    notices: dict[int, list[Finding]] = defaultdict(list)
    for row, kinds in _to_settle(parsed, columns).items():
        keys = list(claims[row])
        claim = {kind.name: claims[row][find_name(kind.name, keys) or ""] for kind in kinds}
        alone = _read_alone(claim, kinds, row)
        notices[row] += alone.notices
        for name in alone.columns.keys() & parsed.readings.keys():
            columns[name].values[row] = alone.columns[name].values[0]
    return Separate(columns, spelt, notices)
