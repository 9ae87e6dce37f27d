"""A real `cfsql serve` on a free port of this machine, and a client for it."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode

from postgres_support import free_port
from support import BIN

TOKEN = "a-token-for-tests"


class Server:
    def __init__(self, target, *options, token=TOKEN):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self._command = [BIN / "cfsql", "serve", target, "--port", *map(str, (self.port, *options))]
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

    def request(self, method, path, body=None, authorization=f"Bearer {TOKEN}"):
        """The status and the answer, parsed if it is JSON."""
        headers = {"Authorization": authorization} if authorization else {}
        sent = json.dumps(body) if isinstance(body, dict | list) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, sent, headers)
            response = connection.getresponse()
            is_json = response.getheader("Content-Type") == "application/json"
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
