"""The pages that list claims: the queue, and a search."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from claimsift.desk.cases import take_best
from claimsift.desk.figures import workload
from claimsift.desk.queue import case_page
from claimsift.desk.search import search
from claimsift.server.desk.callers import Anyone, CaseWorker
from claimsift.server.desk.forms import Form, whole_number
from claimsift.server.desk.site import TheSite, say_done

_ROWS = 25
_Which = Literal["open", "unowned", "due", "closed"]
_LISTS: dict[str, _Which] = {
    "mine": "open",
    "waiting": "unowned",
    "due": "due",
    "open": "open",
    "closed": "closed",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def queue(
    request: Request, site: TheSite, person: Anyone, show: str = "", owner: str = "", skip: str = ""
) -> Response:
    load, start = workload(site.store), whole_number(skip, "skip") or 0
    mine = next((each.open for each in load.people if each.name == person.name), 0)
    if show not in _LISTS:
        show = "mine" if mine and person.works_cases else "waiting"
    whose = person.name if show == "mine" else owner or None
    return site.page(
        request,
        "queue.html",
        load=load,
        mine=mine,
        show=show,
        owner=owner,
        page=case_page(site.store, _LISTS[show], whose, start, _ROWS),
        earlier=max(start - _ROWS, 0) if start else None,
        later=start + _ROWS,
    )


@router.post("/desk/take")
def take_next(request: Request, site: TheSite, person: CaseWorker, form: Form) -> Response:
    if claim := take_best(site.store, person.name):
        return site.redirect("/desk/claim", id=claim.id)
    say_done(request, "No case is waiting.")
    return site.redirect("/")


@router.get("/desk/search")
def find(request: Request, site: TheSite, person: Anyone, q: str = "") -> Response:
    page = search(site.store, q) if (q := q.strip()) else None
    if page and [claim.id.casefold() for claim in page.items] == [q.casefold()]:
        return site.redirect("/desk/claim", id=page.items[0].id)
    return site.page(request, "search.html", query=q, page=page)
