"""The console as one document, so that it needs no other file and works under any path."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

_SCRIPTS = ("common.js", "lists.js", "status.js", "start.js")


def _read(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text(encoding="utf-8")


def _allowed(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


_SCRIPT, _STYLE = "\n".join(map(_read, _SCRIPTS)), _read("style.css")

OPEN = (
    _read("index.html")
    .replace("<style></style>", f"<style>{_STYLE}</style>")
    .replace("<script></script>", f"<script>{_SCRIPT}</script>")
)
LOCKED = OPEN.replace("<body>", "<body data-locked>")  # it asks for the token, and holds no data
HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src {_allowed(_SCRIPT)}; style-src {_allowed(_STYLE)}; "
        "connect-src 'self'; img-src http: https: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
