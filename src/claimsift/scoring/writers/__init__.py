"""Write a worklist as CSV, Parquet or a workbook.

A worklist is a file of claims with a fraud model's scores, and its choice of the claims to refer
for investigation.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from claimsift.errors import InputError
from claimsift.files import replacing
from claimsift.scoring.model_file.fraud_artifact import OutcomeLabels
from claimsift.scoring.provenance import Provenance
from claimsift.scoring.writers.outcome_column import with_blank_column
from claimsift.scoring.writers.text import write_csv
from claimsift.scoring.writers.workbook import Content, check_cells, check_rows, write_workbook


def check_worklist_path(path: Path) -> None:
    """Refuse, before any work, a name that does not say which format to write."""
    if path.suffix.lower() not in (".csv", ".xlsx", ".parquet"):
        raise InputError(
            f"{path}: the results cannot be written in this format.",
            "end the name with .csv, .xlsx or .parquet.",
        )


def check_worklist_size(path: Path, rows: int) -> None:
    """Refuse, before any work, more claims than the format can hold."""
    if path.suffix.lower() == ".xlsx":
        check_rows(str(path), rows)


def write_worklist(
    batches: Iterable[pa.Table],
    path: Path,
    ranked: bool = False,
    name: str | None = None,
    *,
    provenance: Provenance | None = None,
    labels: OutcomeLabels | None = None,
    groups: pa.Table | None = None,
    content: Content = "Worklist",
) -> None:
    """Write scored claims in the format that the path's suffix names.

    A batch has the input's columns as strings, and then the results from `fraud_score` on. CSV and
    Parquet are written one batch at a time, unless `ranked`.

    Args:
        ranked: Whether to sort the rows by `fraud_rank`. A worklist in a workbook is always sorted.
        name: What errors call a workbook, in place of its path.
        provenance: The model and rules that made the file, which become its last columns.
        labels: The name of the outcome column and its words for fraud and honest. A workbook then
            gets that column, for investigators to fill in.
        groups: A workbook's second sheet, with a row for each group of claims that share values
            such as a phone number.
        content: What the rows are. Only a worklist has ranks and referrals.
    """
    check_worklist_path(path)
    suffix = path.suffix.lower()
    with replacing(path) as scratch:
        rest = iter(batches)
        if labels and suffix == ".xlsx":
            rest = (with_blank_column(batch, labels.column) for batch in rest)
        if provenance:
            rest = map(provenance.appended_to, rest)
        first = next(rest, None)
        if first is None:
            raise InputError(f"{path}: there are no claims to write.", "score at least one claim.")
        stream: Iterator[pa.Table] = chain([first], rest)
        if suffix == ".xlsx":
            claims = _collect_for_workbook(stream, name or str(path))
            claims = claims.sort_by("fraud_rank") if content == "Worklist" else claims
            write_workbook(claims, scratch, labels, groups, content)
            return
        if ranked:
            stream = iter([pa.concat_tables(stream).sort_by("fraud_rank")])
        write = write_csv if suffix == ".csv" else _write_parquet
        write(stream, first.schema, scratch)


def _collect_for_workbook(batches: Iterable[pa.Table], workbook: str) -> pa.Table:
    """Concatenate the batches, and fail at the first that a workbook cannot hold."""
    collected, rows = [], 0
    for batch in batches:
        check_rows(workbook, rows + len(batch))
        check_cells(workbook, batch, rows)
        collected.append(batch)
        rows += len(batch)
    return pa.concat_tables(collected)


def _write_parquet(batches: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    """Write the batches to a Parquet file, one at a time."""
    from pyarrow.parquet import ParquetWriter

    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_table(batch)
