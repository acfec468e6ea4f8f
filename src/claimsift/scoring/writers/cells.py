"""How each column of a worklist is stored and shown in a workbook.

A worklist has the insurer's own columns, then results such as scores and reasons, and last the
provenance: the model and rules that made it. A group is a set of claims that share values such as a
phone number. `_width` counts characters, and the format "@" means text.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.scoring.pipeline.result_columns import (
    HIGH,
    LOW,
    PREDICTED,
    PROBABILITY_OF,
    RESULT_COLUMNS,
    input_count,
)
from claimsift.scoring.provenance import PROVENANCE_COLUMNS
from claimsift.scoring.writers.values import RealValues, real_values

# The greatest widths of columns, in characters.
_WIDEST, _WIDEST_REASON, _WIDEST_PROVENANCE = 40, 60, 18
_GROUP_FORMATS = {"expected_frauds": "0.0"}
_RESULT_FORMATS = {column.name: column.number_format for column in RESULT_COLUMNS}


@dataclass(frozen=True)
class SheetColumn:
    """A column's values as they are stored, where null is a blank cell, and how they look.

    `words` has the cells of a number or date column that stay text, such as "unknown".
    A `clipped` cell does not spill over into the next.
    """

    name: str
    values: pa.ChunkedArray
    number_format: str
    width: int
    wrapped: bool = False
    words: pa.ChunkedArray | None = None
    clipped: bool = False
    centred: bool = False


def sheet_columns(claims: pa.Table, outcome: str | None, has_results: bool) -> list[SheetColumn]:
    """Lay out each column of a worklist. `outcome` names the one to fill in, which stays text."""
    names = claims.column_names
    inputs = names[: input_count(names)] if has_results else names
    real = real_values(claims, [name for name in inputs if name != outcome])
    return [
        _input_column(name, claims[name], real.get(name))
        if name in inputs or name == outcome
        else _result_column(name, claims[name])
        for name in names
    ]


def group_columns(groups: pa.Table) -> list[SheetColumn]:
    """Lay out the columns of the sheet of groups, which hold figures and lists of claims."""
    return [
        SheetColumn(
            name, values, _GROUP_FORMATS.get(name, "#,##0"), _width(name, 8, _WIDEST), centred=True
        )
        if pa.types.is_floating(values.type)
        else _result_column(name, values)
        for name, values in zip(groups.column_names, groups.columns, strict=True)
    ]


def formatted_column(name: str, values: pa.ChunkedArray, number_format: str) -> SheetColumn:
    """Lay out a column of text if the format is "@", and otherwise one of flags or numbers."""
    if number_format == "@":
        return _input_column(name, values.cast(pa.string()), real=None)
    if not pa.types.is_boolean(values.type):
        values = values.cast(pa.float64())
    return SheetColumn(name, values, number_format, _width(name, 12, _WIDEST))


def longest(cells: pa.ChunkedArray) -> int:
    """Return the number of characters in the longest cell."""
    return pc.max(pc.utf8_length(cells)).as_py() or 0


def _input_column(name: str, cells: pa.ChunkedArray, real: RealValues | None) -> SheetColumn:
    """Lay out one of the insurer's columns: as numbers or dates if `real` has them, or as text."""
    cells = _blanks_as_null(cells)
    if real is None:
        return SheetColumn(name, cells, "@", _width(name, longest(cells), _WIDEST))
    # A spreadsheet shows ##### for a number that does not fit, and a format may add to its length.
    width = _width(name, max(longest(cells) + 1, len(real.number_format)), _WIDEST)
    unread = np.isnan(real.values)
    values = pa.chunked_array([pa.array(real.values, mask=unread)])
    words = pc.if_else(unread, cells, None)
    return SheetColumn(name, values, real.number_format, width, words=words)


def _number_format(name: str, values: pa.ChunkedArray) -> str | None:
    """Return the spreadsheet format of a result column, or None if it holds no numbers."""
    if name in (PREDICTED, LOW, HIGH):
        return "#,##0.00" if pa.types.is_floating(values.type) else None
    return "0.0%" if name.startswith(PROBABILITY_OF) else _RESULT_FORMATS.get(name)


def _result_column(name: str, values: pa.ChunkedArray) -> SheetColumn:
    """Lay out a column that claimsift added: a flag, provenance, a number or wrapped text."""
    if pa.types.is_boolean(values.type):
        return SheetColumn(name, values, "General", _width(name, 6, _WIDEST))
    if name in PROVENANCE_COLUMNS:
        width = _width(name, longest(values), _WIDEST_PROVENANCE)
        return SheetColumn(name, values, "@", width, clipped=longest(values) > width)
    if number_format := _number_format(name, values):
        numbers = values.cast(pa.float64())
        numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
        width = _width(name, 12 if name == PREDICTED else 8, _WIDEST)
        return SheetColumn(name, numbers, number_format, width)
    reasons = _blanks_as_null(values.cast(pa.large_string()))
    width = _width(name, longest(reasons), _WIDEST_REASON)
    return SheetColumn(name, reasons, "General", width, wrapped=True)


def _blanks_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _width(name: str, longest_cell: int, widest: int) -> int:
    """Return a column's width, with room for its bold header and a filter button."""
    return min(max(len(name) + 4, longest_cell + 2), widest)


def write_text(sheet: Any, row: int, column: int, text: str, cell_format: Any) -> None:
    """Write a cell of an XlsxWriter sheet as literal text, whatever it looks like."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such text for XML that it made, and escapes it only when given in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
    else:
        sheet.write_string(row, column, text, cell_format)
