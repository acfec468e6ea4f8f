"""Keep a browser's session in the desk's one cookie, which Starlette signs."""

import hashlib

from starlette.datastructures import Headers
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

# The cookie lasts longer than a sign-in, so that the limits on failed sign-ins still know the
# browser when it comes back.
_COOKIE_SECONDS = 90 * 24 * 60 * 60


class Cookies:
    """Middleware that provides `request.session`. Behind HTTPS the cookie is marked Secure."""

    def __init__(self, app: ASGIApp, secret: str, always_secure: bool) -> None:
        # Cookies know no ports, so two desks on one host need two names.
        name = f"claimsift-{hashlib.sha256(f'cookie {secret}'.encode()).hexdigest()[:8]}"
        # With this prefix, a browser lets no other subdomain set the cookie.
        self._secure = SessionMiddleware(
            app, secret, f"__Host-{name}", _COOKIE_SECONDS, https_only=True
        )
        self._plain = SessionMiddleware(app, secret, name, _COOKIE_SECONDS)
        self._always_secure = always_secure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        secure = self._always_secure or (scope["type"] == "http" and behind_https(scope))
        await (self._secure if secure else self._plain)(scope, receive, send)


def behind_https(scope: Scope) -> bool:
    """Return whether a proxy says that it speaks HTTPS. Forging that only locks the forger out."""
    return Headers(scope=scope).get("x-forwarded-proto", "").lower().startswith("https")
