"""Convert Python values, from a database or JSON, into a block of text cells."""

import json
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa

from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.layout import Block
from claimsift.reading.cells.native import cell_text, column_text

# The Python types that count as typed numbers or dates, as opposed to text.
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
    """Return the columns as a block of text, with `rows` as its row numbers.

    A column may mix numbers and text, as SQLite and JSON allow. The block's `native` maps each
    column that has typed numbers or dates to those of its cells that were text.
    """
    texts, native = [], {}
    for name, values in zip(names, columns, strict=True):
        types = set(map(type, values)) - {type(None)}
        typed = _to_arrow(values, types)
        if typed is None:
            texts.append(string_array(map(_value_text, values)))
        else:
            texts.append(column_text(typed, source, name))
        if any(issubclass(value_type, _NATIVE) for value_type in types):
            written = (value for value in values if isinstance(value, str)) if str in types else ()
            native[name] = frozenset(filter(None, written))
    return Block(pa.Table.from_arrays(texts, list(names)), rows, native=native)


def _to_arrow(values: Sequence[object], value_types: set[type]) -> pa.Array | None:
    """Convert a column to Arrow, which is much quicker.

    Return None if that could change a value.
    """
    value_type = _ARROW_TYPES.get(next(iter(value_types), str)) if len(value_types) <= 1 else None
    try:
        return None if value_type is None else pa.array(values, value_type)
    except (OverflowError, UnicodeError, pa.ArrowInvalid):
        return None


def _value_text(value: object) -> str:
    """Return a value as text, with bytes in hexadecimal and containers as JSON."""
    if isinstance(value, bytes | memoryview):
        return f"\\x{value.hex()}"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return cell_text(value)
