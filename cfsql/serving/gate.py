"""Which requests need the token."""

from base64 import b64decode
from dataclasses import dataclass
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send


@dataclass
class Gate:
    """Writes always need it. On a public address reads do too, but for /health."""

    app: ASGIApp
    token: str | None
    is_public: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        is_read = scope["method"] in ("GET", "HEAD")
        if is_read and (not self.is_public or scope["path"] == "/health"):
            return None
        if not self.token:
            detail = "Writes are off. Start the server with a token in CFSQL_TOKEN."
            return JSONResponse({"detail": detail}, 403)
        if compare_digest(_presented(Headers(scope=scope), is_read), self.token.encode()):
            return None
        detail = "The token is missing or wrong. Send it as Authorization: Bearer TOKEN."
        challenge = 'Basic realm="cfsql", charset="UTF-8"' if is_read else "Bearer"
        return JSONResponse({"detail": detail}, 401, headers={"WWW-Authenticate": challenge})


def _presented(headers: Headers, is_read: bool) -> bytes:
    """A browser asks for the token as a password. It would then send that for any other site's
    form too, so a password opens only reads."""
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return secret.strip().encode("latin-1")
    try:
        return (
            b64decode(secret).partition(b":")[2] if scheme.lower() == "basic" and is_read else b""
        )
    except ValueError:
        return b""
