"""The manager's pages: the team's figures, the week's capacity, and loading a file."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from claimsift.desk.capacity import set_capacity
from claimsift.desk.errors import StoreDown
from claimsift.desk.figures import performance, workload
from claimsift.desk.models import current_model
from claimsift.desk.values import Capacity
from claimsift.errors import InputError
from claimsift.io.table import NamedFile
from claimsift.report.monitoring_tables import figure_rows
from claimsift.server.desk.callers import Manager, Overseer
from claimsift.server.desk.forms import Form, form_with_file, whole_number
from claimsift.server.desk.site import Site, TheSite, say_done
from claimsift.server.desk.upload_job import UploadJob, UploadResult, Words, run_upload
from claimsift.server.page_routes import log_failed_job, read_options
from claimsift.server.page_wording import FORM_LABELS

router = APIRouter(include_in_schema=False)


def _team_page(
    request: Request, site: Site, typed: Mapping[str, str], error: InputError | None = None
) -> Response:
    result, unjudged = None, None
    try:
        result = performance(site.store)
    except StoreDown:
        raise
    except InputError as fault:
        unjudged = fault
    return site.page(
        request,
        "team.html",
        422 if error else 200,
        load=workload(site.store),
        result=result,
        unjudged=unjudged,
        rows=result and figure_rows(result),
        current=current_model(site.store),
        typed=typed,
        error=error,
    )


@router.get("/desk/team")
def show_team(request: Request, site: TheSite, person: Overseer) -> Response:
    return _team_page(request, site, {})


@router.post("/desk/team")
def change_capacity(request: Request, site: TheSite, person: Manager, form: Form) -> Response:
    try:
        cases = whole_number(form.get("cases"), "The number of cases")
        audit = whole_number(form.get("audit"), "The audit") or 0
        if cases is None and audit:
            raise InputError("The audit is a part of the capacity.", "give the cases too.")
        set_capacity(site.store, None if cases is None else Capacity(cases, audit), person.name)
    except StoreDown:
        raise
    except InputError as error:
        return _team_page(request, site, form, error)
    say_done(request, "The capacity is saved, and applies to this week too.")
    return site.redirect("/desk/team")


def _upload_page(
    request: Request, site: Site, typed: Mapping[str, str], result: UploadResult
) -> Response:
    return site.page(
        request,
        "upload.html",
        result.status,
        result=result,
        error=result.error,
        needed=current_model(site.store).names,
        labels=FORM_LABELS,
        most_bytes=site.service.limits.file_bytes,
        typed=typed,
    )


@router.get("/desk/upload")
def show_upload(request: Request, site: TheSite, person: Manager) -> Response:
    return _upload_page(request, site, {}, UploadResult())


def _load(request: Request, site: Site, actor: str, form: FormData) -> Response:
    typed = {name: value for name, value in form.items() if isinstance(value, str)}
    if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
        error = Words(message="No file is chosen.", hint="choose one.")
        return _upload_page(request, site, typed, UploadResult(status=422, error=error))
    with TemporaryDirectory(prefix="claimsift-") as folder:
        job = UploadJob(
            store=site.settings.store,
            upload=NamedFile(Path(folder) / "upload", file.filename[:200]),
            options=read_options(typed),
            history="history" in typed,
            limits=site.service.limits,
            actor=actor,
        )
        with job.upload.path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        ended = run_upload(job)
    if ended.returncode:
        log_failed_job(ended.returncode, ended.stderr)
        error = Words(message="Loading failed.", hint="try again: no claim is stored twice.")
        return _upload_page(request, site, typed, UploadResult(status=500, error=error))
    result = UploadResult.model_validate_json(ended.stdout)
    return _upload_page(request, site, typed if result.error else {}, result)


@router.post("/desk/upload")
async def upload(request: Request, site: TheSite, person: Manager) -> Response:
    form = await form_with_file(request, site.service.limits.file_bytes)
    try:
        return await run_sync(_load, request, site, person.name, form, limiter=site.lanes.uploads)
    finally:
        await form.close()
