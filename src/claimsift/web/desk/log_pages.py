"""The log, its export, and the models and rules that it names."""

from collections.abc import Mapping
from datetime import date, timedelta
from itertools import chain

from fastapi import APIRouter, Request, Response
from starlette.responses import StreamingResponse

from claimsift.desk.calendar import start_of_day
from claimsift.desk.claim_ids import claim_numbers
from claimsift.desk.log import LogFilter, append_event, export_log, kept_file, log_page
from claimsift.desk.typed_text import is_storable
from claimsift.errors import InputError
from claimsift.reading.cells.names import tidy_spelling
from claimsift.web.desk.callers import Overseer
from claimsift.web.desk.forms import day, whole_number
from claimsift.web.desk.site import Site, TheSite
from claimsift.web.desk.wording import actor_named

_ROWS = 50
_FILTERS = ("actor", "claim", "from", "to")

router = APIRouter(include_in_schema=False)


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _log_download(site: Site, actor: str, what: str) -> None:
    with site.store.writing() as connection:
        append_event(connection, site.store.now(), actor, "downloaded", {"file": what})


def _log_export(site: Site, actor: str, name: str, chosen: LogFilter) -> None:
    """Log an export with its filter.

    The event refers to the filter's claim instead of quoting its id, so that erasure covers it.
    """
    described: dict[str, str] = {}
    if chosen.actor:
        described["actor"] = chosen.actor[:200] if is_storable(chosen.actor) else "unknown"
    if chosen.since:
        described["from"] = chosen.since.date().isoformat()
    if chosen.until:
        described["to"] = (chosen.until.date() - timedelta(1)).isoformat()
    with site.store.writing() as connection:
        number = None
        if chosen.claim:
            if is_storable(chosen.claim):
                number = claim_numbers(connection, [chosen.claim]).get(chosen.claim)
            described["claims"] = "one" if number else "erased" if chosen.wants_erased else "none"
        details = {"file": name, "filter": described}
        append_event(connection, site.store.now(), actor, "downloaded", details, number)


def _typed_filters(request: Request) -> dict[str, str]:
    return {name: request.query_params.get(name, "").strip() for name in _FILTERS}


def _log_filter(request: Request, typed: Mapping[str, str]) -> LogFilter:
    """Read the filters. Both dates are included, as days in the desk's time zone."""
    first, last = day(typed["from"], "The first day"), day(typed["to"], "The last day")
    for given in (first, last):
        if given is not None and not date(1970, 1, 1) <= given <= date(9000, 1, 1):
            raise InputError(f"The log has no such day as {given}.", "check its year.")
    if first and last and last < first:
        raise InputError("The last day is before the first.", "swap them.")
    zone = request.state.zone
    return LogFilter(
        actor_named(typed["actor"]),
        tidy_spelling(typed["claim"]),
        start_of_day(first, zone) if first else None,
        start_of_day(last + timedelta(1), zone) if last else None,
    )


@router.get("/desk/log")
def show_log(request: Request, site: TheSite, person: Overseer, before: str = "") -> Response:
    start, typed = whole_number(before, "before"), _typed_filters(request)
    shown = {"filters": typed, "before": start}
    try:
        chosen = _log_filter(request, typed)
    except InputError as error:
        return site.page(request, "log.html", 422, page=None, error=error, **shown)
    page = log_page(site.store, start, _ROWS, chosen)
    return site.page(request, "log.html", 200, page=page, **shown)


@router.get("/desk/log.csv")
def download_log(request: Request, site: TheSite, person: Overseer) -> Response:
    typed = _typed_filters(request)
    try:
        chosen = _log_filter(request, typed)
    except InputError as error:
        return site.page(request, "log.html", 422, page=None, error=error, filters=typed)
    name = f"claimsift-log-{site.store.now().astimezone(request.state.zone):%Y-%m-%d}.csv"
    _log_export(site, person.name, name, chosen)
    chunks = export_log(site.store, chosen, request.state.zone)
    # Once the first chunk is sent, it is too late to say that the store is down.
    chunks = chain([next(chunks)], chunks)
    return StreamingResponse(chunks, headers=_attachment(name), media_type="text/csv")


@router.get("/desk/file")
def download_kept_file(site: TheSite, person: Overseer, sha256: str = "") -> Response:
    """Return a model file without its history, or rules as JSON, as they scored a claim."""
    content = kept_file(site.store, sha256)[1]
    name = f"rules-{sha256[:12]}.json" if content[:1] == b"{" else f"model-{sha256[:12]}.claimsift"
    _log_download(site, person.name, name)
    return Response(content, headers=_attachment(name), media_type="application/octet-stream")
