"""Assemble the server: its routes, its error handlers, and the gate that guards them.

Without a store, the server scores with one fixed model and keeps nothing. With a store it is a
desk, where investigators work on stored cases.

The gate is middleware that checks access to every route. A `Service` holds the server's settings. A
`ModelSource` gives the model that scores, and its `last` is the one most recently seen.
"""

from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from starlette.routing import Route

from claimsift.errors import InputError
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact
from claimsift.web.gate import Gate
from claimsift.web.metrics import Metrics
from claimsift.web.page_routes import add_page
from claimsift.web.predictions import add_prediction_page
from claimsift.web.refusals import Responder, add_error_handlers, json_refusal
from claimsift.web.scoring_routes import (
    METRICS,
    MODEL,
    SCORE,
    FixedModel,
    ModelSource,
    add_scoring_routes,
)
from claimsift.web.settings import Service


def _new_app(source: ModelSource, respond: Responder, openapi_url: str | None) -> FastAPI:
    """Return an application with no routes yet, whose errors are answered by `respond`."""
    app = FastAPI(
        title="claimsift",
        version=version("claimsift"),
        description=f"Scores from the model with the SHA-256 {source.last.checksum}.",
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        openapi_url=openapi_url,
        # These two pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Telemetry would export paths and the text of errors, and either may hold claim data.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    add_error_handlers(app, respond)
    return app


def _without_store(service: Service, metrics: Metrics) -> tuple[FastAPI, ModelSource]:
    """Return the application that scores with a fixed model, and that model."""
    source = FixedModel(service)

    def respond(request: Request, status: int, error: InputError) -> Response:
        return json_refusal(source.last.checksum, status, error)

    app = _new_app(source, respond, openapi_url="/openapi.json")
    # The gate checks the token. This only tells readers of the schema that there is one.
    secured = [Depends(HTTPBearer(auto_error=False))] if service.token else []
    guards = dict.fromkeys((SCORE, MODEL, METRICS), secured)
    add_scoring_routes(app, source, service.limits, metrics, guards)
    if isinstance(source.model, PredictionArtifact):
        add_prediction_page(app, source.model)
    else:
        add_page(app, service)
    return app, source


def _with_store(service: Service, metrics: Metrics) -> tuple[FastAPI, ModelSource]:
    """Return the desk's application and its store's model. The desk is imported only now."""
    from claimsift.web.desk.app import add_desk, open_site
    from claimsift.web.desk.books import BookSites
    from claimsift.web.desk.error_pages import desk_refusal

    site = open_site(service, metrics)
    # The desk adds its own /openapi.json, which follows the store's current model.
    app = _new_app(site.model, partial(desk_refusal, site), openapi_url=None)
    add_desk(app, site)
    app.state.books = BookSites(site)
    return app, site.model


def create_app(service: Service) -> Gate:
    """Return the ASGI application: the API and the pages, behind the check of access."""
    metrics = Metrics()
    build_app = _with_store if service.desk else _without_store
    app, source = build_app(service, metrics)
    routes = frozenset(route.path for route in app.routes if isinstance(route, Route))
    return Gate(app, service, metrics, routes, lambda: source.last.checksum)
