"""Write "native" values (typed numbers, dates and booleans) as text that reads back exactly."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.errors import InputError
from claimsift.reading.cells import limits
from claimsift.reading.cells.arrays import matches_pattern, overwrite, string_array

# Whole floats below this are written as integers, with no exponent.
_WHOLE_BELOW = 1e18
_SURROGATE = re.compile("[\ud800-\udfff]")


def cell_text(value: object) -> str:
    """Return a Python value as a cell's text. None and NaN are blank, and a duration is in days."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value) if value.is_integer() and math.fabs(value) < _WHOLE_BELOW else value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, np.ndarray):
        return cell_text(value.tolist())
    if isinstance(value, timedelta):
        return cell_text(value / timedelta(days=1))
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def is_plain_array(value: object) -> bool:
    """Tell whether a JSON value is an array of nulls, whole numbers and well-formed text."""
    return isinstance(value, list) and all(
        not _SURROGATE.search(item) if isinstance(item, str) else item is None or type(item) is int
        for item in value
    )


def written_cells(values: Sequence[object]) -> frozenset[str] | None:
    """Return the non-blank values that are text, or None if all values are text or None.

    `Table.native` keeps these for a column of typed values, because a decimal mark or a date format
    applies only to the cells that were written as text.
    """
    if all(value is None or isinstance(value, str) for value in values):
        return None
    return frozenset(value for value in values if isinstance(value, str) and value)


def is_native(arrow_type: pa.DataType) -> bool:
    """Return whether an Arrow type holds numbers, dates or booleans."""
    if pa.types.is_dictionary(arrow_type):
        return is_native(arrow_type.value_type)
    return pa.types.is_primitive(arrow_type) or pa.types.is_decimal(arrow_type)


def column_text(values: pa.Array, source: str, name: str) -> pa.Array:
    """Return an Arrow column of any type as strings, with "" for null.

    `source` and `name` are for error messages.
    """
    dtype = values.type
    if pa.types.is_dictionary(dtype):
        levels = column_text(values.dictionary, source, name)
        size = pc.sum(pc.binary_length(levels).take(values.indices)).as_py() or 0
        limits.check(source, size, limits.BATCH_BYTES, f'bytes in a stretch of column "{name}"')
        return levels.take(values.indices).fill_null("")
    if pa.types.is_duration(dtype):
        ticks_per_day = np.timedelta64(1, "D") / np.timedelta64(1, dtype.unit)
        tick_counts = values.cast(pa.int64()).cast(pa.float64(), safe=False)
        return _float_text(pc.divide(tick_counts, ticks_per_day))
    if pa.types.is_floating(dtype):
        return _float_text(values)
    if pa.types.is_nested(dtype) or isinstance(dtype, pa.BaseExtensionType):
        return string_array([cell_text(value) for value in values.to_pylist()])
    try:
        texts = values.cast(pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f'{source}: column "{name}" holds {dtype} values that are not text, numbers or dates.',
            "leave that column out.",
            name,
        ) from error
    if pa.types.is_timestamp(dtype) or pa.types.is_time(dtype):
        # Drop a zero fraction of a second, and then a time of midnight.
        texts = pc.replace_substring_regex(texts, r"\.0+($|[Z+-])", r"\1")
        texts = pc.replace_substring_regex(texts, " 00:00:00$", "")
    return texts


def _float_text(values: pa.Array) -> pa.Array:
    """Return floats as text, with NaN blank and whole numbers written in full."""
    texts = values.cast(pa.string()).fill_null("")
    # Arrow writes a policy number of 12345678901 as 1.2345678901e+10.
    needs_rewriting = matches_pattern(texts, "e|nan")
    if not needs_rewriting.any():
        return texts
    numbers = np.asarray(texts.filter(needs_rewriting).cast(pa.float64()))
    return overwrite(texts, needs_rewriting, [cell_text(number) for number in numbers.tolist()])
