"""The application: its routes, what stands before them, and its description."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

from cfsql import __version__
from cfsql.errors import CfsqlError
from cfsql.serving.client import Live
from cfsql.serving.http import console_routes, manners, routes
from cfsql.serving.http.gate import Gate
from cfsql.serving.http.metrics import Metrics


def create_app(live: Live, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with live:
            yield

    app = FastAPI(
        title="cfsql",
        version=__version__,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own pages of documentation would fetch their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        # A proxy may serve all this under a path that the server does not know.
        servers=[{"url": "."}],
        redirect_slashes=False,
    )
    metrics = Metrics()
    routes.add_reads(app.router, live, metrics)
    routes.add_writes(app.router, live, metrics)
    console_routes.add_console(app.router, live, token)
    _correct_description(app, token)
    app.add_exception_handler(CfsqlError, manners.explain)
    app.add_exception_handler(RequestValidationError, manners.explain_invalid)
    app.add_middleware(Gate, token=token)
    app.add_middleware(metrics.measuring)
    app.add_middleware(manners.Manners)
    return app


def _correct_description(app: FastAPI, token: str | None) -> None:
    """Adds the token, and takes out the unused 422. FastAPI keeps the description so edited."""
    described = app.openapi()
    for unused in ("HTTPValidationError", "ValidationError"):
        del described["components"]["schemas"][unused]
    scheme = {"type": "http", "scheme": "bearer", "description": "The server's CFSQL_TOKEN."}
    described["components"]["securitySchemes"] = {"token": scheme}
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            is_open = path == "/health" or (not token and (method == "get" or path == "/rank"))
            operation["security"] = [] if is_open else [{"token": []}]
