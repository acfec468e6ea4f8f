"""Between Arrow and numpy, by their buffers.

pyarrow's own `array`, `scalar` and `to_numpy` import pandas, which scoring does without.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.array([0, *accumulate(map(len, encoded))], np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def to_arrow(values: np.ndarray) -> pa.Array:
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Numbers or booleans without nulls, as a read-only array."""
    if isinstance(values, pa.ChunkedArray):
        values = pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])
    if values.type == pa.bool_():
        return to_numpy(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def matching(texts: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def take(values: pa.Array | pa.ChunkedArray | pa.Table, positions: np.ndarray) -> pa.Array:
    return values.take(to_arrow(positions))


def overwrite(texts: pa.Array, where: np.ndarray, others: Sequence[str]) -> pa.Array:
    return pc.replace_with_mask(texts, to_arrow(where), strings(others).cast(texts.type))
