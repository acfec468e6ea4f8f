"""The investigators' page: its assets, and the two routes that take a file of claims."""

import pickle
import re
import subprocess
import sys
from collections.abc import Awaitable, Callable
from dataclasses import fields
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from claimsift.errors import InputError
from claimsift.io.table import ReadOptions
from claimsift.scoring.worklist import worklist_options
from claimsift.server.bodies import limited_body
from claimsift.server.file_job import FileJob
from claimsift.server.gate import JSON, log
from claimsift.server.settings import Service

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_FILES_AT_ONCE = 2
# -P keeps a stray module in the working folder from being imported.
_JOB_COMMAND = (sys.executable, "-P", "-c", f"from {FileJob.__module__} import main; main()")

Endpoint = Callable[[Request], Awaitable[Response]]


def _asset(name: str, content: bytes) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=_MEDIA[name.rpartition(".")[2]])

    return endpoint


async def _run_apart(job: FileJob, request: Request, turns: anyio.CapacityLimiter) -> bytes:
    """The job's process is ended if the browser stops waiting for it."""
    ended = None
    async with anyio.create_task_group() as group:

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        group.start_soon(watch)
        async with turns:
            # In a session of its own, so that Ctrl-C lets it finish like any other request.
            ended = await anyio.run_process(
                _JOB_COMMAND,
                input=pickle.dumps(job),
                stderr=subprocess.PIPE,
                check=False,
                start_new_session=True,
            )
        group.cancel_scope.cancel()
    if ended is None:
        raise ClientDisconnect
    if ended.returncode:
        # The frames tell where it failed. The message might quote a claim.
        frames = re.findall(r'(?m)^  File ".*', ended.stderr.decode(errors="replace"))
        log.error("\n".join([f"Scoring a file ended with status {ended.returncode}", *frames]))
        raise HTTPException(500)
    answer: bytes | InputError = pickle.loads(ended.stdout)
    if isinstance(answer, InputError):
        raise answer
    return answer


def _file_route(service: Service, turns: anyio.CapacityLimiter, as_workbook: bool) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        asked = request.query_params
        name = asked.get("name") or "The file"
        options = ReadOptions(*(asked.get(field.name) or None for field in fields(ReadOptions)))
        wanted = worklist_options("referred", asked.get("capacity"), None, 0)
        with TemporaryDirectory(prefix="claimsift-") as folder:
            path = Path(folder, "upload.parquet" if name.endswith(".parquet") else "upload")
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in limited_body(request, service.limits.file_bytes, "--max-file"):
                    await file.write(chunk)
            job = FileJob(service, path, name, options, wanted, as_workbook)
            answer = await _run_apart(job, request, turns)
        return Response(answer, media_type=_WORKBOOK if as_workbook else JSON)

    return endpoint


def add_page(app: FastAPI, service: Service) -> None:
    shared_look = files("claimsift.report") / "templates" / "style.css"
    for asset in [shared_look, *(files("claimsift.server") / "page").iterdir()]:
        route = "/" if asset.name == "index.html" else f"/page/{asset.name}"
        app.add_route(route, _asset(asset.name, asset.read_bytes()))
    turns = anyio.CapacityLimiter(_FILES_AT_ONCE)
    app.add_route("/page/worklist", _file_route(service, turns, as_workbook=False), ["POST"])
    app.add_route("/page/workbook", _file_route(service, turns, as_workbook=True), ["POST"])
