"""Restore a frame's index, names and pandas-only types from an Arrow schema's metadata."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.names import tidy_spelling
from claimsift.reading.cells.table import Native


@dataclass(frozen=True)
class SavedFrame:
    """How to rebuild the columns of the pandas frame that an Arrow table was made from.

    Attributes:
        schema: The frame's columns, with any named index first.
        labels: The values of a named RangeIndex, which pandas does not store as a column, or None.
        stored: The positions of the stored columns to keep, in order.
        restore: By position, a function that turns a period or interval column into the text that
            the frame showed.
        native: The names of those columns, each with an empty set. This marks them as typed values,
            to which the user's date format does not apply.
    """

    schema: pa.Schema
    labels: range | None
    stored: list[int]
    restore: dict[int, Callable[[pa.Array], pa.Array]]
    native: Native

    def batches(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Yield the stored batches with the frame's own columns."""
        row = 0
        for batch in batches:
            columns = [
                self.restore[position](batch[position])
                if position in self.restore
                else batch[position]
                for position in self.stored
            ]
            if self.labels is not None:
                columns.insert(0, pa.array(self.labels[row : row + len(batch)], pa.int64()))
            row += len(batch)
            yield pa.RecordBatch.from_arrays(columns, self.schema.names)


def saved_frame(schema: pa.Schema, rows: int | None) -> SavedFrame:
    """Describe the frame behind a table of `rows` rows.

    Without pandas' metadata, that is the table itself.
    """
    metadata = schema.pandas_metadata or {}
    index = metadata.get("index_columns", [])
    dtypes = {entry.get("field_name"): entry["numpy_type"] for entry in metadata.get("columns", [])}
    has_column_levels = len(metadata.get("column_indexes", [])) > 1
    # The row labels of a filtered frame, which have no name, are stored under this one.
    unnamed = "__index_level_"
    stored = [column for column, name in enumerate(schema.names) if not name.startswith(unnamed)]
    stored.sort(key=lambda position: schema.field(position).name not in index)
    fields, restore = [], {}
    for position in stored:
        field = schema.field(position)
        if dtypes.get(field.name, "").startswith(("period[", "interval[")):
            restore[position] = _text_converter(dtypes[field.name])
            field = field.with_type(pa.string())
        if has_column_levels and field.name.startswith("("):
            field = field.with_name(" ".join(map(str, ast.literal_eval(field.name))))
        fields.append(field)
    native = {
        tidy_spelling(field.name): frozenset[str]()
        for position, field in zip(stored, fields, strict=True)
        if position in restore
    }
    labels = None
    if index and isinstance(entry := index[0], dict) and entry["name"] not in (None, *schema.names):
        index_range = range(entry["start"], entry["stop"], entry["step"])
        # The metadata outlives a filter by another program, and then describes other rows.
        if len(index_range) == rows:
            labels = index_range
            fields.insert(0, pa.field(str(entry["name"]), pa.int64()))
    return SavedFrame(pa.schema(fields), labels, stored, restore, native)


def _text_converter(name: str) -> Callable[[pa.Array], pa.Array]:
    """Return a function that writes an Arrow column of the named pandas dtype as text."""
    import pandas as pd

    dtype: Any = pd.api.types.pandas_dtype(name)

    def as_text(column: pa.Array) -> pa.Array:
        values = zip(dtype.__from_arrow__(column), column.is_valid().to_pylist(), strict=True)
        return string_array(str(value) if valid else "" for value, valid in values)

    return as_text
