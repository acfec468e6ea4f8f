"""Small operations on Arrow arrays of text."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

take = pc.take


def string_array(texts: Iterable[str]) -> pa.Array:
    """An array of text. A lone surrogate, which JSON allows and Arrow refuses, becomes "?"."""
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def matches_pattern(texts: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(in_few_chunks(texts), pattern))


def in_few_chunks(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Arrow sets a kernel up anew for each chunk, which costs more than a copy does."""
    if isinstance(texts, pa.ChunkedArray) and texts.num_chunks > 1:
        return pa.table([texts], ["texts"]).combine_chunks().column(0)
    return texts


def overwrite(texts: pa.Array, where: np.ndarray, others: Iterable[str]) -> pa.Array:
    return pc.replace_with_mask(texts, where, string_array(others).cast(texts.type))
