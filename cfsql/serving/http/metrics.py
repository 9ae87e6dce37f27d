"""What /metrics tells Prometheus. Several workers add theirs up through a shared folder."""

import os
import time
from contextlib import suppress
from functools import cache

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cfsql.errors import CfsqlError
from cfsql.serving.client import Live

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.events = Counter("cfsql_events", "Events recorded.", registry=registry)
        self._published = Gauge(
            "cfsql_published_timestamp_seconds",
            "When the model that is being served was published.",
            registry=registry,
            multiprocess_mode="mostrecent",
        )
        requests = Histogram(
            "cfsql_request_duration_seconds",
            "The time from a request to its answer.",
            ("route", "status"),
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests = cache(requests.labels)

    def measuring(self, app: ASGIApp) -> ASGIApp:
        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            started = time.perf_counter()

            async def observing(message: Message) -> None:
                if message["type"] == "http.response.start":
                    # The route's pattern holds no id, so the labels stay few.
                    route = getattr(scope.get("route"), "path_format", "other")
                    self._requests(route, message["status"]).observe(time.perf_counter() - started)
                await send(message)

            await app(scope, receive, observing)

        return measured

    def report(self, live: Live) -> Response:
        with suppress(CfsqlError):  # the other figures matter most while the target is down
            self._published.set(live.publication()["published_at"].timestamp())
        registry = self._registry
        if SHARED_FOLDER in os.environ:
            MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
