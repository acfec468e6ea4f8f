"""What every request passes through: the check of access, the headers, the count and the log."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimsift.errors import InputError
from claimsift.web.access import objection
from claimsift.web.documents import refusal
from claimsift.web.metrics import Metrics
from claimsift.web.refusal_page import STYLE_HASH, refusal_page
from claimsift.web.settings import Service

HEALTH = "/healthz"
MODEL_HEADER = "X-Model-SHA256"
JSON = "application/json"
SERVER_FAILED = InputError("The server failed.", "try again. If it recurs, see the server's log.")
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {STYLE_HASH}; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action '{forms}'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CHALLENGES = ('Basic realm="claimsift"', 'Bearer realm="claimsift"')

log = logging.getLogger("claimsift.server")


def refused(checksum: str, status: int, error: InputError, as_page: bool = False) -> Response:
    response = (
        HTMLResponse(refusal_page(status, error), status)
        if as_page
        else Response(refusal(checksum, error), status, media_type=JSON)
    )
    for challenge in _CHALLENGES if status == 401 else ():
        response.headers.append("WWW-Authenticate", challenge)
    return response


@dataclass(frozen=True)
class Gate:
    """Middleware around the whole application, so that even a failure's answer passes it."""

    app: ASGIApp
    service: Service
    metrics: Metrics
    routes: frozenset[str]
    checksum: Callable[[], str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _POLICY.format(forms="self" if self.service.desk else "none")
                marks = MutableHeaders(scope=message)
                marks.update({"Content-Security-Policy": policy, **_HEADERS})
                marks.setdefault("Cache-Control", "no-store")
                marks.setdefault(MODEL_HEADER, self.checksum())
                self._record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        app, headers = self.app, Headers(scope=scope)
        if scope["path"] != HEALTH and (no := objection(self.service, headers)):
            # Some HTTP libraries ask for HTML by default, so the API's routes never give it.
            as_page = scope["path"] == "/" and "text/html" in headers.get("accept", "")
            app = refused(self.checksum(), *no, as_page)
        await app(scope, receive, send_marked)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # A caller may put anything in a path or a method, so only known ones are written down.
        path = scope["path"] if scope["path"] in self.routes else "other"
        route = str(getattr(scope.get("route"), "path_format", path))
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self.metrics.count_request(route, status, seconds)
        if route != HEALTH:
            log.info("%s %s %d %.1f ms", method, route, status, 1000 * seconds)
