"""A published model's speed: single calls, and PostgreSQL's function. live_load.py has the server.

Users and items must be numbered from 0.
"""

import json
import random
import re
import sqlite3
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bench import live_calls, measure
from bench.live_load import Load
from bench.measure import show
from bench.publishing import Publisher, publishers
from cfsql.serving import publications, schema, target_at
from cfsql.serving.target import Row

_ROUNDS, _SECONDS, _EVENTS = 5, 3, 1_000_000
_ITEMS = "array[(:a)::text, (:b)::text, (:c)::text]"
_PGBENCH = r"""
\set u random(0, :users)
\set a random(0, :items)
\set b random(0, :items)
\set c random(0, :items)
"""
# A thousand visitors have three views each, one robot has 20,000, and others have the rest.
_RECORD = """
    with recursive numbers (n) as (select 0 union all select n + 1 from numbers where n < :events)
    insert into events (user_id, item_id, time, event)
    select
        case when n < 3000 then 'visitor ' || (n % 1000) when n < 23000 then 'robot'
            else 'other ' || (n % 100000) end,
        n * 7919 % :items, strftime('%Y-%m-%d %H:%M:%S.000000', 1700000000 + n, 'unixepoch'), 'view'
    from numbers
"""
_SELL_OUT = "insert into availability select item_id, false from items where item_no * 7919 % 20"


def made_up_catalogue(items: int, path: Path) -> Path:
    """The log's items, and a tenth more that have not sold."""
    chance, sizes = random.Random(0), {"category": 20, "brand": 500, "series": 8_000}
    rows = [
        {"item": item, "title": f"Item {item}", "is_new": item >= items}
        | {name: f"{name[0]}{chance.randrange(size)}" for name, size in sizes.items()}
        for item in range(items + items // 10)
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


@dataclass(frozen=True)
class LiveSpeed:
    targets: dict[str, Path]  # by the tool that published each
    release: Path | None
    users: int
    items: int

    def calls(self, title: str, kinds: Sequence[str]) -> None:
        """The tools take turns, so that a noisy moment hits each."""
        rounds = [
            {name: self._timed(name, kinds, seed) for name in self.targets}
            for seed in range(_ROUNDS)
        ]

        def median(tool: str, kind: str) -> float | str:
            found = [one[tool][kind] for one in rounds if kind in one.get(tool, ())]
            return statistics.median(found) if found else ""

        rows = []
        for kind in kinds:
            ours, theirs, plain = median("cfsql", kind), median("release", kind), "plain"
            ratio = theirs and float(ours) / float(theirs)
            rows.append([kind, theirs, ours, ratio, float(ours) / float(median("cfsql", plain))])
        show(title, ("call", "release, CPU ms", "cfsql", "cfsql / release", "/ plain"), rows)

    def _timed(self, tool: str, kinds: Sequence[str], seed: int) -> dict[str, float]:
        python = measure.python
        if tool == "release" and self.release:
            python = measure.installed(self.release, "python")
            kinds = [one for one in kinds if not one.startswith("rank")]
        asked = (self.targets[tool], self.users, self.items, seed, *kinds)
        return dict(json.loads(measure.run(python(live_calls.__file__, *asked)).output))

    def change(self, statement: str) -> None:
        for target in self.targets.values():
            with closing(sqlite3.connect(target)) as db, db:
                db.execute(statement, {"events": _EVENTS, "items": self.items})

    def ten_times_the_users(self, folder: Path) -> "LiveSpeed":
        """A copy of our target, in which user u has the copies u + users, u + 2 * users, …"""
        tenfold = folder / "ten.sqlite"
        with closing(sqlite3.connect(self.targets["cfsql"])) as db:
            db.execute("vacuum into ?", [str(tenfold)])
        with closing(sqlite3.connect(tenfold)) as db, db:
            for table in (one for one in schema.published().values() if "user_no" in one.columns):
                for copy in range(1, 10):
                    moved = {"user_no": 10**7 * copy, "user_id": self.users * copy}
                    cells = [
                        f"{one} + {moved[one]}" if one in moved else one for one in table.columns
                    ]
                    own = f"select user_no from users where user_id + 0 < {self.users}"
                    db.execute(
                        f"insert or ignore into {table.name} select {', '.join(cells)} "
                        f"from {table.name} where user_no < {10**7} and user_no in ({own})"
                    )
        return LiveSpeed({"cfsql": tenfold}, None, 10 * self.users, self.items)

    def function(self, url: str, folder: Path) -> None:
        """Copies the publication to the PostgreSQL at `url`, and calls it from one connection."""
        with closing(sqlite3.connect(self.targets["cfsql"])) as db, target_at(url) as target:

            def pages(table: str) -> Iterator[list[Row]]:
                rows = db.execute(f"select * from {table}")
                yield from iter(lambda: rows.fetchmany(1_000), [])

            publications.publish(target, pages, force=True)
        calls = {"plain": "", "three new items": f", {_ITEMS}"}
        for name, wanted in live_calls.FILTERS.items():
            each = [f"{column}={one}" for column in wanted for one in _several(wanted[column])]
            calls[name] = f", filter => '{{{','.join(each)}}}'"
        script, rows = folder / "pgbench.sql", []
        ids = (f"-Dusers={self.users - 1}", f"-Ditems={self.items - 1}")
        for name, more in calls.items():
            script.write_text(f"{_PGBENCH}select * from cfsql.recommend((:u)::text{more});")
            command = ["pgbench", "-n", "-M", "prepared", "-T", _SECONDS, "-f", script, *ids, url]
            found = re.search(r"latency average = ([\d.]+)", measure.run(command).output)
            rows.append([name, found and found[1]])
        show("cfsql.recommend under pgbench, with one client", ("call", "mean ms"), rows)

    def all_calls(self, folder: Path) -> None:
        usual = ["plain", "three new items"]
        self.calls("one call", [*usual, "rank 300 items", *live_calls.FILTERS])
        self.ten_times_the_users(folder).calls("ten times the users", usual)
        self.change(_RECORD)
        recorded = ["three recorded events", "20,000 recorded events"]
        self.calls(f"beside {_EVENTS:,} events", [*usual, *recorded])
        self.change(_SELL_OUT)
        self.calls("with 19 items in 20 sold out", usual)
        self.change("delete from availability")


def _several(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def live_speed(
    train: Path, folder: Path, release: Path | None, postgres: str | None, sample: int | None
) -> None:
    """It needs Linux and wrk, and pgbench if `postgres` names a database to publish to.

    A call costs the same whatever the model, so this publishes `itemcf`, for `sample` users or all.
    """
    pairs = pd.read_csv(train)
    users, items = sample or int(pairs["user"].max()) + 1, int(pairs["item"].max()) + 1
    catalogue, served = made_up_catalogue(items, folder / "catalogue.csv"), folder / "users.csv"
    pd.DataFrame({"user": range(users)}).to_csv(served, index=False)
    each: dict[str, Publisher] = publishers(folder, release)
    for one in each.values():
        one.run("load", train, "--catalogue", catalogue)
        one.publish("itemcf", served)
    speed = LiveSpeed({name: one.target for name, one in each.items()}, release, users, items)
    if postgres:
        speed.function(postgres, folder)
    load = Load(each["cfsql"].target, folder, users=users - 1, items=items - 1)
    load.rates()
    load.upheavals()
    speed.all_calls(folder)
