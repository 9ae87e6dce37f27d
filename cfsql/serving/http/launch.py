"""`cfsql serve`: checks the settings, and runs the server in a process that holds no DuckDB."""

import json
import os
import socket
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NoReturn

from cfsql.errors import CfsqlError, UsageError, check_range
from cfsql.serving import trial
from cfsql.serving.client import live

if TYPE_CHECKING:
    from fastapi import FastAPI

# The settings reach each worker through the environment, where other users cannot read a password.
_SETTINGS = "CFSQL_SERVE"
_GRACE_SECONDS = 3  # for the requests under way after SIGTERM, so that a stalled one holds no exit


def serve(
    target: str, host: str, port: int, workers: int, standing: Mapping[str, Any], **options: Any
) -> NoReturn:
    """Replaces this process with the server.

    `standing` is the [trial] of a site's file, and `options` are those of `cfsql.live`.
    """
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise CfsqlError("serve needs an extra: pip install 'cfsql[serve]'.")
    check_range("--port", port, 1, 65_535, whole=True)
    check_range("--workers", workers, 1, 256, whole=True)
    from cfsql.serving.http.gate import is_loopback

    if not (is_loopback(host) or _token()):
        raise UsageError(
            f"Other machines can reach {host}, so every request must bring a token. "
            "Put a long, random one in CFSQL_TOKEN."
        )
    _check_free(host, port)
    _start_any_trial(target, standing, options)
    settings = {
        "live": options | {"target": target, "new_trial": False},
        "uvicorn": {"host": host, "port": port, "workers": workers},
    }
    os.environ[_SETTINGS] = json.dumps(settings)
    os.execv(sys.executable, [sys.executable, "-P", "-m", __name__])


def _start_any_trial(target: str, standing: Mapping[str, Any], options: dict[str, Any]) -> None:
    """Once for all workers. --control wins over the file's trial."""
    if not standing or options["control"] is not None:
        live(target, **options).close()
        return
    others = {name: value for name, value in options.items() if name != "new_trial"}
    with live(target, **others) as opened:
        if options["new_trial"]:
            trial.end_standing(opened.target)
        trial.set_standing(opened.target, **standing)


def _token() -> str | None:
    return os.environ.get("CFSQL_TOKEN", "").strip() or None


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
    from cfsql.serving.http.app import create_app

    return create_app(live(**json.loads(os.environ[_SETTINGS])["live"]), _token())


def _run() -> None:
    import uvicorn

    from cfsql.serving.http.manners import Protocol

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
            "cfsql.serving.http.launch:worker_app",
            factory=True,
            http=Protocol,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
            access_log=False,
            log_level="warning",
            **where,
        )


if __name__ == "__main__":
    _run()
