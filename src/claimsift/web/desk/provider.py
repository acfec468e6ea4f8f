"""Sign a person in at an OpenID Connect provider.

Authlib speaks the protocol and checks the ID token. In this file, "claims" are that protocol's
statements about a person, not insurance claims.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from anyio.to_thread import run_sync
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import Response

from claimsift.errors import InputError
from claimsift.web.refusals import log
from claimsift.web.settings import Provider

_TIMEOUT_SECONDS = 10
_RETRY_HINT = "try again. If it recurs, tell whoever runs the desk."


class ProviderDown(InputError):
    """The provider gave no usable answer."""


@dataclass(frozen=True)
class ProviderIdentity:
    """Whom the provider vouches for. `subject` never changes.

    `name` is None if the provider confirms none, or if the subject already has an account.
    """

    subject: str
    name: str | None


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Log a failure of the protocol or the network, and raise an `InputError` in its place."""
    try:
        yield
    except AuthlibBaseError as error:
        # Anyone can put text in the callback's address, so it is neither shown nor logged whole.
        log.warning("A sign-in at the provider failed: %.40r", error.error)
        raise InputError(
            "The sign-in was cancelled, or did not go through.", _RETRY_HINT
        ) from error
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:
        log.warning("The provider gave no usable answer: %s", type(error).__name__)
        raise ProviderDown("Your organisation’s sign-in is not answering.", _RETRY_HINT) from error


def _verification_flags(claims: Mapping[str, Any]) -> list[object]:
    """List the claims that say whether `email` is verified. Entra ID's is `xms_edov`."""
    return [claims[name] for name in ("email_verified", "xms_edov") if name in claims]


class ProviderClient:
    """The two legs of the authorization code flow, with PKCE and a nonce."""

    def __init__(self, provider: Provider) -> None:
        self.settings = provider
        self._client = OAuth().register(
            "provider",
            client_id=provider.client_id,
            client_secret=provider.secret,
            server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    async def start(self, request: Request, callback: str) -> Response:
        """Return a redirect to the provider, which later sends the browser to `callback`."""
        with _translate_errors():
            return await self._client.authorize_redirect(request, callback)

    async def finish(self, request: Request, is_bound: Callable[[str], bool]) -> ProviderIdentity:
        """Check the provider's answer, and return whom it vouches for.

        `is_bound` tells whether a subject already has an account. Such a person needs no name.
        """
        with _translate_errors():
            token = await self._client.authorize_access_token(request)
            if "id_token" not in token:
                raise ValueError("no ID token")
        id_token = token["userinfo"]
        subject = f"{id_token['iss']} {id_token['sub']}"
        if await run_sync(is_bound, subject):
            return ProviderIdentity(subject, None)
        if self.settings.claim == "email":
            name = await self._verified_email(token)
        else:
            name = id_token.get(self.settings.claim)
        if not isinstance(name, str):
            log.warning("The provider gave no confirmed %s for a new person.", self.settings.claim)
            return ProviderIdentity(subject, None)
        return ProviderIdentity(subject, name)

    async def _verified_email(self, token: Mapping[str, Any]) -> object:
        """Return the person's e-mail address if the provider has verified it, or else None.

        The address and its flag come from the same document, so the flag is about that address.
        """
        claims = token["userinfo"]
        has_userinfo = self._client.server_metadata.get("userinfo_endpoint")
        if has_userinfo and not ("email" in claims and _verification_flags(claims)):
            # Okta gives the flag only here. Authlib refuses an answer whose `sub` is not the ID
            # token's, as section 5.3.2 of OpenID Connect Core requires.
            with _translate_errors():
                claims = await self._client.userinfo(token=token)
        flags = _verification_flags(claims)
        if flags and all(flag in (True, "true") for flag in flags):
            return claims.get("email")
        return None
