"""Rows of Python values, from a database or JSON, as a block of text cells."""

import json
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa

from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.layout import Block
from claimsift.reading.cells.native import cell_text, column_text

_NATIVE = (int, float, Decimal, date, time, timedelta)
_ARROW_TYPES: dict[type, pa.DataType] = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    date: pa.date32(),
}


def value_block(
    source: str, names: Sequence[str], columns: Sequence[Sequence[object]], rows: np.ndarray
) -> Block:
    """A column may mix numbers and text, as SQLite and JSON allow."""
    texts, native = [], {}
    for name, values in zip(names, columns, strict=True):
        kinds = set(map(type, values)) - {type(None)}
        typed = _typed(values, kinds)
        if typed is None:
            texts.append(string_array(map(_text, values)))
        else:
            texts.append(column_text(typed, source, name))
        if any(issubclass(kind, _NATIVE) for kind in kinds):
            written = (value for value in values if isinstance(value, str)) if str in kinds else ()
            native[name] = frozenset(filter(None, written))
    return Block(pa.Table.from_arrays(texts, list(names)), rows, native=native)


def _typed(values: Sequence[object], kinds: set[type]) -> pa.Array | None:
    """The column in Arrow, which is much quicker, where that changes no value."""
    kind = _ARROW_TYPES.get(next(iter(kinds), str)) if len(kinds) <= 1 else None
    try:
        return None if kind is None else pa.array(values, kind)
    except (OverflowError, UnicodeError, pa.ArrowInvalid):
        return None


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return f"\\x{value.hex()}"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return cell_text(value)
