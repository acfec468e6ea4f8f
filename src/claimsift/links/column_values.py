"""The link values of a typed column, as keys of the shared normaliser."""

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
    """A column's values as text, and each row's place among them; −1 for a blank."""
    if column.coded:
        return string_array(column.levels), column.values
    numbers, codes = np.unique(column.values, return_inverse=True)
    return string_array(f"{number:.17g}" for number in numbers), np.where(column.missing, -1, codes)


def _column_format(column: Column) -> ValueFormat:
    texts, codes = distinct_texts(column)
    claims = np.bincount(codes[codes >= 0], minlength=len(texts))
    return infer_format(column.name, texts, claims, exact=column.kind == "code")


def infer_link_format(columns: Sequence[Column]) -> ValueFormat:
    """Infer the format that the columns of one link share."""
    formats = [_column_format(column) for column in columns]
    exact = any(found.exact for found in formats)
    if phones := [found for found in formats if found.phone_digits]:
        return replace(max(phones, key=lambda found: found.phone_digits or 0), exact=exact)
    shapes = {found.shape for found in formats}
    return ValueFormat(
        exact=exact,
        shape=shapes.pop() if len(shapes) == 1 else "any",
        district_plates=any(found.district_plates for found in formats),
    )


def phone_digits_of(column: Column) -> int | None:
    """Return the usual length of a column's phone numbers, or None if it does not hold phones."""
    return _column_format(column).phone_digits


def spread(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in each of these ranges, after the index of its range."""
    sizes = ends - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (ends - sizes.cumsum())[owner]


def normalised_values(column: Column, normalise: Callable[[pa.Array], Values]) -> LinkValues:
    """Return the keys in each row of a column. `normalise` gives those of its distinct cells."""
    texts, level = distinct_texts(column)
    positions, keys = normalise(texts)
    offsets = np.append(0, np.bincount(positions, minlength=len(texts)).cumsum())
    filled = np.flatnonzero(level >= 0)
    owner, codes = spread(offsets[level[filled]], offsets[level[filled] + 1])
    is_real = lengths(keys)[codes] > 0
    return LinkValues(keys, filled[owner[is_real]], codes[is_real])


def link_values(column: Column, phone_digits: int | None = None, exact: bool = False) -> LinkValues:
    """Return the keys in each row of a column that is not yet a link."""
    value_format = ValueFormat(phone_digits, exact)
    return normalised_values(column, partial(cell_keys, value_format=value_format))
