"""Adding the desk to the server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from claimsift.desk.models import current_model
from claimsift.desk.store import open_store
from claimsift.server.description import request_schema
from claimsift.server.desk import (
    asset_routes,
    claim_page,
    log_pages,
    queue_pages,
    sign_in,
    team_page,
)
from claimsift.server.desk.api import api_router
from claimsift.server.desk.cookies import Cookies
from claimsift.server.desk.provider import ProviderClient
from claimsift.server.desk.refusals import add_refusals
from claimsift.server.desk.site import Site
from claimsift.server.metrics import Metrics
from claimsift.server.settings import DeskSettings, Service


def add_desk(app: FastAPI, service: Service, settings: DeskSettings, metrics: Metrics) -> None:
    """Add the desk's routes. The store must already have its model."""
    store = open_store(settings.store)
    provider = ProviderClient(settings.provider) if settings.provider else None
    site = app.state.site = Site(service, settings, store, metrics, provider)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with store:
            yield

    app.router.lifespan_context = lifespan
    always_secure = (settings.public_url or "").startswith("https:")
    app.add_middleware(Cookies, secret=store.secret, always_secure=always_secure)
    add_refusals(app, site)

    current = current_model(store)
    body = request_schema(current.model, service.limits, current.rules)
    claim = body["content"]["application/json"]["schema"]["properties"]["claims"]["items"]
    claim["description"] = "Every column is needed, as null where blank. Other fields are kept."
    claim["required"] = list(current.names)
    for name in current.names:
        claim["properties"].setdefault(name, {"type": ["string", "integer"]})
    app.include_router(api_router(body))
    for module in (sign_in, queue_pages, claim_page, team_page, log_pages, asset_routes):
        app.include_router(module.router)
