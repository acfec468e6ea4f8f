"""Who calls a route, and whether they may. Each route names one of these as a parameter."""

import re
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from claimsift.desk.people import CASE_WORKERS, ROLES, Person, Role
from claimsift.desk.sessions import signed_in
from claimsift.desk.values import Case
from claimsift.errors import InputError
from claimsift.server.access import TOKEN_VARIABLE, holds
from claimsift.server.desk.site import OVERSEERS, Site, TheSite

# The log's name for whoever holds the token.
API = "(api)"


class NotSignedIn(InputError):
    """The request has neither the token nor a person's session."""


class Forbidden(InputError):
    """The caller may not do this."""


def current_person(request: Request, site: Site) -> Person | None:
    token = request.session.get("token")
    request.state.person = signed_in(site.store, token) if token else None
    return request.state.person


def _person_with(*roles: Role) -> Callable[..., Person]:
    def person_with_role(request: Request, site: TheSite) -> Person:
        if (person := current_person(request, site)) is None:
            hint = 'send "Authorization: Bearer TOKEN", or sign in at the desk’s page.'
            if site.service.token is None:
                hint = f"start the server with {TOKEN_VARIABLE} set, and {hint}"
            raise NotSignedIn("The desk needs the token or a person’s sign-in.", hint)
        if person.role not in roles:
            message = f"This is for {' and '.join(f'{role}s' for role in roles)}."
            raise Forbidden(message, f"your role is {person.role}. Whoever runs the desk sets it.")
        return person

    return person_with_role


def _token_or(*roles: Role) -> Callable[..., Person | None]:
    def token_or_person(request: Request, site: TheSite) -> Person | None:
        token, offered = site.service.token, request.headers.get("authorization", "")
        if token and holds(token, offered):
            return None
        person = _person_with(*roles)(request, site)
        # Another site's page can send a form with the cookie, but not JSON.
        is_json = re.match(r"(?i)application/json\s*(;|$)", request.headers.get("content-type", ""))
        if request.method != "GET" and not is_json:
            raise Forbidden("The body is not marked as JSON.", "set its Content-Type.")
        return person

    return token_or_person


Anyone = Annotated[Person, Depends(_person_with(*ROLES))]
CaseWorker = Annotated[Person, Depends(_person_with(*CASE_WORKERS))]
Manager = Annotated[Person, Depends(_person_with("manager"))]
Overseer = Annotated[Person, Depends(_person_with(*OVERSEERS))]
# These are None for the holder of the token.
TokenOrAnyone = Annotated[Person | None, Depends(_token_or(*ROLES))]
TokenOrCaseWorker = Annotated[Person | None, Depends(_token_or(*CASE_WORKERS))]
TokenOrManager = Annotated[Person | None, Depends(_token_or("manager"))]


def actor_of(caller: Person | None) -> str:
    return caller.name if caller else API


def not_yours(case: Case | None) -> Forbidden:
    hint = "add a note, or ask them or a manager to hand it over."
    return Forbidden(f"{case and case.owner} has this case.", hint)
