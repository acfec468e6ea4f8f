"""The investigators' page: its assets, and the two routes that take a file of claims."""

import re
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from claimsift.errors import InputError
from claimsift.reading.cells.table import NamedFile, ReadOptions
from claimsift.web import file_job
from claimsift.web.bodies import limited_body
from claimsift.web.gate import JSON, SERVER_FAILED, log, refused
from claimsift.web.page_wording import FORM_LABELS
from claimsift.web.settings import Service

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_FILES_AT_ONCE = 2
# -P keeps a stray module in the working folder from being imported.
_JOB_COMMAND = (sys.executable, "-P", "-m", file_job.__name__)
_HTTP_STATUS = {file_job.DONE: 200, file_job.BAD_INPUT: 422, file_job.TOO_LARGE: 413}

Endpoint = Callable[[Request], Awaitable[Response]]


def _asset(name: str, content: bytes) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=MEDIA[name.rpartition(".")[2]])

    return endpoint


def log_failed_job(status: int, errors: bytes) -> None:
    # The frames tell where it failed. The message might quote a claim.
    frames = re.findall(r'(?m)^  File ".*', errors.decode("utf-8", "replace"))
    log.error("\n".join([f"Scoring a file ended with status {status}", *frames]))


async def _run_job(service: Service, job: file_job.FileJob) -> Response:
    """Run the job in a new process, which is killed if this task is cancelled."""
    answer, errors = job.folder / "answer", job.folder / "errors"
    # The event loop does not start it, because Windows' selector loop cannot. It has a new
    # session, so that Ctrl-C lets it finish like any other request.
    with answer.open("wb") as stdout, errors.open("wb") as stderr:
        process = subprocess.Popen(
            _JOB_COMMAND,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )

    def send_and_wait() -> int:
        process.communicate(job.model_dump_json().encode())
        return process.returncode

    try:
        status = await anyio.to_thread.run_sync(send_and_wait, abandon_on_cancel=True)
    finally:
        process.kill()
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(process.wait)
    if status not in _HTTP_STATUS:
        log_failed_job(status, errors.read_bytes())
        return refused(service.checksum, 500, SERVER_FAILED)
    media_type = _WORKBOOK if job.as_workbook and status == file_job.DONE else JSON
    body = await anyio.Path(answer).read_bytes()
    return Response(body, _HTTP_STATUS[status], media_type=media_type)


async def _while_connected(request: Request, work: Callable[[], Awaitable[Response]]) -> Response:
    """Do the work, but cancel it if the browser stops waiting."""
    response = None
    async with anyio.create_task_group() as group:

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        group.start_soon(watch)
        response = await work()
        group.cancel_scope.cancel()
    if response is None:
        raise ClientDisconnect
    return response


def read_options(asked: Mapping[str, str]) -> ReadOptions:
    """The settings of the page's form, where semicolons part the words that mean blank."""
    given = {name: asked.get(name) or None for name in FORM_LABELS}
    words = [word.strip() for word in (given.pop("missing") or "").split(";")]
    return ReadOptions(**given, missing=list(filter(None, words)))


def _require_same_rules(service: Service, shown: str | None) -> None:
    """A workbook must refer the claims that the page shows. `shown` is blank for no rules."""
    if shown not in (None, service.rules.checksum if service.rules else ""):
        raise InputError(
            "The server has other rules since this file was scored.", "choose the file again."
        )


def _file_route(service: Service, turns: anyio.CapacityLimiter, as_workbook: bool) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        asked = request.query_params
        _require_same_rules(service, asked.get("rules_sha256"))
        with TemporaryDirectory(prefix="claimsift-") as name:
            folder = Path(name)
            job = file_job.FileJob(
                files=service.scoring_files,
                folder=folder,
                checksum=service.checksum,
                upload=NamedFile(folder / "upload", asked.get("name") or "The file"),
                limits=service.limits,
                options=read_options(asked),
                capacity=asked.get("capacity"),
                as_workbook=as_workbook,
                rules=service.rules,
            )
            async with await anyio.open_file(job.upload.path, "wb") as file:
                async for chunk in limited_body(request, service.limits.file_bytes, "--max-file"):
                    await file.write(chunk)

            async def work() -> Response:
                async with turns:
                    return await _run_job(service, job)

            return await _while_connected(request, work)

    return endpoint


def add_page(app: FastAPI, service: Service) -> None:
    """Add the routes of the page and of its assets."""
    shared_look = files("claimsift.report") / "templates" / "style.css"
    for asset in [shared_look, *(files("claimsift.web") / "page").iterdir()]:
        route = "/" if asset.name == "index.html" else f"/page/{asset.name}"
        app.add_route(route, _asset(asset.name, asset.read_bytes()))
    turns = anyio.CapacityLimiter(_FILES_AT_ONCE)
    app.add_route("/page/worklist", _file_route(service, turns, as_workbook=False), ["POST"])
    app.add_route("/page/workbook", _file_route(service, turns, as_workbook=True), ["POST"])
