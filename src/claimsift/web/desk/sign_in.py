"""The routes that sign a person in and out. They alone are open to everyone, with the assets."""

import ipaddress
import re
import secrets
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qsl

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response

from claimsift.desk.access.people import normalise_user_name
from claimsift.desk.access.sessions import (
    is_bound,
    sign_in_by_password,
    sign_in_by_provider,
    sign_out,
)
from claimsift.desk.access.sign_in_limits import MINUTES, SignInAttempt, TooManyAttempts
from claimsift.desk.errors import NotFound, StoreUnavailable
from claimsift.errors import InputError
from claimsift.web.bodies import SMALL_BODY, whole_body
from claimsift.web.desk.callers import current_person
from claimsift.web.desk.cookies import behind_https
from claimsift.web.desk.forms import Form
from claimsift.web.desk.provider import ProviderClient, ProviderDown
from claimsift.web.desk.site import Site, TheSite, say_done
from claimsift.web.gate import log

_CALLBACK = "/desk/oidc/callback"
_OWN_PAGE = re.compile(r"/(desk/(claim|search|team|log|upload))?(\?[!-~]{0,2000})?")

router = APIRouter(include_in_schema=False)


def own_page(wanted: str | None) -> str:
    """Where to go after signing in: one of the desk's pages, whatever a link asks for."""
    return wanted if wanted and _OWN_PAGE.fullmatch(wanted) else "/"


def _parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Parse an IP address, with or without a port: 192.0.2.1:443 or [2001:db8::1]:443."""
    without_port = re.sub(r":[0-9]+$", "", text)
    for candidate in (text, without_port):
        with suppress(ValueError):
            return ipaddress.ip_address(candidate.strip("[]").partition("%")[0])
    return None


def _address(request: Request, site: Site) -> str | None:
    """Return the caller's address, or None if it is not known.

    Behind a proxy, it is the one that the proxy added last. The connection's own address is then
    the proxy's, which all callers share.
    """
    if site.settings.public_url:
        forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
        text = forwarded.rpartition(",")[2].strip()
    else:
        text = request.client.host if request.client else ""
    if (address := _parse_address(text)) is None:
        return None
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    # One subscriber has a whole /64.
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))


def _form_page(
    request: Request, site: Site, status: int = 200, error: InputError | None = None, name: str = ""
) -> Response:
    wanted = own_page(request.query_params.get("next"))
    shown = {"next": None if wanted == "/" else wanted, "has_provider": bool(site.provider)}
    return site.page(request, "sign_in.html", status, error=error, name=name, person=None, **shown)


async def _enter(request: Request, site: Site, token: str, wanted: str | None) -> Response:
    """Begin afresh, so that nothing that was in the cookie before serves anyone now."""
    if earlier := request.session.get("token"):
        await run_sync(sign_out, site.store, earlier)
    browser = request.session.get("browser")
    request.session.clear()
    request.session.update(token=token, browser=browser)
    return site.redirect(own_page(wanted))


@router.get("/desk/sign-in")
def sign_in_page(request: Request, site: TheSite) -> Response:
    if current_person(request, site):
        return site.redirect(own_page(request.query_params.get("next")))
    return _form_page(request, site)


@router.post("/desk/sign-in")
async def sign_in(request: Request, site: TheSite, form: Form) -> Response:
    typed = form.get("name", "")[:1_000]
    known_as, browser = request.session.get("browser") or ("", None)
    browser = browser if known_as == normalise_user_name(typed) else None
    attempt = SignInAttempt(typed, _address(request, site), browser)
    try:
        password, lane = form.get("password", ""), site.lanes.passwords
        token = await run_sync(sign_in_by_password, site.store, attempt, password, limiter=lane)
    except StoreUnavailable:
        raise
    except TooManyAttempts as error:
        response = _form_page(request, site, 429, error, typed)
        response.headers["Retry-After"] = str(60 * MINUTES)
        return response
    except InputError as error:
        return _form_page(request, site, 403, error, typed)
    request.session["browser"] = [normalise_user_name(typed), browser or secrets.token_urlsafe(16)]
    return await _enter(request, site, token, request.query_params.get("next"))


async def _is_from_own_page(request: Request) -> bool:
    """Return whether one of the desk's own pages sent this form.

    A tab that was opened before the latest sign-in has an old guard. Its form is still accepted
    if the browser says where it came from, in a header that no page can set.
    """
    if request.headers.get("sec-fetch-site") == "same-origin":
        return True
    body = await whole_body(request, SMALL_BODY, None)
    given = dict(parse_qsl(body.decode(errors="replace"))).get("guard", "")
    expected = request.session.get("guard", "")
    return bool(expected) and secrets.compare_digest(expected.encode(), given.encode())


def _may_be_signed_in(request: Request, site: Site) -> bool:
    try:
        return current_person(request, site) is not None
    except StoreUnavailable:
        return True


@router.post("/desk/sign-out")
async def leave(request: Request, site: TheSite) -> Response:
    if not await _is_from_own_page(request) and await run_sync(_may_be_signed_in, request, site):
        return site.page(request, "sign_out.html", 403, store_is_down=False)
    # The browser forgets the token first, so that it is signed out even if the store is down.
    if token := request.session.pop("token", None):
        try:
            await run_sync(sign_out, site.store, token)
        except StoreUnavailable as error:
            log.error("%s", error.message)
            return site.page(request, "sign_out.html", 503, store_is_down=True, person=None)
    say_done(request, "You are signed out.")
    return site.redirect("/desk/sign-in")


def _provider(site: Site) -> ProviderClient:
    if site.provider is None:
        raise NotFound("This desk has no OpenID Connect provider.", "sign in with a password.")
    return site.provider


@router.get("/desk/oidc/start")
async def go_to_provider(request: Request, site: TheSite) -> Response:
    provider = _provider(site)
    scheme = "https" if behind_https(request.scope) else "http"
    home = site.settings.public_url or f"{scheme}://{request.headers.get('host', '')}"
    request.session["next"] = own_page(request.query_params.get("next"))
    try:
        return await provider.start(request, home.rstrip("/") + _CALLBACK)
    except InputError as error:
        return _form_page(request, site, 502, error)


@router.get(_CALLBACK)
async def back_from_provider(request: Request, site: TheSite) -> Response:
    provider, address = _provider(site), _address(request, site)
    try:
        identity = await provider.finish(request, partial(is_bound, site.store))
        token = await run_sync(
            sign_in_by_provider,
            *(site.store, identity.subject, identity.name, address, provider.settings.role),
        )
    except StoreUnavailable:
        raise
    except InputError as error:
        return _form_page(request, site, 502 if isinstance(error, ProviderDown) else 403, error)
    return await _enter(request, site, token, request.session.get("next"))
