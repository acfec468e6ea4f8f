"""A claim's page, and the form on it by which a case is worked."""

from collections.abc import Mapping
from typing import Any, cast, get_args

from fastapi import APIRouter, Request, Response

from claimsift.desk import cases
from claimsift.desk.errors import Conflict, NotFound, StoreDown
from claimsift.desk.models import current_model
from claimsift.desk.people import Person, list_people
from claimsift.desk.store import Store
from claimsift.desk.typed_text import checked_note
from claimsift.desk.values import ClaimView, Outcome
from claimsift.desk.views import claim_view
from claimsift.errors import InputError
from claimsift.server.desk.callers import Anyone, CaseWorker, not_yours
from claimsift.server.desk.forms import Form, amount, day, whole_number
from claimsift.server.desk.refusals import status_of
from claimsift.server.desk.site import Site, TheSite, say_done

router = APIRouter(include_in_schema=False)


def _group(site: Site, view: ClaimView) -> dict[str, Any]:
    """The linked claims as group.js draws them."""
    places = {linked.id: place for place, linked in enumerate(view.linked)}
    ties = [
        {
            "claim": place,
            "through": places.get(linked.through or "", -1),
            "shared": linked.shared,
            "name": linked.id,
            "time": linked.time,
            "fraud": linked.outcome == "fraud",
            "href": site.url("/desk/claim", id=linked.id) if linked.stored else None,
        }
        for place, linked in enumerate(view.linked)
    ]
    return {"count": view.linked_count, "ties": ties, "noun": "other claim"}


def _page(
    request: Request,
    site: Site,
    claim_id: str,
    typed: Mapping[str, str],
    error: InputError | None = None,
) -> Response:
    view, current = claim_view(site.store, claim_id), current_model(site.store)
    declared = current.rules and current.rules.declared
    # A rule of the same name may have had another action under other rules.
    rules = declared.rules if declared and declared.checksum == view.versions[-1].rules else ()
    return site.page(
        request,
        "claim.html",
        status_of(error) if error else 200,
        view=view,
        group=_group(site, view),
        actions={rule.name: rule.action for rule in rules},
        current_model=current.sha256,
        colleagues=[each.name for each in list_people(site.store) if each.works_cases],
        typed=typed,
        error=error,
        is_conflict=isinstance(error, Conflict),
    )


def _close(store: Store, claim_id: str, name: str, version: int, form: Mapping[str, str]) -> str:
    if (outcome := form.get("outcome")) not in get_args(Outcome):
        raise InputError("A case needs an outcome.", "choose fraud, honest or undecided.")
    saved = amount(form.get("saved"), "The amount saved") if outcome == "fraud" else None
    cases.close(store, claim_id, name, cast(Outcome, outcome), version, saved, form.get("note", ""))
    return f"The case is closed as {outcome}."


def _act(store: Store, claim_id: str, person: Person, form: Mapping[str, str]) -> str:
    """Do what the form's button asks, and say what was done. Any button saves the note too."""
    name, action, note = person.name, form.get("action"), checked_note(form.get("note"))
    version = whole_number(form.get("version"), "version") or 0
    case = claim_view(store, claim_id).claim.case
    # An edit of an earlier version is refused further on, with the name of whoever came first.
    if action != "note" and case and version >= case.version and not person.may_decide(case):
        raise not_yours(case)
    match action:
        case "note":
            cases.add_note(store, claim_id, name, note)
            return "Your note is saved."
        case "close":
            return _close(store, claim_id, name, version, form)
        case "hand-over":
            if not (to := form.get("to")):
                raise InputError("Nobody is chosen to take the case.", "choose a colleague.")
            cases.hand_over(store, claim_id, name, to, version, note)
            return "The case is handed over."
        case "reopen":
            cases.reopen(store, claim_id, name, version, note)
            return "The case is open again."
        case "open":
            cases.open_by_hand(store, claim_id, name, note)
            return "A case is opened."
        case "take":
            cases.take(store, claim_id, name, version)
            done = "The case is yours."
        case "release":
            cases.release(store, claim_id, name, version)
            done = "The case is back in the queue."
        case "follow-up":
            due = day(form.get("follow_up"), "The follow-up date")
            cases.set_follow_up(store, claim_id, name, due, version)
            done = f"The follow-up date is {'set' if due else 'removed'}."
        case _:
            raise InputError("The form names no action.", "use one of its buttons.")
    if note:
        cases.add_note(store, claim_id, name, note)
    return done


@router.get("/desk/claim")
def show_claim(request: Request, site: TheSite, person: Anyone, id: str = "") -> Response:
    return _page(request, site, id, {})


@router.post("/desk/claim")
def work_case(
    request: Request, site: TheSite, form: Form, person: CaseWorker, id: str = ""
) -> Response:
    try:
        done = _act(site.store, id, person, form)
    except (StoreDown, NotFound):
        raise
    except InputError as error:
        return _page(request, site, id, form, error)
    say_done(request, done, saved_note=True)
    return site.redirect("/desk/claim", id=id)
