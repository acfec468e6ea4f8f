"""A refusal as JSON for the API, and as a calm page for a person."""

from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from claimsift.desk.errors import Conflict, Forbidden, NotFound, StoreUnavailable
from claimsift.errors import InputError
from claimsift.web.desk.callers import NotSignedIn
from claimsift.web.desk.forms import unsaved_fields
from claimsift.web.desk.sign_in import own_page
from claimsift.web.desk.site import Site, say_done
from claimsift.web.documents import TooLarge
from claimsift.web.gate import SERVER_FAILED, log, refused

_STATUSES = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    StoreUnavailable: 503,
}
# The database's own words are for the server's log, not for whoever calls.
_DOWN = InputError(
    "The desk cannot reach its database.", "try again in a moment. It recovers by itself."
)
_NO_PAGE = InputError("There is no such page.", "check the address, or start from the queue.")


def status_of(error: InputError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def _is_page(request: Request) -> bool:
    return request.scope["path"] == "/" or request.scope["path"].startswith("/desk/")


def _refusal(request: Request, site: Site, status: int, error: InputError) -> Response:
    if not _is_page(request):
        response = refused(site.model.last.checksum, status, error)
        if status == 401:
            # A browser would answer the Basic challenge with a prompt for a password.
            response.headers["WWW-Authenticate"] = 'Bearer realm="claimsift"'
        return response
    query = request.scope["query_string"].decode("latin-1")
    here = own_page(request.scope["path"] + (f"?{query}" if query else ""))
    typed = getattr(request.state, "typed", {})
    if request.method == "POST" and request.scope["path"] == "/desk/claim":
        kept = unsaved_fields(typed | {"unsaved": typed.get("action", "")})
        here = own_page(
            f"/desk/claim?{urlencode({'id': request.query_params.get('id', '')} | kept)}"
        )
    if status == 401:
        if request.method == "POST":
            say_done(request, "Your sign-in had ended, so nothing was saved.", failed=True)
        return site.redirect("/desk/sign-in", next=None if here == "/" else here)
    note = typed.get("note")
    again = status >= 500 or (request.method == "POST" and here != "/" and status != 404)
    shown = {"typed": note, "again": again, "back": site.url(here if again else "/")}
    return site.page(request, "trouble.html", status, error=error, **shown)


def add_refusals(app: FastAPI, site: Site) -> None:
    """Take over the app's handlers. Outside the desk's pages, they answer as before."""
    http_fault = app.exception_handlers[HTTPException]

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        if not isinstance(error, StoreUnavailable):
            return _refusal(request, site, status_of(error), error)
        log.error("%s", error.message)
        response = _refusal(request, site, 503, _DOWN)
        response.headers["Retry-After"] = "5"
        return response

    @app.exception_handler(HTTPException)
    async def no_page(request: Request, error: HTTPException) -> Response:
        if not _is_page(request):
            return await http_fault(request, error)  # type: ignore[misc]
        response = _refusal(request, site, error.status_code, _NO_PAGE)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(500)
    async def failure(request: Request, error: Exception) -> Response:
        return _refusal(request, site, 500, SERVER_FAILED)
