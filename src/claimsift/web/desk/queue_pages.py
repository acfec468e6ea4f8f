"""The pages that list claims: the queue, and a search."""

from fastapi import APIRouter, Request, Response

from claimsift.desk.cases import take_best
from claimsift.desk.queue import MAX_COUNTED, QueueFilter, case_page, list_sizes
from claimsift.desk.search import search
from claimsift.web.desk.callers import Anyone, CaseWorker
from claimsift.web.desk.forms import Form, whole_number
from claimsift.web.desk.site import OVERSEERS, TheSite, say_done

_ROWS = 25

router = APIRouter(include_in_schema=False)


@router.get("/")
def queue(
    request: Request, site: TheSite, person: Anyone, show: str = "", owner: str = "", skip: str = ""
) -> Response:
    counted: dict[str, tuple[QueueFilter, str | None]] = {
        "mine": ("open", person.name),
        "waiting": ("unowned", None),
        "due": ("due", None),
        "open": ("open", None),
    }
    if person.role in OVERSEERS:
        counted["disputed"] = ("disputed", None)
    sizes = list_sizes(site.store, counted | {"ready": ("ready", None)})
    ready, start = sizes.pop("ready"), whole_number(skip, "skip") or 0
    if show not in (*counted, "closed"):
        show = "mine" if sizes["mine"] and person.works_cases else "waiting"
    which, whose = counted.get(show, ("closed", None))
    return site.page(
        request,
        "queue.html",
        sizes=sizes,
        ready=ready,
        most_counted=MAX_COUNTED,
        show=show,
        owner=owner,
        page=case_page(site.store, which, whose or owner or None, start, _ROWS),
        earlier=max(start - _ROWS, 0) if start else None,
        later=start + _ROWS,
    )


@router.post("/desk/take")
def take_next(request: Request, site: TheSite, person: CaseWorker, form: Form) -> Response:
    if claim := take_best(site.store, person.name):
        return site.redirect("/desk/claim", id=claim.id)
    say_done(request, "There was no case to take just now.", failed=True)
    return site.redirect("/")


@router.get("/desk/search")
def find(request: Request, site: TheSite, person: Anyone, q: str = "") -> Response:
    page = search(site.store, q) if (q := q.strip()) else None
    if page and [claim.id.casefold() for claim in page.items] == [q.casefold()]:
        return site.redirect("/desk/claim", id=page.items[0].id)
    return site.page(request, "search.html", query=q, page=page)
