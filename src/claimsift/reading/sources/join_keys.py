"""The keys of a join: when two rows' cells are the same."""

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
_DECIMAL = re.compile(r"(-?)0*([0-9]+)[.,](?![0-9]{3}$)([0-9]*[1-9][0-9]*)")
# `tidy` leaves this sign in no cell, so the parts of a key cannot run into each other.
_BETWEEN = "\n"


def row_keys(
    columns: Sequence[pa.ChunkedArray], exact: Sequence[bool], missing: Sequence[str]
) -> tuple[pa.Array, np.ndarray]:
    """The distinct keys, and each row's index among them. A key with a blank part is null."""
    blanks = {"", *ERROR_VALUES, *map(category_key, missing)}
    parts = [_keys(*part, blanks) for part in zip(columns, exact, strict=True)]
    keys = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, _BETWEEN)
    encoded = pc.dictionary_encode(keys, null_encoding="encode")
    return encoded.dictionary, np.asarray(encoded.indices)


def _keys(column: pa.ChunkedArray, exact: bool, blanks: set[str]) -> pa.Array:
    texts, codes = dictionary_encode(column)
    keys = pc.ascii_lower(texts)
    odd = ~matches_pattern(texts, _PLAIN)
    others = texts.filter(odd).to_pylist()
    keys = overwrite(keys, odd, map(category_key, others))
    blank = pc.is_in(keys, pa.array(blanks, keys.type))
    if exact:
        keys = overwrite(texts, odd, (level_key(text, exact) for text in others))
    else:
        keys = overwrite(keys, odd, map(_loose_key, others))
    return pc.if_else(blank, None, keys).take(codes)


def _loose_key(text: str) -> str:
    """Like `category_key`, but a fraction keeps its final zeros: section 1.10 is not 1.1."""
    if decimal := _DECIMAL.fullmatch(caseless(text)):
        return "{}{}.{}".format(*decimal.groups())
    return category_key(text)
