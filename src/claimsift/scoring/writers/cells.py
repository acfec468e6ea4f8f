"""How each column of a worklist is stored and shown in a workbook."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from claimsift.scoring.result_columns import RESULT_COLUMNS, input_count

_EXCEL_DIGITS = 15
_EXCEL_DAY_OF_1970 = 25_569
# Excel counts a 29 February 1900, so earlier dates do not read back the same.
_FIRST_SAFE_DATE = date(1900, 3, 1)
_WIDEST, _WIDEST_REASON = 40, 60
_RESULT_FORMATS = {column.name: column.number_format for column in RESULT_COLUMNS}


@dataclass(frozen=True)
class SheetColumn:
    """A column's values as they are stored, where null is a blank cell, and how they look."""

    name: str
    values: pa.ChunkedArray
    stored_as: Literal["string", "number", "boolean"]
    number_format: str
    width: int
    wrapped: bool = False


def sheet_columns(claims: pa.Table) -> list[SheetColumn]:
    first_result = input_count(claims.column_names)
    return [
        (_input_column if at < first_result else _result_column)(name, claims.column(at))
        for at, name in enumerate(claims.column_names)
    ]


def longest(cells: pa.ChunkedArray) -> int:
    return pc.max(pc.utf8_length(cells)).as_py() or 0


def _input_column(name: str, cells: pa.ChunkedArray) -> SheetColumn:
    cells = _blanks_as_null(cells)
    width = _width(name, longest(cells), _WIDEST)
    distinct = cells.unique().drop_null()
    if number_format := _number_format(distinct):
        return SheetColumn(name, cells.cast(pa.float64()), "number", number_format, width)
    if _are_dates(distinct):
        days = pc.add(cells.cast(pa.date32()).cast(pa.int32()), _EXCEL_DAY_OF_1970)
        return SheetColumn(name, days, "number", "yyyy-mm-dd", width)
    return SheetColumn(name, cells, "string", "@", width)


def _result_column(name: str, values: pa.ChunkedArray) -> SheetColumn:
    if pa.types.is_boolean(values.type):
        return SheetColumn(name, values, "boolean", "General", _width(name, 6, _WIDEST))
    if number_format := _RESULT_FORMATS.get(name):
        numbers = values.cast(pa.float64())
        numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
        return SheetColumn(name, numbers, "number", number_format, _width(name, 8, _WIDEST))
    reasons = _blanks_as_null(values.cast(pa.large_string()))
    width = _width(name, longest(reasons), _WIDEST_REASON)
    return SheetColumn(name, reasons, "string", "General", width, wrapped=True)


def _number_format(cells: pa.Array) -> str | None:
    """The format for cells that lose nothing as numbers, or None where they must stay text."""
    if not _all_match(cells, r"^-?(0|[1-9]\d*)(\.\d+)?$"):
        return None
    if longest(pc.replace_substring_regex(cells, r"\D", "")) > _EXCEL_DIGITS:
        return None
    fractions = pc.replace_substring_regex(cells, r"^[^.]*\.?", "")
    places = set(pc.utf8_length(fractions).unique().to_pylist()) - {0}
    # Beside "1.5", the last zero of "1.10" is not padding, and may mean something.
    if len(places) > 1 and not _all_match(fractions, r"^(0?|\d*[1-9])$"):
        return None
    if len(cells.cast(pa.float64()).unique()) < len(cells):
        return None
    return "0." + "0" * max(places) if places else "0"


def _are_dates(cells: pa.Array) -> bool:
    if not _all_match(cells, r"^(19|[2-9]\d)\d\d-\d\d-\d\d$"):
        return False
    try:
        return pc.min(cells.cast(pa.date32())).as_py() >= _FIRST_SAFE_DATE
    except pa.ArrowInvalid:
        return False


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _blanks_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _width(name: str, longest_cell: int, widest: int) -> int:
    """A column's width, with room for its bold header and a filter button."""
    return min(max(len(name) + 4, longest_cell + 2), widest)
