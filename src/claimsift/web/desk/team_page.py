"""The manager's page: the team's figures, the week's capacity, and the time zone."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from claimsift.desk.calendar import set_time_zone
from claimsift.desk.capacity import set_capacity
from claimsift.desk.errors import StoreUnavailable
from claimsift.desk.figures import performance, workload
from claimsift.desk.queue import list_sizes
from claimsift.desk.values import WeeklyCapacity
from claimsift.errors import InputError
from claimsift.report.monitoring_tables import figure_rows
from claimsift.web.desk.callers import Manager, Overseer
from claimsift.web.desk.forms import Form, whole_number
from claimsift.web.desk.site import Site, TheSite, say_done

router = APIRouter(include_in_schema=False)


def _team_page(
    request: Request, site: Site, typed: Mapping[str, str], error: InputError | None = None
) -> Response:
    result, unjudged = None, None
    try:
        result = performance(site.store)
    except StoreUnavailable:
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
        current=site.model.refreshed(),
        disputed=list_sizes(site.store, {"all": ("disputed", None)})["all"],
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
        set_capacity(
            site.store, None if cases is None else WeeklyCapacity(cases, audit), person.name
        )
    except StoreUnavailable:
        raise
    except InputError as error:
        return _team_page(request, site, form, error)
    if cases is None:
        say_done(
            request, "There is now no capacity: the model’s cutoff decides, from this week on."
        )
    else:
        say_done(request, "The capacity is saved, and applies to this week too.")
    return site.redirect("/desk/team")


@router.post("/desk/time-zone")
def change_time_zone(request: Request, site: TheSite, person: Manager, form: Form) -> Response:
    try:
        name = set_time_zone(site.store, form.get("zone", ""), person.name)
    except StoreUnavailable:
        raise
    except InputError as error:
        return _team_page(request, site, form, error)
    say_done(request, f"Days and weeks now follow the time zone {name}.")
    return site.redirect("/desk/team")
