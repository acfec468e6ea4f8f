"""What all of the desk's routes share: the store, the desk's addresses, and its templates."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC
from functools import cache, partial
from typing import Annotated, Any
from urllib.parse import urlencode, urlsplit

from anyio import CapacityLimiter
from fastapi import Depends, Request
from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.responses import HTMLResponse, RedirectResponse, Response

from claimsift.desk.access.people import ROLES, Role
from claimsift.desk.storage.store import Store
from claimsift.report.page import new_environment
from claimsift.web.desk.asset_routes import ASSET_FOLDER
from claimsift.web.desk.provider import ProviderClient
from claimsift.web.desk.stored_model import StoredModel
from claimsift.web.desk.wording import FILTERS
from claimsift.web.metrics import Metrics
from claimsift.web.settings import DeskSettings, Service

OVERSEERS: tuple[Role, ...] = ("manager", "auditor")
# Each has a label, a path, a key, and the roles that see it.
_SECTIONS = (
    ("Queue", "/", "q", ROLES),
    ("Team", "/desk/team", "t", OVERSEERS),
    ("Log", "/desk/log", "l", OVERSEERS),
)


@cache
def _environment() -> Environment:
    packages = ("claimsift.web.desk", "claimsift.report")
    environment = new_environment(ChoiceLoader([PackageLoader(name) for name in packages]))
    environment.filters.update(FILTERS)
    return environment


@dataclass(frozen=True)
class Lanes:
    """Threads for slow work, so that it waits in a line of its own and the pages stay quick."""

    passwords: CapacityLimiter = field(default_factory=partial(CapacityLimiter, 2))
    small_posts: CapacityLimiter = field(default_factory=partial(CapacityLimiter, 2))
    large_posts: CapacityLimiter = field(default_factory=partial(CapacityLimiter, 1))
    uploads: CapacityLimiter = field(default_factory=partial(CapacityLimiter, 1))


@dataclass(frozen=True)
class Site:
    """One worker's desk."""

    service: Service
    settings: DeskSettings
    store: Store
    model: StoredModel
    metrics: Metrics
    provider: ProviderClient | None
    lanes: Lanes = field(default_factory=Lanes)

    def url(self, path: str, /, **query: object) -> str:
        """The address of one of the desk's paths, under any prefix that a proxy strips."""
        prefix = urlsplit(self.settings.public_url or "").path.rstrip("/")
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{prefix}{path}{'?' if given else ''}{given}"

    def page(self, request: Request, template: str, status: int = 200, **context: Any) -> Response:
        person = getattr(request.state, "person", None)
        if "guard" not in request.session:
            request.session["guard"] = secrets.token_urlsafe()
        shared = {
            "url": self.url,
            "assets": self.url(ASSET_FOLDER),
            "here": request.scope["path"],
            "now": self.store.now().astimezone(getattr(request.state, "zone", UTC)),
            "person": person,
            "sections": [shown for *shown, roles in _SECTIONS if person and person.role in roles],
            "guard_token": request.session["guard"],
            "done": request.session.pop("done", None),
            "error": None,
        }
        return HTMLResponse(_environment().get_template(template).render(shared | context), status)

    def redirect(self, path: str, /, **query: object) -> Response:
        return RedirectResponse(self.url(path, **query), 303)


def say_done(request: Request, message: str, **more: object) -> None:
    """Have the next page say what was done. The cookie carries it, so it holds no claim data."""
    request.session["done"] = {"message": message, **more}


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]
