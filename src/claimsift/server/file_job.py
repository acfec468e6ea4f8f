"""Scoring the page's file, in a process of its own.

Reading a workbook holds the interpreter for seconds and may take much memory. In another process
it delays no request, can be stopped at once, and leaves no claim behind in the server's memory.
"""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

from claimsift.artifact.model import ModelArtifact
from claimsift.artifact.model_file import model_from_bytes
from claimsift.errors import InputError
from claimsift.io.reader import Scan, join_tables
from claimsift.io.table import ReadOptions, Table
from claimsift.scoring.worklist import WorklistOptions, score_claims
from claimsift.scoring.writers import write_worklist
from claimsift.server.documents import TooLarge, document
from claimsift.server.page_data import page_data
from claimsift.server.settings import Service


@dataclass(frozen=True)
class FileJob:
    """`name` is what the user calls the file at `path`."""

    service: Service
    path: Path
    name: str
    options: ReadOptions
    request: WorklistOptions
    as_workbook: bool


def _read(job: FileJob, model: ModelArtifact) -> Table:
    limits = job.service.limits
    scan = Scan(job.path, job.options, [kind.name for kind in model.needed_types], streamed=False)
    parts, claims, size = [], 0, 0
    for part in scan:
        parts.append(part)
        claims, size = claims + len(part), size + part.cells.nbytes
        for found, most, what in (
            (claims, limits.file_claims, "claims"),
            (claims * len(part.names), limits.file_cells, "cells"),
            (size, 4 * limits.file_bytes, "bytes once unpacked"),
        ):
            if found > most:
                raise TooLarge(
                    f"{job.path} has more than {most:,} {what}, which is the page's limit.",
                    "split it, or score it with the command claimsift score.",
                )
    return scan.finish(join_tables(parts))


def run_job(job: FileJob) -> bytes | InputError:
    """The page's JSON or the workbook, or else what is wrong with the file."""
    model = model_from_bytes(job.service.model_file, "The model")
    workbook = job.path.with_name("worklist.xlsx")
    try:
        worklist = score_claims(model, _read(job, model), job.options, job.request)
        if not job.as_workbook:
            return document(job.service.checksum, **page_data(worklist))
        write_worklist(worklist.batches(), workbook)
        return workbook.read_bytes()
    except InputError as error:

        def named(text: str) -> str:
            return text.replace(str(job.path), job.name).replace(str(workbook), job.name)

        return type(error)(named(error.message), named(error.hint), error.column)


def main() -> None:
    """Both pipes lead to the server that started this process, and to nothing else."""
    sys.stdout.buffer.write(pickle.dumps(run_job(pickle.load(sys.stdin.buffer))))
