"""A claim's page, and the form on it by which a case is worked."""

from collections.abc import Mapping
from typing import Any, cast, get_args

from fastapi import APIRouter, Request, Response

from claimsift.desk import cases
from claimsift.desk.access.people import Person, list_people
from claimsift.desk.errors import Conflict, Forbidden, NotFound, StoreUnavailable
from claimsift.desk.queue import claim_with_id
from claimsift.desk.storage.store import Store
from claimsift.desk.typed_text import validate_note
from claimsift.desk.values import Case, ClaimView, Outcome
from claimsift.desk.views import claim_view, log_view, refuse_if_erased
from claimsift.errors import InputError
from claimsift.web.desk.callers import Anyone, CaseWorker
from claimsift.web.desk.forms import Form, amount, day, unsaved_fields, whole_number
from claimsift.web.desk.refusals import status_of
from claimsift.web.desk.site import Site, TheSite, say_done

router = APIRouter(include_in_schema=False)

# After these actions the case is still open, so a date that was typed is saved with them.
_KEEPING_OPEN = ("note", "take", "release", "hand-over")


def _group(site: Site, view: ClaimView) -> dict[str, Any]:
    """Return the linked claims as group.js draws them."""
    places = {linked.id: place for place, linked in enumerate(view.links.nearest)}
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
        for place, linked in enumerate(view.links.nearest)
    ]
    return {"count": view.links.count, "ties": ties}


def _page(
    request: Request,
    site: Site,
    person: Person,
    claim_id: str,
    typed: Mapping[str, str],
    error: InputError | None = None,
) -> Response:
    view, current = claim_view(site.store, claim_id), site.model.refreshed()
    log_view(site.store, view.claim.number, person.name)
    declared = current.rules and current.rules.declared
    # A rule of the same name may have had another action under other rules.
    rules = declared.rules if declared and declared.checksum == view.scores[-1].rules else ()
    return site.page(
        request,
        "claim.html",
        status_of(error) if error else 200,
        view=view,
        group=_group(site, view),
        actions={rule.name: rule.action for rule in rules},
        current_model=current.sha256,
        colleagues=[other.name for other in list_people(site.store) if other.works_cases],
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


def _has_new_date(form: Mapping[str, str], case: Case | None) -> bool:
    """Whether the follow-up date in the form differs from the one that the page was shown with."""
    shown = form.get("shown_follow_up", str(case.follow_up or "") if case else "")
    return form.get("follow_up", shown).strip() != shown


def _set_date(store: Store, claim_id: str, name: str, version: int, typed: str, note: str) -> Case:
    due = day(typed, "The follow-up date")
    case = cases.set_follow_up(store, claim_id, name, due, version, note).case
    assert case is not None
    return case


def _date_saved(case: Case) -> str:
    return f"The follow-up date is {'set' if case.follow_up else 'removed'}."


def _act(store: Store, claim_id: str, person: Person, form: Mapping[str, str]) -> str:
    """Do what the form's button asks, and say what was done. It saves the note and date too."""
    name, action, note = person.name, form.get("action"), validate_note(form.get("note"))
    version, done = whole_number(form.get("version"), "version") or 0, ""
    if action == "hand-over" and not form.get("to"):
        raise InputError("Nobody is chosen to take the case.", "choose a colleague.")
    if action in _KEEPING_OPEN and _has_new_date(form, claim_with_id(store, claim_id).case):
        case = _set_date(store, claim_id, name, version, form["follow_up"], "")
        version, done = case.version, f" {_date_saved(case)}"
        if action == "note" and not note:
            return done.strip()
    match action:
        case "note":
            cases.add_note(store, claim_id, name, note)
            return "Your note is saved." + done
        case "close":
            return _close(store, claim_id, name, version, form)
        case "hand-over":
            cases.hand_over(store, claim_id, name, form["to"], version, note)
            return "The case is handed over." + done
        case "reopen":
            cases.reopen(store, claim_id, name, version, note)
            return "The case is open again."
        case "open":
            cases.open_by_hand(store, claim_id, name, note)
            return "A case is opened."
        case "take":
            cases.take(store, claim_id, name, version, note)
            return "The case is yours." + done
        case "release":
            cases.release(store, claim_id, name, version, note)
            return "The case is back in the queue." + done
        case "follow-up":
            typed = form.get("follow_up", "")
            return _date_saved(_set_date(store, claim_id, name, version, typed, note))
        case "uphold":
            if person.role != "manager":
                raise Forbidden("Only a manager settles a disagreement.", "add a note for them.")
            cases.uphold(store, claim_id, name, version, note)
            return "The outcome is kept."
    raise InputError("The form names no action.", "use one of its buttons.")


@router.get("/desk/claim")
def show_claim(request: Request, site: TheSite, person: Anyone, id: str = "") -> Response:
    try:
        return _page(request, site, person, id, unsaved_fields(request.query_params))
    except NotFound:
        refuse_if_erased(site.store, id)
        raise


@router.post("/desk/claim")
def work_case(
    request: Request, site: TheSite, form: Form, person: CaseWorker, id: str = ""
) -> Response:
    try:
        done = _act(site.store, id, person, form)
    except NotFound:
        refuse_if_erased(site.store, id)
        raise
    except StoreUnavailable:
        raise
    except InputError as error:
        return _page(request, site, person, id, form, error)
    is_closed = form.get("action") == "close"
    say_done(request, done, saved_note=True, closed=is_closed)
    # An outcome and an amount are saved only by closing, so until then they stay in the form.
    kept = {} if is_closed else {name: form.get(name, "")[:40] for name in ("outcome", "saved")}
    return site.redirect("/desk/claim", id=id, **kept)
