"""The page on which a manager loads a file of claims."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from claimsift.reading.cells.table import NamedFile
from claimsift.web.desk.callers import Manager
from claimsift.web.desk.forms import form_with_file, whole_number
from claimsift.web.desk.site import Site, TheSite
from claimsift.web.desk.upload_job import UploadJob, UploadResult, Words, run_upload
from claimsift.web.page_routes import log_failed_job, read_options
from claimsift.web.page_wording import FORM_LABELS

router = APIRouter(include_in_schema=False)


def _upload_page(
    request: Request, site: Site, typed: Mapping[str, str], result: UploadResult
) -> Response:
    current = site.model.refreshed()
    return site.page(
        request,
        "upload.html",
        result.status,
        result=result,
        error=result.error,
        needed=current.names,
        layout=current.layout,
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
            may_close=whole_number(typed.get("may_close"), "may_close") or 0,
        )
        with job.upload.path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        ended = run_upload(job)
    if ended.returncode:
        log_failed_job(ended.returncode, ended.stderr)
        error = Words(message="Loading failed.", hint="try again: no claim is stored twice.")
        return _upload_page(request, site, typed, UploadResult(status=500, error=error))
    result = UploadResult.model_validate_json(ended.stdout)
    return _upload_page(request, site, {} if result.counts else typed, result)


@router.post("/desk/upload")
async def upload(request: Request, site: TheSite, person: Manager) -> Response:
    form = await form_with_file(request, site.service.limits.file_bytes)
    try:
        return await run_sync(_load, request, site, person.name, form, limiter=site.lanes.uploads)
    finally:
        await form.close()
