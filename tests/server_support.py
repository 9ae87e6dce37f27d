"""A real `cfsql serve` on a free port of this machine, and a client for it."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from copy import copy
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest
from postgres_support import free_port
from support import BIN, ROOT

TOKEN = "a-token-for-tests"


class Server:
    def __init__(self, target, *options, token=TOKEN):
        self.target, self.port = target, free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        arguments = [*filter(None, [target]), "--port", self.port, *options]
        self._command = [BIN / "cfsql", "serve", *map(str, arguments)]
        self._environment = os.environ | {"CFSQL_TOKEN": token or ""}

    def start(self):
        self.process = subprocess.Popen(
            self._command, env=self._environment, start_new_session=True
        )
        while self.process.poll() is None:
            with suppress(ConnectionError):
                return self.request("GET", "/health")
            time.sleep(0.05)
        raise AssertionError("The server did not start.")

    def stop(self, how=signal.SIGTERM):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        self.process.wait()

    def request(self, method, path, body=None, authorization=f"Bearer {TOKEN}", headers=None):
        """The status and the answer, parsed if it is JSON."""
        headers = ({"Authorization": authorization} if authorization else {}) | (headers or {})
        sent = json.dumps(body) if isinstance(body, dict | list) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, sent, headers)
            response = connection.getresponse()
            is_json = response.getheader("Content-Type") == "application/json" and method != "HEAD"
            return response.status, json.load(response) if is_json else response.read().decode()

    def answer(self, path="/recommend", **parameters):
        status, answer = self.request("GET", f"{path}?{urlencode(parameters, doseq=True)}")
        assert status == 200, answer
        return answer

    def ids(self, path="/recommend", **parameters):
        return [one["item_id"] for one in self.answer(path, **parameters)["items"]]


@contextmanager
def serving(target, *options, **settings):
    server = Server(target, *options, **settings)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@contextmanager
def behind_nginx(server):
    """A client for nginx, which runs the manual's recipe in front of the server."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("nginx is not installed")
    [recipe] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)
    proxy, folder = copy(server), Path("nginx").absolute()
    proxy.port = free_port()
    proxy.url = f"http://127.0.0.1:{proxy.port}/cfsql/"
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folder.mkdir()
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log access.log; "
        + "".join(f"{module}_temp_path {module}; " for module in modules)
        + f"server {{ listen 127.0.0.1:{proxy.port}; "
        + recipe.replace(":8000", f":{server.port}")
        + "} }"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while nginx.poll() is None and not _answers(proxy):
                time.sleep(0.05)
            yield proxy
        finally:
            nginx.terminate()


def _answers(proxy):
    with suppress(ConnectionError):
        return proxy.request("GET", "/cfsql/health")
