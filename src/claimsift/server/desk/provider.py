"""Signing in at an OpenID Connect provider. Authlib speaks the protocol and checks the ID token."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import Response

from claimsift.errors import InputError
from claimsift.server.gate import log
from claimsift.server.settings import Provider

_SECONDS = 10
_AGAIN = "try again. If it recurs, tell whoever runs the desk."


class ProviderDown(InputError):
    """The provider gave no usable answer."""


@dataclass(frozen=True)
class Identity:
    """Whom the provider vouches for. `subject` never changes. `name` is None if it gives none."""

    subject: str
    name: str | None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        # Anyone can put text in the callback's address, so it is neither shown nor logged whole.
        log.warning("A sign-in at the provider failed: %.40r", error.error)
        raise InputError("The sign-in was cancelled, or did not go through.", _AGAIN) from error
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:
        log.warning("The provider gave no usable answer: %s", type(error).__name__)
        raise ProviderDown("Your organisation’s sign-in is not answering.", _AGAIN) from error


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
                "timeout": _SECONDS,
            },
        )

    async def start(self, request: Request, callback: str) -> Response:
        with _explained():
            return await self._client.authorize_redirect(request, callback)

    async def finish(self, request: Request) -> Identity:
        field = self.settings.claim
        with _explained():
            token = await self._client.authorize_access_token(request)
            if "id_token" not in token:
                raise ValueError("no ID token")
            signed = told = token["userinfo"]
            if field not in signed and self._client.server_metadata.get("userinfo_endpoint"):
                told = await self._client.userinfo(token=token)
        name = told.get(field)
        # At some providers, people may type in any address as their own.
        vouched = field != "email" or told.get("email_verified") in (True, "true")
        subject = f"{signed['iss']} {signed['sub']}"
        return Identity(subject, name if vouched and isinstance(name, str) else None)
