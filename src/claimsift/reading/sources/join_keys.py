"""Normalise the keys of a join, so that different spellings of one key match.

`category_key` ignores case, spacing and spare zeros, so that "07030" matches "7030". For an exact
column, `level_key` ignores only stray spacing.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import matches_pattern, overwrite
from claimsift.reading.cells.distinct import ERROR_VALUES, dictionary_encode
from claimsift.reading.cells.names import caseless, category_key, level_key

# Cells that `category_key` only puts in lower case, as most ids are.
_PLAIN = r"^[1-9A-Za-z][0-9A-Za-z_/-]*$"
# A number with a fraction that is not zero, and whose mark cannot be a thousands separator.
_DECIMAL = re.compile(r"(-?)0*([0-9]+)[.,](?![0-9]{3}$)([0-9]*[1-9][0-9]*)")
# `tidy_spelling` leaves this in no cell, so the parts of a key cannot run into each other.
_PART_SEPARATOR = "\n"


def row_keys(
    columns: Sequence[pa.ChunkedArray], exact: Sequence[bool], missing: Sequence[str]
) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct keys, and each row's index among them.

    `columns` are the parts of the key, and `exact` says for each whether case and leading zeros
    count. A key is null if any part is blank, a spreadsheet's error or one of the `missing` words.
    """
    blanks = {"", *ERROR_VALUES, *map(category_key, missing)}
    parts = [_normalize_column(*part, blanks) for part in zip(columns, exact, strict=True)]
    keys = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, _PART_SEPARATOR)
    encoded = pc.dictionary_encode(keys, null_encoding="encode")
    return encoded.dictionary, np.asarray(encoded.indices)


def _normalize_column(column: pa.ChunkedArray, exact: bool, blanks: set[str]) -> pa.Array:
    """Return each row's normalised value in one column of a key, or null if it is in `blanks`."""
    texts, codes = dictionary_encode(column)
    keys = pc.ascii_lower(texts)
    is_irregular = ~matches_pattern(texts, _PLAIN)
    irregular = texts.filter(is_irregular).to_pylist()
    keys = overwrite(keys, is_irregular, map(category_key, irregular))
    blank = pc.is_in(keys, pa.array(blanks, keys.type))
    if exact:
        keys = overwrite(texts, is_irregular, (level_key(text, exact) for text in irregular))
    else:
        keys = overwrite(keys, is_irregular, map(_loose_key, irregular))
    return pc.if_else(blank, None, keys).take(codes)


def _loose_key(text: str) -> str:
    """Return `category_key`, except that a fraction keeps its final zeros: 1.10 is not 1.1."""
    if decimal := _DECIMAL.fullmatch(caseless(text)):
        return "{}{}.{}".format(*decimal.groups())
    return category_key(text)
