"""`cfsql serve`: checks the settings, and runs the server in a process that holds no DuckDB."""

import ipaddress
import json
import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NoReturn

from cfsql.errors import CfsqlError, UsageError, check_range
from cfsql.serving.client import live

if TYPE_CHECKING:
    from fastapi import FastAPI

# The settings reach each worker through the environment, where other users cannot read a password.
_SETTINGS = "CFSQL_SERVE"


def serve(target: str, host: str, port: int, workers: int, **options: Any) -> NoReturn:
    """Replaces this process with the server. `options` are those of `cfsql.live`."""
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise CfsqlError("serve needs an extra: pip install 'cfsql[serve]'.")
    check_range("--port", port, 1, 65_535, whole=True)
    check_range("--workers", workers, 1, 256, whole=True)
    is_public = _is_public(host)
    if is_public and not _token():
        raise UsageError(
            f"Other machines can reach {host}, so every request must bring a token. "
            "Put a long, random one in CFSQL_TOKEN."
        )
    _check_free(host, port)
    live(target, **options).close()  # any trial starts here, once for all workers
    settings = {
        "live": options | {"target": target, "new_trial": False},
        "uvicorn": {"host": host, "port": port, "workers": workers},
        "is_public": is_public,
    }
    os.environ[_SETTINGS] = json.dumps(settings)
    os.execv(sys.executable, [sys.executable, "-P", "-m", __name__])


def _token() -> str | None:
    return os.environ.get("CFSQL_TOKEN", "").strip() or None


def _is_public(host: str) -> bool:
    try:
        return host != "localhost" and not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return True


def _check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise CfsqlError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from error


def worker_app() -> "FastAPI":
    from cfsql.serving.preview import Preview
    from cfsql.serving.server import create_app

    settings = json.loads(os.environ[_SETTINGS])
    preview = Preview(live(settings["live"]["target"]))
    return create_app(live(**settings["live"]), preview, _token(), settings["is_public"])


def _run() -> None:
    import uvicorn

    where = json.loads(os.environ[_SETTINGS])["uvicorn"]
    host = f"[{where['host']}]" if ":" in where["host"] else where["host"]
    writes = "" if _token() else " Writes are off, since CFSQL_TOKEN is not set."
    print(f"Serving at http://{host}:{where['port']}/ until Ctrl-C.{writes}", file=sys.stderr)
    with ExitStack() as stack:
        if where["workers"] > 1:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="cfsql-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        # There is no access log: it would keep users' ids where no erasure reaches them.
        uvicorn.run(
            "cfsql.serving.launch:worker_app",
            factory=True,
            access_log=False,
            log_level="warning",
            **where,
        )


if __name__ == "__main__":
    _run()
