"""The log, its export, and the models and rules that it names."""

from itertools import chain

from fastapi import APIRouter, Request, Response
from starlette.responses import StreamingResponse

from claimsift.desk.log import append, export_log, kept_file, log_page
from claimsift.server.desk.callers import Overseer
from claimsift.server.desk.forms import whole_number
from claimsift.server.desk.site import Site, TheSite

_ROWS = 50

router = APIRouter(include_in_schema=False)


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _log_download(site: Site, actor: str, what: str) -> None:
    with site.store.writing() as connection:
        append(connection, site.store.now(), actor, "downloaded", {"file": what})


@router.get("/desk/log")
def show_log(
    request: Request, site: TheSite, person: Overseer, before: str = "", actor: str = ""
) -> Response:
    start, actor = whole_number(before, "before"), actor.strip().lower()
    page = log_page(site.store, start, _ROWS, actor or None)
    return site.page(request, "log.html", page=page, actor=actor, before=start)


@router.get("/desk/log.csv")
def download_log(site: TheSite, person: Overseer) -> Response:
    name = f"claimsift-log-{site.store.now():%Y-%m-%d}.csv"
    _log_download(site, person.name, name)
    chunks = export_log(site.store)
    # Once the first chunk is sent, it is too late to say that the store is down.
    chunks = chain([next(chunks)], chunks)
    return StreamingResponse(chunks, headers=_attachment(name), media_type="text/csv")


@router.get("/desk/file")
def download_kept_file(site: TheSite, person: Overseer, sha256: str = "") -> Response:
    """A model file, or rules as JSON, as they were when they scored a claim."""
    content = kept_file(site.store, sha256)[1]
    name = f"rules-{sha256[:12]}.json" if content[:1] == b"{" else f"model-{sha256[:12]}.claimsift"
    _log_download(site, person.name, name)
    return Response(content, headers=_attachment(name), media_type="application/octet-stream")
