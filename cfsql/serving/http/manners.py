"""What HTTP clients expect of any server: HEAD, declined upgrades, and errors that name a cause."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cfsql.errors import DataError, UsageError
from cfsql.serving.values import MAX_BODY

_UPGRADE = re.compile(rb"\nupgrade:", re.IGNORECASE)


class Protocol(HttpToolsProtocol):
    """The parser drops the body of a request that offers an upgrade, as Java's client does.

    So it never sees the offer. No valid body changes, since JSON has no line that starts so.
    """

    def data_received(self, data: bytes) -> None:
        super().data_received(_UPGRADE.sub(b"\nignored:", data))


@dataclass
class Manners:
    """Answers HEAD as GET, takes any body for JSON as `curl -d` needs, and limits its size."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method")
        if method == "HEAD":  # the server keeps its own scope, and so leaves the body out
            scope = {**scope, "method": "GET"}
        elif method in ("POST", "PUT"):
            others = [header for header in scope["headers"] if header[0] != b"content-type"]
            scope = {**scope, "headers": [*others, (b"content-type", b"application/json")]}
            receive = _limited(receive)
        await self.app(scope, receive, send)


def _limited(receive: Receive) -> Receive:
    size = 0

    async def receiving() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY:
            raise HTTPException(413, f"A body may have at most {MAX_BODY:,} bytes.")
        return message

    return receiving


async def explain(request: Request, error: Exception) -> Response:
    """The answer to one of cfsql's own errors."""
    if isinstance(error, UsageError | DataError):
        return _problem(str(error), 400 if isinstance(error, UsageError) else 409)
    return _problem(str(error), 503, {"Retry-After": "1"})


async def explain_invalid(request: Request, error: Exception) -> Response:
    """The answer to a request that does not fit its model."""
    return _problem(in_words(cast(RequestValidationError, error).errors()[0]), 400)


def in_words(fault: Mapping[str, Any]) -> str:
    cause = fault.get("ctx", {}).get("error")
    if fault["type"] == "json_invalid":
        return f"The body is not JSON: {cause}."
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
    place = re.sub(r"^(body|query)\.", "", "".join(steps).lstrip("."))
    return str(cause) if isinstance(cause, UsageError) else f"{place}: {fault['msg']}."


def _problem(detail: str, status: int, headers: dict[str, str] | None = None) -> Response:
    # ASCII can carry even a broken character of the request.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
