"""A claim's cells as the store keeps them: JSON that reads the same whatever file it came from.

A file's last row may show that 01/02 is in February. So numbers, dates and times are written in
their one plain form while their file is still at hand. All other cells stay as they were typed.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import matches_pattern, overwrite, string_array
from claimsift.reading.cells.distinct import dictionary_encode
from claimsift.reading.cells.native import cell_text
from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns.column import Column, Columns

_JSON_LITERAL = r"^(-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?|true|false)$"
_NEEDS_ESCAPES = r'["\\\x00-\x1f]'
_SECONDS_IN_A_DAY = 86_400
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Cells:
    """A column's texts. Those that `literal` marks are JSON's numbers, true or false."""

    texts: pa.Array
    literal: np.ndarray

    def take(self, rows: np.ndarray) -> "Cells":
        return Cells(self.texts.take(rows), self.literal[rows])


def _written(values: np.ndarray, write: Callable[[np.ndarray], list[str]]) -> pa.Array:
    distinct, copies = np.unique(np.nan_to_num(values), return_inverse=True)
    return pc.if_else(np.isnan(values), "", string_array(write(distinct)).take(copies))


def _moments(days: np.ndarray) -> list[str]:
    moments = (days * _SECONDS_IN_A_DAY).round().astype("datetime64[s]")
    return np.datetime_as_string(moments).tolist()


def _plain(texts: pa.Array, column: Column, options: ReadOptions) -> pa.Array:
    if column.kind == "number":
        plain = _written(column.values, lambda values: list(map(cell_text, values.tolist())))
        # A policy's number may have more digits than a float, or zeros in front.
        is_plain = matches_pattern(texts, r"^[0-9]+$")
    elif column.kind == "date":
        plain = _written(column.values, lambda days: [m.replace("T", " ") for m in _moments(days)])
        plain = pc.replace_substring(plain, " 00:00:00", "")
        is_plain = matches_pattern(texts, r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ].*([.Z+]|-[0-9:]+$)")
        is_plain &= options.date_format is None
    else:
        return _written(column.values / 24, lambda days: [m[-8:] for m in _moments(days)])
    return pc.if_else(is_plain & ~column.missing, texts, plain)


def stored_cells(table: Table, typed: Columns, options: ReadOptions) -> dict[str, Cells]:
    """Each of the table's columns as it is kept. `typed` has those whose kind is known."""
    found, blanks = {}, string_array(word.strip().lower() for word in options.missing_words)
    for name in table.names:
        texts, column = table.cells[name].combine_chunks().cast(pa.string()), typed.get(name)
        literal = np.zeros(len(table), bool)
        if column is not None and not column.coded:
            texts = _plain(texts, column, options)
            literal |= column.kind == "number"
        elif name in table.native:
            literal = ~np.asarray(pc.is_in(texts, string_array(table.native[name])))
        if len(blanks) and (column is None or column.coded):
            is_blank = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), blanks)
            texts = pc.if_else(is_blank, "", texts)
        if literal.any():
            literal &= matches_pattern(texts, _JSON_LITERAL)
        found[name] = Cells(texts, literal)
    return found


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _json_values(cells: Cells) -> pa.Array:
    values = _joined('"', cells.texts, '"')
    if (odd := matches_pattern(cells.texts, _NEEDS_ESCAPES)).any():
        texts, codes = dictionary_encode(cells.texts.filter(odd))
        values = overwrite(values, odd, np.array([*map(_quoted, texts.to_pylist())], object)[codes])
    values = pc.if_else(cells.literal, cells.texts, values)
    return pc.if_else(pc.equal(cells.texts, ""), "null", values)


def _json_objects(columns: dict[str, Cells], rows: np.ndarray) -> list[str]:
    parts: list[pa.Array | str] = []
    for name, cells in columns.items():
        parts += [f"{',' if parts else '{'}{_quoted(name)}:", _json_values(cells.take(rows))]
    return _joined(*parts, "}").to_pylist()


def fields_as_json(columns: dict[str, Cells], rows: Sequence[int]) -> list[str]:
    """Return each of the rows as a JSON object."""
    chosen = np.array(rows, np.intp)
    parts = (chosen[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
    return [text for part in parts for text in _json_objects(columns, part)]
