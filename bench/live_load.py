"""`cfsql serve` under wrk on loopback: its rate, and what publications and kills do to it."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from typing import Any

import cfsql
from bench import measure
from bench.measure import show
from cfsql.serving import publications, schema, target_at
from cfsql.serving.target import Row

_SECONDS = 4
_TOKEN = "for-the-benchmark"
_SLICE = 2_000  # the users and items that have rows in each of the ten publications
_WATCHED = 10**9  # a user who has no events, and user 0's list
_WRK = """
local users, items, cart = {users}, {items}, {cart}
wrk.headers.Authorization = "Bearer {token}"
request = function()
    local user = math.random(0, users)
    if math.random(20) == 1 then
        local event = string.format('{{"user_id": %d, "item_id": %d}}', user, math.random(0, items))
        return wrk.format("POST", "/events", nil, event)
    end
    local path = "/recommend?user=" .. user
    for _ = 1, cart do path = path .. "&item=" .. math.random(0, items) end
    return wrk.format("GET", path)
end
"""


@dataclass(frozen=True)
class Load:
    published: Path
    folder: Path
    users: int  # the highest id
    items: int

    def rates(self) -> None:
        """The two servers take turns, so that a noisy moment hits both."""
        plain, trial = (shutil.copy(self.published, self.folder / f"{n}.sqlite") for n in "ab")
        rows = []
        with _serving(plain) as one, _serving(trial, "--control", "0.1") as other:
            for server in (one, other):
                measure.run(self._wrk(server, 3, 2))  # warms up
            for name, server, cart in (
                ("/health", one, None),
                ("a user's list", one, 0),
                ("the same, with --control 0.1", other, 0),
                ("a user with three new items", one, 3),
                ("the same, with --control 0.1", other, 3),
            ):
                memory, busy = server.megabytes(), server.cpu_seconds()
                report = measure.run(self._wrk(server, cart, _SECONDS)).output
                requests, busy = _sum(r"(\d+) requests in", report), server.cpu_seconds() - busy
                failed = _sum(r"(?:responses:|timeout|read) (\d+)", report)
                slow = re.findall(r"99%\s+(\S+)", report)[0]
                cost = [requests / _SECONDS, requests / busy, slow, failed]
                rows.append([name, *cost, f"{memory:.1f}, then {server.megabytes():.1f}"])
        headers = ("requests", "a second", "a CPU second", "99% within", "failed", "MB")
        show("wrk, with 4 connections; one request in twenty is an event", headers, rows)

    def _wrk(self, server: "_Server", cart: int | None, seconds: int) -> list[str]:
        command = ["wrk", "-t1", "-c4", f"-d{seconds}s", "--latency"]
        url = f"http://127.0.0.1:{server.port}"
        if cart is None:
            return [*command, f"{url}/health"]
        script = self.folder / "requests.lua"
        text = _WRK.format(cart=cart, token=_TOKEN, users=self.users, items=self.items)
        script.write_text(f"math.randomseed(os.time())\n{text}")
        return [*command, "-s", str(script), url]

    def upheavals(self) -> None:
        """Ten publications under wrk, with a kill after every second one. A client watches."""
        target, whole = self.folder / "changing.sqlite", set()
        for version in (1, 0):
            self._publish(target, version)
            with cfsql.live(target) as live:
                whole.add(tuple(one["item_id"] for one in live.recommend(_WATCHED, [1])))
        watcher, outages, requests, refused = _Watcher(), [], 0, 0
        with _serving(target) as server, ThreadPoolExecutor(1) as thread:
            watching = thread.submit(watcher.watch, server)
            try:
                for _ in range(5):
                    command = self._wrk(server, 3, 120)
                    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
                        self._publish(target, 1)
                        self._publish(target, 0)
                        killed = time.monotonic()
                        server.kill()
                        wrk.send_signal(signal.SIGINT)
                        report = wrk.communicate()[0]
                    requests += _sum(r"(\d+) requests in", report)
                    refused += _sum(r"(?:responses:|timeout) (\d+)", report)
                    server.start()
                    outages.append((killed, time.monotonic()))
            finally:
                watcher.done.set()
            watching.result()
        with cfsql.live(target) as live:
            stored = {user for (user,) in live.target.rows("select user_id from events")}
        outside = sum(
            not any(start <= back and end >= killed for killed, back in outages)
            for start, end in watcher.failures
        )
        rows = [
            ["wrk's requests", requests],
            ["of those, errors and waits of over 2 s", refused],
            ["watched lists", len(watcher.lists)],
            ["of those, torn", sum(one not in whole for one in watcher.lists)],
            ["distinct lists", len(set(watcher.lists))],
            ["acknowledged events", len(watcher.acknowledged)],
            ["of those, lost", len(watcher.acknowledged - stored)],
            ["the watcher's failures outside a kill", outside],
        ]
        show("Ten publications and five kills", ("what", "how many"), rows)

    def _publish(self, target: Path, version: int) -> None:
        """Version 1 has other item numbers and reversed lists, so that a mix of the two shows."""
        with closing(sqlite3.connect(self.published)) as db, target_at(target) as opened:

            def pages(name: str) -> Iterator[list[Row]]:
                table = schema.published()[name]
                changed = {column: f"{column} + {version}" for column in table.item_columns}
                if name == "candidates" and version:
                    changed["share"] = "rank / 5050.0"
                cells = ", ".join(changed.get(column, column) for column in table.columns)
                is_large = name in ("candidates", "history", "votes", "neighbours")
                owner = table.columns[0 if table.is_shared else 1] if is_large else 0
                rows = db.execute(f"select {cells} from {name} where {owner} <= {_SLICE}")
                yield from iter(lambda: rows.fetchmany(1_000), [])
                if name == "users":
                    yield [(str(_WATCHED), 1, None)]

            publications.publish(opened, pages, force=True)


def _sum(pattern: str, report: str) -> int:
    return sum(map(int, re.findall(pattern, report)))


@dataclass
class _Watcher:
    lists: list[tuple[str, ...]] = field(default_factory=list)
    acknowledged: set[str] = field(default_factory=set)
    failures: list[tuple[float, float]] = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)

    def watch(self, server: "_Server") -> None:
        serials = count()
        while not self.done.wait(0.02):
            user, started = f"watcher {next(serials)}", time.monotonic()
            try:
                listed = server.ask("GET", f"/recommend?user={_WATCHED}&item=1")["items"]
                self.lists.append(tuple(one["item_id"] for one in listed))
                server.ask("POST", "/events", json.dumps({"user_id": user, "item_id": 1}))
                self.acknowledged.add(user)
            except (OSError, HTTPException):
                self.failures.append((started, time.monotonic()))


class _Server:
    def __init__(self, target: object, *options: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._command = measure.cfsql("serve", target, "--port", self.port, *options)

    def start(self) -> None:
        environment = os.environ | {"CFSQL_TOKEN": _TOKEN}
        self._process = subprocess.Popen(list(map(str, self._command)), env=environment)
        while self._process.poll() is None:
            with suppress(ConnectionError):
                self.ask("GET", "/health")
                return
            time.sleep(0.1)
        raise SystemExit("The server did not start.")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def ask(self, method: str, path: str, body: str | None = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, {"Authorization": f"Bearer {_TOKEN}"})
            response = connection.getresponse()
            if response.status != 200:
                raise HTTPException(response.status)
            return json.load(response)

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def _serving(target: object, *options: str) -> Iterator[_Server]:
    server = _Server(target, *options)
    server.start()
    try:
        yield server
    finally:
        server.kill()
