"""Who may ask what. A token guards all but /health; without one, only this machine may read."""

import hmac
import ipaddress
import re
from base64 import b64decode
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cfsql.serving.console import page

COOKIE = "cfsql_console"

_FORWARDING = re.compile(r"forwarded|^via$|(real|client|connecting)-ip$|^x-(original|envoy)-")
_HOST = re.compile(r"\[(.*)\](?::\d*)?|([^:]*)(?::\d*)?")
_SET_A_TOKEN = "Start the server with a token in CFSQL_TOKEN."


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def console_pass(token: str) -> str:
    """The console's cookie. It opens nothing else, so the browser need not keep the token."""
    return hmac.new(token.encode(), b"console", "sha256").hexdigest()


@dataclass
class Gate:
    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] != "/health":
            request = HTTPConnection(scope)
            refusal = _stranger(request, self.token) if self.token else _outsider(request)
        await (refusal or self.app)(scope, receive, send)


def _is_read(request: HTTPConnection) -> bool:
    return bool(request.scope["method"] == "GET" or request.scope["path"] == "/rank")


def _outsider(request: HTTPConnection) -> Response | None:
    """The refusal of a server without a token, if any."""
    host = _HOST.fullmatch(request.headers.get("host", "localhost"))
    if not (host and is_loopback(host[1] or host[2] or "")):
        detail = "Without a token, the server answers only as localhost."
    elif any(map(_FORWARDING.search, request.headers)):
        detail = "Without a token, the server answers no proxy."
    elif not _is_read(request):
        detail = "Writes are off."
    else:
        return None
    return JSONResponse({"detail": f"{detail} {_SET_A_TOKEN}"}, 403)


def _stranger(request: HTTPConnection, token: str) -> Response | None:
    """The refusal of a server with a token, if any."""
    if hmac.compare_digest(_presented(request), token.encode()):
        return None
    path, is_read = request.scope["path"], _is_read(request)
    is_console = path == "/" or path.startswith("/console/")
    cookie = request.cookies.get(COOKIE, "").encode()
    if is_console and is_read and hmac.compare_digest(cookie, console_pass(token).encode()):
        return None
    # Basic makes a browser ask for a password, and the console has a form of its own.
    scheme = 'Basic realm="cfsql", charset="UTF-8"' if is_read and not is_console else "Bearer"
    challenge = {"WWW-Authenticate": scheme}
    if path == "/" and "text/html" in request.headers.get("accept", ""):
        return Response(page.LOCKED, 401, page.HEADERS | challenge, "text/html")
    detail = "The token is missing or wrong. Send it as Authorization: Bearer TOKEN."
    return JSONResponse({"detail": detail}, 401, challenge)


def _presented(request: HTTPConnection) -> bytes:
    """A browser sends a password with any other site's form too, so a password opens only reads."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return secret.strip().encode("latin-1")
    if scheme.lower() != "basic" or not _is_read(request):
        return b""
    try:
        return b64decode(secret).partition(b":")[2]
    except ValueError:
        return b""
