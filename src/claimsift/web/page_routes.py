"""Serve the scoring page, on which a person drops a file of claims and gets a worklist.

The page's script sends the file to /page/worklist for the JSON that it shows, and sends it again to
/page/workbook for an Excel file. The server keeps nothing between the two.

A worklist is the scored and ranked claims. The history is the earlier claims in which the model
looks up shared values, such as phone numbers.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from fastapi import FastAPI, Request, Response

from claimsift.errors import InputError
from claimsift.reading.cells.table import NamedFile
from claimsift.web.assets import PAGE_ASSETS, asset_response
from claimsift.web.bodies import ASK_FOR_MORE, limited_body
from claimsift.web.documents import document
from claimsift.web.file_job import FileJob
from claimsift.web.gate import JSON
from claimsift.web.jobs import JobError, run_job_while_connected
from claimsift.web.refusals import SERVER_FAILED, json_refusal
from claimsift.web.settings import Service
from claimsift.web.uploads import read_options

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# How many files are scored at once, each in its own process. Others wait.
_FILES_AT_ONCE = 2


def _require_same_scoring(service: Service, query: Mapping[str, str]) -> None:
    """Refuse if the page was scored with other rules or history, since a workbook must match it.

    The `query` has the SHA-256 of each, which is blank if the page had none, and may be left out.
    """
    for key, checksum, change in (
        ("rules_sha256", service.rules.checksum if service.rules else "", "other rules"),
        ("history_sha256", service.history_checksum, "another history of claims"),
    ):
        if query.get(key, checksum) != checksum:
            message = f"The server has {change} since this file was scored."
            raise InputError(message, "choose the file again.")


async def _score_file(
    service: Service, limiter: anyio.CapacityLimiter, request: Request, *, as_workbook: bool
) -> Response:
    """Save the request's body in a temporary folder, and score it in another process."""
    query = request.query_params
    _require_same_scoring(service, query)
    with TemporaryDirectory(prefix="claimsift-") as folder:
        job = FileJob(
            files=service.scoring_files,
            folder=Path(folder),
            checksum=service.checksum,
            history_checksum=service.history_checksum,
            upload=NamedFile(Path(folder) / "upload", query.get("name") or "The file"),
            limits=service.limits,
            options=read_options(query),
            capacity=query.get("capacity"),
            as_workbook=as_workbook,
            rules=service.rules,
        )
        async with await anyio.open_file(job.upload.path, "wb") as file:
            async for chunk in limited_body(request, service.limits.file_bytes, ASK_FOR_MORE):
                await file.write(chunk)
        result = await run_job_while_connected(job, request, limiter)
    if not isinstance(result, JobError):
        return Response(result, media_type=_WORKBOOK if as_workbook else JSON)
    if result.status == 500:
        return json_refusal(service.checksum, 500, SERVER_FAILED)
    body = document(service.checksum, error=result.model_dump(exclude={"status"}))
    return Response(body, result.status, media_type=JSON)


async def _send_asset(name: str, request: Request) -> Response:
    return asset_response(name)


def add_page(app: FastAPI, service: Service) -> None:
    """Add the routes of the scoring page and of its static files."""
    for name in PAGE_ASSETS:
        app.add_route("/" if name == "index.html" else f"/page/{name}", partial(_send_asset, name))
    score_file = partial(_score_file, service, anyio.CapacityLimiter(_FILES_AT_ONCE))
    app.add_route("/page/worklist", partial(score_file, as_workbook=False), ["POST"])
    app.add_route("/page/workbook", partial(score_file, as_workbook=True), ["POST"])
