"""Assembling the server: its routes, its answers to faults, and the gate before them."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route

from claimsift.errors import InputError
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact
from claimsift.web.documents import TooLarge
from claimsift.web.gate import SERVER_FAILED, Gate, refused
from claimsift.web.metrics import Metrics
from claimsift.web.page_routes import add_page
from claimsift.web.predictions import add_prediction_page
from claimsift.web.scoring_routes import (
    METRICS,
    MODEL,
    SCORE,
    FixedModel,
    ModelSource,
    add_scoring_routes,
)
from claimsift.web.settings import Service

_CALLER_LEFT = 499
_HTTP_FAULTS = {
    404: InputError("There is no such route.", "/openapi.json lists the routes."),
    405: InputError(
        "The route does not take this method.", "the Allow header names those that it takes."
    ),
}


def _add_refusals(app: FastAPI, source: ModelSource) -> None:
    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        return refused(source.last.checksum, 413 if isinstance(error, TooLarge) else 422, error)

    @app.exception_handler(HTTPException)
    async def http_fault(request: Request, error: HTTPException) -> Response:
        fault = _HTTP_FAULTS.get(error.status_code, InputError(error.detail))
        response = refused(source.last.checksum, error.status_code, fault)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(ClientDisconnect)
    async def caller_left(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=_CALLER_LEFT)

    @app.exception_handler(500)
    async def failure(request: Request, error: Exception) -> Response:
        """Answer with status 500. Starlette then raises the error again, for the log."""
        return refused(source.last.checksum, 500, SERVER_FAILED)


def _new_app(source: ModelSource, openapi_url: str | None) -> FastAPI:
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
        # It would export paths and the text of errors, and either may hold claim data.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    _add_refusals(app, source)
    return app


def _without_store(service: Service, metrics: Metrics) -> tuple[FastAPI, ModelSource]:
    source = FixedModel(service)
    app = _new_app(source, "/openapi.json")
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
    from claimsift.web.desk.app import add_desk, open_site

    site = open_site(service, metrics)
    app = _new_app(site.model, openapi_url=None)
    add_desk(app, site)
    return app, site.model


def create_app(service: Service) -> Gate:
    """Return the ASGI application: the API and the pages, behind the check of access."""
    metrics = Metrics()
    app, source = (_with_store if service.desk else _without_store)(service, metrics)
    routes = frozenset(route.path for route in app.routes if isinstance(route, Route))
    return Gate(app, service, metrics, routes, lambda: source.last.checksum)
