"""A published model's speed: one call, and PostgreSQL's function. live_load.py has the server.

Ids must be whole numbers. Every request is for a known user who brings three new items.
"""

import random
import re
import sqlite3
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import cfsql
from bench import measure
from bench.live_load import Load
from bench.measure import show
from cfsql.serving import target_at
from cfsql.serving.target import Row, tables_of

_CALLS, _SNAPSHOT_CALLS, _SECONDS = 2_000, 100, 5

_PGBENCH = r"""
\set u random(0, :users)
\set a random(0, :items)
\set b random(0, :items)
\set c random(0, :items)
select * from cfsql.recommend((:u)::text, array[(:a)::text, (:b)::text, (:c)::text]);
"""


@dataclass(frozen=True)
class LiveSpeed:
    train: Path  # user and item, each numbered from 0
    folder: Path

    @property
    def target(self) -> Path:
        return self.folder / "one.sqlite"

    def highest_ids(self) -> dict[str, int]:
        pairs = pd.read_csv(self.train)
        return {"users": int(pairs["user"].max()), "items": int(pairs["item"].max())}

    def publish(self) -> None:
        database = ("--db", self.folder / "one.duckdb")
        measure.run(measure.cfsql("load", self.train, *database))
        measure.run(measure.cfsql("tune", *database), measure.cfsql("fit", "tuned", *database))
        limit = ("--memory-limit", "600MB")
        publishing = measure.cfsql("publish", "tuned", "--to", self.target, *limit, *database)
        cost = measure.run(publishing)
        print(cost.output)
        row = [cost.seconds, cost.cpu_seconds, cost.megabytes, self.target.stat().st_size / 1e6]
        show("publish, after fit", ("seconds", "CPU seconds", "peak MB", "file MB"), [row])

    def copy_ten_times(self) -> None:
        """Disjoint copies with interleaved ids: copy 0 of user u is user 10 * u."""
        tenfold = self.folder / "ten.sqlite"
        target_at(tenfold).prepare()
        with closing(sqlite3.connect(tenfold)) as db:
            db.execute("pragma journal_mode = off")
            db.execute("attach ? as one", [str(self.target)])
            db.execute("create temp table copies (copy)")
            db.executemany("insert into copies values (?)", [(copy,) for copy in range(10)])
            for table in tables_of("published"):
                names = [row[1] for row in db.execute(f"pragma table_info({table})")]
                cells = [_in_a_copy(table, name) for name in names]
                source = f"one.{table}" if cells == names else f"copies cross join one.{table}"
                db.execute(f"insert into main.{table} select {', '.join(cells)} from {source}")
            db.commit()
            db.execute("pragma main.journal_mode = wal")

    def calls(self) -> None:
        from implicit.nearest_neighbours import CosineRecommender
        from scipy.sparse import csr_matrix

        warnings.simplefilter("ignore")
        pairs = pd.read_csv(self.train)
        matrix = csr_matrix(([1.0] * len(pairs), (pairs["user"], pairs["item"])))
        peer = CosineRecommender(K=81)
        peer.fit(matrix, show_progress=False)
        with cfsql.connect(self.folder / "one.duckdb") as db:
            snapshot = db.snapshot("tuned")
        one, ten = cfsql.live(self.target), cfsql.live(self.folder / "ten.sqlite")
        calls: dict[str, Callable[[int, list[int]], object]] = {
            "live, the stored list alone": lambda user, items: one.recommend(user),
            "live, with three new items": lambda user, items: one.recommend(user, items),
            "the same on ten copies": lambda user, items: ten.recommend(
                10 * user, [10 * item for item in items]
            ),
            "implicit's recommend": lambda user, items: peer.recommend(user, matrix[user], N=10),
            "the snapshot": lambda user, items: snapshot.recommend(user),
        }
        chance, (users, items) = random.Random(0), matrix.shape
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in calls}
        for _ in range(10):  # in turns, so that a noisy moment hits every call
            for name, call in calls.items():
                for _ in range((_SNAPSHOT_CALLS if name == "the snapshot" else _CALLS) // 10):
                    asked = chance.randrange(users), chance.sample(range(items), 3)
                    started, busy = time.perf_counter(), time.process_time()
                    call(*asked)
                    times[name].append((time.perf_counter() - started, time.process_time() - busy))
        slowest = statistics.median(wall for wall, _ in times["the snapshot"])
        rows = []
        for name, own in times.items():
            wall, cpu = zip(*own, strict=True)
            median, worst = statistics.median(wall), statistics.quantiles(wall, n=100)[-1]
            rows.append(
                [name, 1e3 * median, 1e3 * worst, 1e3 * statistics.median(cpu), slowest / median]
            )
        show(
            "one list", ("call", "median ms", "99th percentile", "CPU ms", "snapshot / call"), rows
        )

    def function(self, url: str) -> None:
        """Copies the publication to the PostgreSQL at `url`, and calls it from one connection."""
        with closing(sqlite3.connect(self.target)) as db, target_at(url) as target:

            def pages(table: str) -> Iterator[list[Row]]:
                rows = db.execute(f"select * from {table}")
                yield from iter(lambda: rows.fetchmany(1_000), [])

            target.publish(pages)
        script = self.folder / "pgbench.sql"
        ids = [f"-D{name}={highest}" for name, highest in self.highest_ids().items()]
        rows = []
        for name, text in (("select 1", "select 1;"), ("cfsql.recommend", _PGBENCH)):
            script.write_text(text)
            command = ["pgbench", "-n", "-M", "prepared", "-T", _SECONDS, "-f", script, *ids, url]
            found = re.search(r"latency average = ([\d.]+)", measure.run(command).output)
            rows.append([name, found and found[1]])
        show("pgbench, with one client", ("call", "mean ms"), rows)


def _in_a_copy(table: str, column: str) -> str:
    if column.endswith("_id"):
        return f"10 * {column} + copy"
    is_number = column.endswith("_no") and column != "reason_no"
    is_place = (table, column) == ("best_sellers", "rank")
    return f"{column} + 1000000 * copy" if is_number or is_place else column


def live_speed(train: Path, folder: Path, postgres: str | None) -> None:
    """It needs Linux and wrk, and pgbench if `postgres` names a database to publish to."""
    speed = LiveSpeed(train, folder)
    speed.publish()
    speed.copy_ten_times()
    speed.calls()
    load = Load(speed.target, folder, **speed.highest_ids())
    load.rates()
    load.upheavals()
    if postgres:
        speed.function(postgres)
