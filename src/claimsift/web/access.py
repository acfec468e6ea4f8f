"""Decide who may call the server: the token's holder or, with no token, a program on this machine.

A desk is a server with a store of claims and cases. It also has named tokens and people's accounts,
which its own routes check.
"""

import base64
import hashlib
import hmac
import ipaddress
import re
from collections.abc import Mapping

from claimsift.errors import InputError
from claimsift.web.settings import Service

TOKEN_VARIABLE = "CLAIMSIFT_TOKEN"
# A desk refuses a token with fewer characters, or fewer different characters, than these.
_MIN_DESK_TOKEN_LENGTH = 24
_MIN_DISTINCT_CHARACTERS = 8
# A Host header: an IPv6 address in brackets (group 1) or another name (group 2), and any port.
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::[0-9]*)?")


def is_loopback(host: str) -> bool:
    """Return whether the host is this machine. No name is looked up, as others may control DNS."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def token_for(host: str, environment: Mapping[str, str], has_store: bool = False) -> str | None:
    """Return the API token from the environment, or None if none is set. Refuse an unsafe setup.

    `host` is the address to listen on. A server without a store needs a token unless it listens
    only on loopback. A desk (`has_store`) needs none, because it has its own named tokens, but
    refuses a weak one.
    """
    token = environment.get(TOKEN_VARIABLE, "").strip()
    is_weak = len(token) < _MIN_DESK_TOKEN_LENGTH or len(set(token)) < _MIN_DISTINCT_CHARACTERS
    if has_store and token and is_weak:
        raise InputError(
            f"{TOKEN_VARIABLE} is too short or too simple for a desk, where it opens every claim.",
            f"give it at least {_MIN_DESK_TOKEN_LENGTH} random characters, or unset it and use "
            "claimsift desk token add.",
        )
    if not (token or has_store or is_loopback(host)):
        raise InputError(
            f'--host "{host}" lets other machines in, and {TOKEN_VARIABLE} is not set.',
            f"put a long random token in the environment variable {TOKEN_VARIABLE}, "
            "or leave out --host.",
        )
    if not (token.isascii() and token.isprintable()):
        raise InputError(
            f"{TOKEN_VARIABLE} has characters that an HTTP header cannot carry.",
            "use ASCII letters, digits and punctuation.",
        )
    return token or None


def offered_secret(authorization: str) -> bytes:
    """Return a bearer token, or the password of a browser's prompt with any user name."""
    scheme, _, value = authorization.strip().partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return value.strip().encode() if scheme.lower() == "bearer" else b""


def has_token(token: str, authorization: str) -> bool:
    """Return whether an Authorization header carries the token."""
    # Digests are of one length, so the time taken does not tell the token's.
    expected = hashlib.sha256(token.encode()).digest()
    offered = hashlib.sha256(offered_secret(authorization)).digest()
    return hmac.compare_digest(expected, offered)


def _from_another_site(headers: Mapping[str, str]) -> bool:
    """Return whether a browser sent the request for a page of another origin."""
    # Behind a proxy that rewrites Host, only the browser knows that the page is our own.
    if "origin" not in headers or headers.get("sec-fetch-site") == "same-origin":
        return False
    return headers["origin"].partition("://")[2].lower() != headers.get("host", "").lower()


def access_denial(service: Service, headers: Mapping[str, str]) -> tuple[int, InputError] | None:
    """Return the (HTTP status, error) with which to refuse a request, or None to let it through.

    A desk that has a token, or that other machines can reach, lets the request through, since each
    of its routes checks the caller itself.
    """
    token = service.token
    desk = service.desk
    if _from_another_site(headers):
        message = "The request comes from another site's page."
        return 403, InputError(message, "call the API from a server, or use this server's page.")
    if desk is not None and (token or desk.is_public):
        return None
    if token is not None:
        if has_token(token, headers.get("authorization", "")):
            return None
        hint = 'send "Authorization: Bearer TOKEN". In a browser, give the token as the password.'
        return 401, InputError("The token is absent or wrong.", hint)
    # A hostile page can point a name of its own at 127.0.0.1, but it cannot forge Host.
    host = _HOST.fullmatch(headers.get("host", ""))
    if host and is_loopback(host[1] or host[2]):
        return None
    hint = f"use localhost or 127.0.0.1, or start the server with {TOKEN_VARIABLE} set."
    return 403, InputError("Without a token, the server answers only to local names.", hint)
