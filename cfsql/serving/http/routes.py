"""The routes of the API. Each reads the request's values, and calls one method of `Live`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from cfsql.errors import CfsqlError
from cfsql.serving import values
from cfsql.serving.client import Live
from cfsql.serving.http import models
from cfsql.serving.http.metrics import Metrics
from cfsql.serving.http.models import RecommendQuery, SimilarQuery

Answer = TypeVar("Answer")

_PROBLEMS = {
    400: "The request is at fault.",
    401: "The server has a token, and the request does not bring it.",
    403: "The server has no token, and this is a write or comes from elsewhere.",
    409: "The target cannot do this, as when the table is a view of the shop's own.",
    413: f"The body has more than {values.MAX_BODY:,} bytes.",
    503: "The target cannot be used at the moment.",
}


class Lane:
    """Threads for one kind of work, so that its waiting holds up no other kind."""

    def __init__(self, threads: int) -> None:
        self._threads = CapacityLimiter(threads)

    async def __call__(self, call: Callable[..., Answer], *given: Any, **named: Any) -> Answer:
        return await to_thread.run_sync(partial(call, *given, **named), limiter=self._threads)


def _answers(model: type | None, *statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`. Every route but /health passes the gate."""
    problems: dict[int | str, dict[str, Any]] = {
        status: {"model": models.Problem, "description": _PROBLEMS[status]}
        for status in sorted({401, 403, *statuses})
    }
    return {200: {"model": model}, **problems} if model else problems


def add_reads(routes: APIRouter, live: Live, metrics: Metrics) -> None:
    reading = Lane(8)

    async def read(call: Callable[..., Answer], *given: Any) -> Answer:
        # SQLite answers sooner than another thread could be woken.
        return call(*given) if live.is_in_process else await reading(call, *given)

    def with_arm(answer: dict[str, Any], user: object, placement: str | None) -> Response:
        arm = live.arm(user, placement)
        return JSONResponse(answer | {"arm": arm} if arm else answer)

    def recommended(asked: RecommendQuery) -> Response:
        page = live.recommend(items=asked.item, **asked.model_dump(exclude={"item"}))
        return with_arm({"items": page, "next": page.next}, asked.user, asked.placement)

    def neighbours(asked: SimilarQuery) -> Response:
        page = live.similar(**asked.model_dump())
        return JSONResponse({"items": page, "next": page.next})

    def ranked(asked: models.Ranking) -> Response:
        items = live.rank(asked.user, asked.items, placement=asked.placement)
        return with_arm({"items": items}, asked.user, asked.placement)

    def checked() -> Response:
        try:
            live.check()
            published_at = live.publication()["published_at"]
        except CfsqlError:
            return JSONResponse({"status": "unavailable"}, 503)
        return JSONResponse({"status": "ok", "published_at": published_at.isoformat()})

    pages = _answers(models.PageOfItems, 400, 503)

    @routes.get("/recommend", responses=pages, openapi_extra=RecommendQuery.described())
    async def recommend(request: Request) -> Response:
        """The list of a user, of a visit, of both, or of no one."""
        return await read(recommended, RecommendQuery.of(request))

    @routes.get("/similar", responses=pages, openapi_extra=SimilarQuery.described())
    async def similar(request: Request) -> Response:
        """An item's neighbours, without what the user has had. An unknown item has none."""
        return await read(neighbours, SimilarQuery.of(request))

    @routes.post("/rank", responses=_answers(models.Items, 400, 413, 503))
    async def rank(asked: models.Ranking) -> Response:
        """Each of the items once, in the user's order, with unknown ones last. It is a read."""
        return await read(ranked, asked)

    @routes.get("/health", responses={status: {"model": models.Health} for status in (200, 503)})
    async def health() -> Response:
        """200 if the target can be used, and 503 if not. It never needs the token."""
        return await reading(checked)

    @routes.get("/metrics", response_class=PlainTextResponse, responses=_answers(None))
    async def prometheus() -> Response:
        """Requests, their times, recorded events and the publication's time, for Prometheus."""
        return await reading(metrics.report, live)


def add_writes(routes: APIRouter, live: Live, metrics: Metrics) -> None:
    # A target has eight connections. These lanes and the console's leave one for lists.
    writing, merging, erasing = Lane(3), Lane(1), Lane(1)

    @routes.post("/events", responses=_answers(models.Recorded, 400, 409, 413, 503))
    async def record(body: Annotated[models.Events, Body()]) -> Response:
        """Stores one event, or all of an array or none. The answer comes once they are on disk."""
        events = body if isinstance(body, list) else [body]
        new = await writing(live.record_all, [one.model_dump(exclude_none=True) for one in events])
        metrics.events.inc(new)
        return JSONResponse({"recorded": len(events)})

    @routes.put("/items/{item_id:path}", responses=_answers(models.Available, 400, 409, 413, 503))
    async def set_available(item_id: str, body: models.Availability) -> Response:
        """Takes an item out of all lists, or lets it back in."""
        await writing(live.set_available, item_id, body.available)
        return JSONResponse({"item_id": item_id, "available": body.available})

    merges = _answers(models.Merged, 400, 409, 413, 503)

    @routes.post("/users/{user_id:path}/merge", responses=merges)
    async def merge(user_id: str, body: models.Merging) -> Response:
        """Joins a visitor's history to the user who has logged in."""
        into = values.text("into", body.into)
        moved = await merging(live.merge, user_id, into)
        return JSONResponse({"merged": user_id, "into": into, "events": moved})

    @routes.delete("/users/{user_id:path}", responses=_answers(models.Erased, 400, 503))
    async def erase(user_id: str) -> Response:
        """Deletes all that the target has of a user, and keeps their earlier events out."""
        await erasing(live.erase, user_id)
        return JSONResponse({"erased": user_id})
