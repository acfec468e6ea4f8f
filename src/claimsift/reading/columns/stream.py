"""A model's columns from a file of any length, a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from claimsift.findings import Finding
from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns.column import ColumnType, TypedColumns
from claimsift.reading.columns.conventions import ResolvedFormat, check_options
from claimsift.reading.columns.kinds import (
    ParsedBatch,
    convert_batch,
    parse_batch,
    settle_file,
    survey_batch,
)
from claimsift.reading.columns.spool import Spool
from claimsift.reading.databases.addresses import DatabaseTable
from claimsift.reading.sources.kinds import Joined, Stack, resolve_source
from claimsift.reading.sources.reader import (
    DEFAULT_READ_OPTIONS,
    Source,
    concatenate_tables,
    open_scan,
    read_table,
)
from claimsift.reading.sources.scan import TablePass

BATCH_ROWS = 100_000
_BATCH_BYTES = 64_000_000
_KEPT_BYTES = 64_000_000


@dataclass(frozen=True)
class ColumnStream:
    """The batches of one reading of a source. They can be gone through any number of times.

    The first batch carries the notices of the whole source.
    """

    batches: Sequence[tuple[Table, ParsedBatch] | Callable[[], Table]]
    parse: Callable[[Table], ParsedBatch]
    scan: TablePass | None
    settled: Mapping[str, ResolvedFormat]
    notices: tuple[Finding, ...]
    admit: Callable[[Table], Table]

    def __iter__(self) -> Iterator[tuple[Table, TypedColumns]]:
        for index, batch in enumerate(self.batches):
            table, parsed = (spooled := batch(), self.parse(spooled)) if callable(batch) else batch
            table = self.admit(self.scan.finish(table) if self.scan else table)
            columns = convert_batch(parsed, self.settled)
            if index:
                yield replace(table, notices=()), TypedColumns(columns)
            else:
                yield table, TypedColumns(columns, self.notices)


def stream_columns(
    source: Source,
    types: Sequence[ColumnType],
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    rows: int = BATCH_ROWS,
    spool_folder: Path | None = None,
    extra_types: Sequence[ColumnType] = (),
    admit: Callable[[Table], Table] = lambda table: table,
) -> ColumnStream:
    """What `read_table` and `read_columns` give, in batches of at most `rows` claims.

    The source is read here, once and to its end, because its last row may settle a column's
    convention or hold a fault. Past `_KEPT_BYTES`, batches wait in `spool_folder` if one is given.
    `extra_types` have no say in the conventions of `types`. Each batch first goes through `admit`.
    """
    check_options(options)
    scan, source = None, resolve_source(source)
    if isinstance(source, str | os.PathLike | DatabaseTable | Stack | Joined):
        scan = open_scan(
            source, options, [kind.name for kind in (*types, *extra_types)], streamed=True
        )
    spool = Spool(spool_folder) if spool_folder and scan and not scan.in_memory else None

    def parse(batch: Table) -> ParsedBatch:
        return parse_batch(admit(batch), [*types, *extra_types], options)

    batches: list[tuple[Table, ParsedBatch] | Callable[[], Table]] = []
    survey, size = None, 0
    for batch in _batches(scan or [read_table(source)], rows):
        parsed = parse(batch)
        seen = survey_batch(parsed)
        survey = seen if survey is None else survey + seen
        size += batch.cells.nbytes
        batches.append(spool.put(batch) if spool and size > _KEPT_BYTES else (batch, parsed))
    settled, notices = settle_file(batch.source, survey or seen, types, options)
    extra, more = settle_file(batch.source, survey or seen, extra_types, options)
    return ColumnStream(
        batches, parse, scan, settled | extra, tuple(dict.fromkeys(notices + more)), admit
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
        joined = concatenate_tables(waiting)
        end = count - count % rows or count
        for start in range(0, end, rows):
            given += 1
            yield _slice(joined, start, min(start + rows, end))
        waiting = [_slice(joined, end, count)] if end < count else []
        count, size = count - end, sum(part.cells.nbytes for part in waiting)
    if count or not given:
        yield concatenate_tables(waiting)


def _slice(table: Table, start: int, end: int) -> Table:
    return replace(table, cells=table.cells.slice(start, end - start), rows=table.rows[start:end])
