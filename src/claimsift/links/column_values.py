"""Turn a typed column into link keys.

A link is a column, such as a phone number, whose values connect claims. A key is the normalised
form that all spellings of one value share. One cell may hold several values.

A `coded` column holds indexes into its `levels`, and any other holds numbers. A column of the kind
"code" is `exact`: its leading zeros matter. `phone_digits` is the usual length of a phone number
without its country code. A shape is a trait that nearly all real values have, such as an @, and
`district_plates` are number plates such as B-NX 4071.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from claimsift.links.values.inference import infer_format
from claimsift.links.values.keys import ValueFormat, cell_keys
from claimsift.links.values.texts import Values, lengths
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.columns.column import Column


@dataclass(frozen=True)
class LinkValues:
    """The values of a column. Row `rows[i]` has `keys[codes[i]]`, and a row may have several."""

    keys: pa.Array
    rows: np.ndarray
    codes: np.ndarray


def distinct_texts(column: Column) -> tuple[pa.Array, np.ndarray]:
    """Return a column's distinct values as text, and each row's index among them or -1."""
    if column.coded:
        return string_array(column.levels), column.values
    numbers, codes = np.unique(column.values, return_inverse=True)
    return string_array(f"{number:.17g}" for number in numbers), np.where(column.missing, -1, codes)


def _column_format(column: Column) -> ValueFormat:
    """Infer how one column's values are written."""
    texts, codes = distinct_texts(column)
    claims = np.bincount(codes[codes >= 0], minlength=len(texts))
    return infer_format(column.name, texts, claims, exact=column.kind == "code")


def infer_link_format(columns: Sequence[Column]) -> ValueFormat:
    """Infer the format that the columns of one link share."""
    formats = [_column_format(column) for column in columns]
    exact = any(value_format.exact for value_format in formats)
    if phones := [value_format for value_format in formats if value_format.phone_digits]:
        return replace(
            max(phones, key=lambda value_format: value_format.phone_digits or 0), exact=exact
        )
    shapes = {value_format.shape for value_format in formats}
    return ValueFormat(
        exact=exact,
        shape=shapes.pop() if len(shapes) == 1 else "any",
        district_plates=any(value_format.district_plates for value_format in formats),
    )


def phone_digits_of(column: Column) -> int | None:
    """Return the usual length of a column's phone numbers, or None if it does not hold phones."""
    return _column_format(column).phone_digits


def expand_ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expand the ranges from `starts` up to `ends` into all the positions that they hold.

    Return two arrays of one length: the index of each position's range, and the position. The
    ranges 5 to 7 and 2 to 3 give [0, 0, 1] and [5, 6, 2].
    """
    sizes = ends - starts
    range_index = np.repeat(np.arange(len(sizes)), sizes)
    return range_index, np.arange(len(range_index)) + (ends - sizes.cumsum())[range_index]


def normalised_values(column: Column, normalise: Callable[[pa.Array], Values]) -> LinkValues:
    """Return the keys in each row of a column, without blanks and placeholders.

    `normalise` takes the distinct cells, and returns the index of each key's cell, and the keys.
    """
    texts, cell_of_row = distinct_texts(column)
    positions, keys = normalise(texts)
    offsets = np.append(0, np.bincount(positions, minlength=len(texts)).cumsum())
    filled = np.flatnonzero(cell_of_row >= 0)
    range_index, codes = expand_ranges(
        offsets[cell_of_row[filled]], offsets[cell_of_row[filled] + 1]
    )
    is_real = lengths(keys)[codes] > 0
    return LinkValues(keys, filled[range_index[is_real]], codes[is_real])


def link_values(column: Column, phone_digits: int | None = None, exact: bool = False) -> LinkValues:
    """Return the keys in each row of a column that no model has stored a format for."""
    value_format = ValueFormat(phone_digits, exact)
    return normalised_values(column, partial(cell_keys, value_format=value_format))
