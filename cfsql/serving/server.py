"""The HTTP routes. Each reads the request's values, and calls one method of `Live`."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from cfsql import __version__
from cfsql.errors import CfsqlError, DataError, UsageError, check_choice
from cfsql.serving import openapi, values
from cfsql.serving.client import Live
from cfsql.serving.gate import Gate
from cfsql.serving.metrics import Metrics
from cfsql.serving.preview import PAGE, PAGE_HEADERS, Preview

Answer = TypeVar("Answer")


def create_app(live: Live, preview: Preview, token: str | None, is_public: bool) -> FastAPI:
    """`is_public` means that other machines can reach it, so that reads need the token too."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with live:
            yield

    # FastAPI's own pages of documentation would fetch their scripts from other hosts.
    app = FastAPI(
        title="cfsql", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan
    )
    metrics = Metrics()
    _add_reads(app.router, live, metrics)
    _add_writes(app.router, live, metrics)
    _add_preview(app.router, preview)
    openapi.add_token(app)
    app.add_exception_handler(CfsqlError, _explain)
    app.add_middleware(Gate, token=token, is_public=is_public)
    app.add_middleware(metrics.measuring)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, UsageError | DataError):
        status = 400 if isinstance(error, UsageError) else 409
        return Response(json.dumps({"detail": str(error)}), status, media_type="application/json")
    return JSONResponse({"detail": str(error)}, 503, headers={"Retry-After": "1"})


def _add_reads(routes: APIRouter, live: Live, metrics: Metrics) -> None:
    async def read(call: Callable[..., Answer], **arguments: Any) -> Answer:
        # SQLite answers sooner than another thread could be woken.
        if live.is_in_process:
            return call(**arguments)
        return await run_in_threadpool(call, **arguments)

    @routes.get("/recommend", openapi_extra=openapi.RECOMMEND)
    async def recommend(request: Request) -> Response:
        """The list of a user, of a visit, of both, or of no one."""
        asked = _Query(request, "user", "item", "n", "exclude")
        user = asked.one("user")
        items = await read(live.recommend, user=user, items=asked.all("item"), **asked.rules())
        arm = live.arm(user)
        return JSONResponse({"items": items, "arm": arm} if arm else {"items": items})

    @routes.get("/similar", openapi_extra=openapi.SIMILAR)
    async def similar(request: Request) -> Response:
        """An item's neighbours. An unknown item has none."""
        asked = _Query(request, "item", "n", "exclude")
        if (item := asked.one("item")) is None:
            raise UsageError("Say which item, as in /similar?item=101.")
        return JSONResponse({"items": await read(live.similar, item=item, **asked.rules())})

    @routes.get("/health")
    async def health() -> Response:
        """200 if the publication can be read, and 503 if not. It never needs the token."""
        try:
            published = await read(live.publication)
        except CfsqlError:
            return JSONResponse({"status": "unavailable"}, 503)
        return JSONResponse({"status": "ok", "published_at": published["published_at"].isoformat()})

    @routes.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """Requests, their times, recorded events and the publication's time, for Prometheus."""
        return metrics.report(live)


def _add_writes(routes: APIRouter, live: Live, metrics: Metrics) -> None:
    @routes.post("/events", openapi_extra=openapi.EVENTS)
    async def record(request: Request) -> Response:
        """Stores one event, or all of an array or none. The answer comes once they are on disk."""
        body = await _json(request)
        events = body if isinstance(body, list) else [body]
        if not all(isinstance(one, dict) for one in events):
            raise UsageError("An event is an object with user_id and item_id.")
        if len(events) > values.MAX_EVENTS:
            raise UsageError(f"A request may have at most {values.MAX_EVENTS:,} events.")
        await run_in_threadpool(live.record_all, events)
        metrics.events.inc(len(events))
        return JSONResponse({"recorded": len(events)})

    @routes.put("/items/{item_id:path}", openapi_extra=openapi.AVAILABILITY)
    async def set_available(item_id: str, request: Request) -> Response:
        """Takes an item out of all lists, or lets it back in."""
        body = await _json(request)
        if body not in ({"available": True}, {"available": False}):
            raise UsageError('The body must be {"available": false} or {"available": true}.')
        await run_in_threadpool(live.set_available, item_id, body["available"])
        return JSONResponse({"item_id": item_id, "available": bool(body["available"])})

    @routes.delete("/users/{user_id:path}")
    def erase(user_id: str) -> Response:
        """Deletes all that the target has of a user, and keeps them out of later publications."""
        live.erase(user_id)
        return JSONResponse({"erased": user_id})


def _add_preview(routes: APIRouter, preview: Preview) -> None:
    @routes.get("/", include_in_schema=False)
    def page() -> Response:
        return Response(PAGE, media_type="text/html", headers=PAGE_HEADERS)

    @routes.get("/preview/search", include_in_schema=False)
    def search(request: Request) -> Response:
        return JSONResponse(preview.search(_Query(request, "text").one("text")))

    @routes.get("/preview/lists", include_in_schema=False)
    def lists(request: Request) -> Response:
        asked = _Query(request, "user", "item")
        return JSONResponse(preview.lists(asked.one("user"), asked.all("item")))


async def _json(request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > values.MAX_BODY:
            raise HTTPException(413, f"A body may have at most {values.MAX_BODY:,} bytes.")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The body is not JSON: {error}.") from error


class _Query:
    """A request's parameters. An empty one counts as not given, as a template leaves it."""

    def __init__(self, request: Request, *known: str) -> None:
        self._given: dict[str, list[str]] = defaultdict(list)
        for name, value in request.query_params.multi_items():
            if not name.startswith("filter."):
                check_choice("A parameter", name, (*known, "filter.COLUMN"))
            if value:
                self._given[name].append(value)

    def all(self, name: str) -> list[str]:
        return self._given.get(name, [])

    def one(self, name: str) -> str | None:
        if len(given := self.all(name)) > 1:
            raise UsageError(f"{name} is given {len(given)} times. Give it once.")
        return given[0] if given else None

    def rules(self) -> dict[str, Any]:
        n = self.one("n") or "10"
        filter = {
            name.removeprefix("filter."): given
            for name, given in self._given.items()
            if name.startswith("filter.")
        }
        is_number = n.isdecimal() and len(n) < 10
        return {"n": int(n) if is_number else n, "exclude": self.all("exclude"), "filter": filter}
