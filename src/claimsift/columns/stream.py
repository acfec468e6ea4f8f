"""A model's columns from a file of any length, a batch at a time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from claimsift.columns.column import ColumnType, TypedColumns
from claimsift.columns.conventions import check_options
from claimsift.columns.kinds import convert_batch, parse_batch, settle_file, survey_batch
from claimsift.io.reader import DEFAULTS, Scan, Source, join_tables, read_table
from claimsift.io.table import ReadOptions, Table

_BATCH_BYTES = 64_000_000
_KEPT_BYTES = 64_000_000


def stream_columns(
    source: Source,
    types: Sequence[ColumnType],
    options: ReadOptions = DEFAULTS,
    rows: int = 100_000,
) -> Iterator[tuple[Table, TypedColumns]]:
    """What `read_table` and `read_columns` give, in batches of at most `rows` claims.

    A long file is read twice: first to settle each column's convention and to find any fault, so
    that an error comes before the first batch. That batch carries the notices of the whole file.
    """
    check_options(options)
    names = [kind.name for kind in types]
    scan = None
    if isinstance(source, str | os.PathLike):
        scan = Scan(source, options, names, streamed=True)
    kept: list[Table] = []
    survey, size = None, 0
    for batch in _batches(scan or [read_table(source)], rows):
        seen = survey_batch(parse_batch(batch, types, options))
        survey = seen if survey is None else survey + seen
        size += batch.cells.nbytes
        if scan is None or size <= _KEPT_BYTES or scan.in_memory:
            kept.append(batch)
        else:
            kept.clear()
    settled, notices = settle_file(batch.source, survey or seen, types, options)
    again = kept or _batches(Scan(source, options, names, streamed=True), rows)
    for index, batch in enumerate(again):
        table = scan.finish(batch) if scan else batch
        columns = convert_batch(parse_batch(table, types, options), settled)
        yield (
            (replace(table, notices=()), TypedColumns(columns))
            if index
            else (table, TypedColumns(columns, notices))
        )


def _batches(parts: Iterable[Table], rows: int) -> Iterator[Table]:
    """Even batches, but smaller where long notes would fill the memory."""
    waiting: list[Table] = []
    count = size = given = 0
    for part in parts:
        waiting.append(part)
        count, size = count + len(part), size + part.cells.nbytes
        if count < rows and size < _BATCH_BYTES:
            continue
        joined = join_tables(waiting)
        end = count - count % rows or count
        for start in range(0, end, rows):
            given += 1
            yield _slice(joined, start, min(start + rows, end))
        waiting = [_slice(joined, end, count)] if end < count else []
        count, size = count - end, sum(part.cells.nbytes for part in waiting)
    if count or not given:
        yield join_tables(waiting)


def _slice(table: Table, start: int, end: int) -> Table:
    return replace(table, cells=table.cells.slice(start, end - start), rows=table.rows[start:end])
