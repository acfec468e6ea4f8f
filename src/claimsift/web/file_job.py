"""Scoring the page's file, in a process of its own.

Reading a workbook holds the interpreter for seconds and may take much memory. In another process
it delays no request, can be stopped at once, and leaves no claim behind in the server's memory.
A process pool would not do: its workers outlive a job, and Ctrl-C reaches them.

The process takes a `FileJob` as JSON on standard input, and writes the body of the HTTP answer
to standard output. The model comes through that pipe, so its history and key never reach the disk.
"""

import sys
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from claimsift.errors import InputError
from claimsift.reading.cells.table import NamedFile, ReadOptions, Table
from claimsift.reading.sources.reader import Scan, concatenate_tables
from claimsift.scoring.model_file.storage import ModelFiles, model_from_files
from claimsift.scoring.provenance import Provenance
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.rulebook import rulebook_for_model
from claimsift.scoring.worklist.saving import save_worklist
from claimsift.scoring.worklist.worklist import score_claims, worklist_options
from claimsift.web.documents import TooLarge, document, page_refusal
from claimsift.web.page_data import page_data
from claimsift.web.settings import Limits

DONE, BAD_INPUT, TOO_LARGE = 0, 22, 13


class FileJob(BaseModel):
    """An uploaded file, and what the page asks for it. `folder` is for temporary files."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    files: ModelFiles
    folder: Path
    checksum: str
    upload: NamedFile
    limits: Limits
    options: ReadOptions
    capacity: str | None
    as_workbook: bool
    rules: RuleSet | None = None


def read_upload(
    upload: NamedFile, options: ReadOptions, names: list[str], limits: Limits, command: str
) -> Table:
    """An uploaded file, held to the limits. `command` is the one that takes larger files."""
    scan = Scan(upload, options, names, streamed=False)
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
                    f"{upload} has more than {most:,} {what}, which is the page's limit.",
                    f"split it, or give it to the command claimsift {command}.",
                )
    return scan.finish(concatenate_tables(parts))


def run_job(job: FileJob) -> tuple[int, bytes]:
    """The exit status, with the page's JSON, the workbook, or what is wrong with the file."""
    model = model_from_files(job.files, "The model")
    try:
        request = worklist_options("referred" if job.as_workbook else "all", job.capacity, None, 0)
        rules = rulebook_for_model(model, job.rules)
        names = [kind.name for kind in model.needed_types]
        claims = read_upload(job.upload, job.options, names, job.limits, "score")
        worklist = score_claims(model, claims, job.options, request, rules=rules)
        if not job.as_workbook:
            return DONE, document(job.checksum, **page_data(worklist, job.rules))
        workbook = job.folder / "worklist.xlsx"
        provenance = Provenance(job.checksum, job.rules.identity if job.rules else None)
        save_worklist(worklist, workbook, provenance, name=job.upload.name)
        return DONE, workbook.read_bytes()
    except InputError as error:
        status = TOO_LARGE if isinstance(error, TooLarge) else BAD_INPUT
        return status, page_refusal(job.checksum, error)


if __name__ == "__main__":
    status, body = run_job(FileJob.model_validate_json(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(body)
    sys.exit(status)
