"""How each column of a worklist is stored and shown in a workbook."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.scoring.result_columns import RESULT_COLUMNS, input_count
from claimsift.scoring.writers.values import RealValues, real_values

_WIDEST, _WIDEST_REASON = 40, 60
_RESULT_FORMATS = {column.name: column.number_format for column in RESULT_COLUMNS}


@dataclass(frozen=True)
class SheetColumn:
    """A column's values as they are stored, where null is a blank cell, and how they look.

    `words` has the cells of a number or date column that stay text, such as "unknown".
    """

    name: str
    values: pa.ChunkedArray
    number_format: str
    width: int
    wrapped: bool = False
    words: pa.ChunkedArray | None = None

    def cells(self, rows: slice) -> list[str | float | bool | None]:
        values = self.values[rows].to_pylist()
        if self.words is None:
            return values
        words = self.words[rows].to_pylist()
        return [word or value for word, value in zip(words, values, strict=True)]


def sheet_columns(claims: pa.Table) -> list[SheetColumn]:
    names = claims.column_names
    inputs, results = names[: input_count(names)], names[input_count(names) :]
    real = real_values(claims, inputs)
    return [
        *(_input_column(name, claims[name], real.get(name)) for name in inputs),
        *(_result_column(name, claims[name]) for name in results),
    ]


def longest(cells: pa.ChunkedArray) -> int:
    return pc.max(pc.utf8_length(cells)).as_py() or 0


def _input_column(name: str, cells: pa.ChunkedArray, real: RealValues | None) -> SheetColumn:
    cells = _blanks_as_null(cells)
    if real is None:
        return SheetColumn(name, cells, "@", _width(name, longest(cells), _WIDEST))
    # A spreadsheet shows ##### for a number that does not fit, and a format may add to its length.
    width = _width(name, max(longest(cells) + 1, len(real.number_format)), _WIDEST)
    unread = np.isnan(real.values)
    values = pa.chunked_array([pa.array(real.values, mask=unread)])
    words = pc.if_else(unread, cells, None)
    return SheetColumn(name, values, real.number_format, width, words=words)


def _result_column(name: str, values: pa.ChunkedArray) -> SheetColumn:
    if pa.types.is_boolean(values.type):
        return SheetColumn(name, values, "General", _width(name, 6, _WIDEST))
    if number_format := _RESULT_FORMATS.get(name):
        numbers = values.cast(pa.float64())
        numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
        return SheetColumn(name, numbers, number_format, _width(name, 8, _WIDEST))
    reasons = _blanks_as_null(values.cast(pa.large_string()))
    width = _width(name, longest(reasons), _WIDEST_REASON)
    return SheetColumn(name, reasons, "General", width, wrapped=True)


def _blanks_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _width(name: str, longest_cell: int, widest: int) -> int:
    """A column's width, with room for its bold header and a filter button."""
    return min(max(len(name) + 4, longest_cell + 2), widest)
