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
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bench import live_calls, measure
from bench.live_load import Load
from bench.measure import Tool, show
from bench.publishing import publishers
from cfsql.serving import publications, schema, target_at
from cfsql.serving.target import Row

_ROUNDS, _SECONDS, _EVENTS = 5, 2, 1_000_000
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
    catalogue = pd.DataFrame(rows)
    catalogue["department"] = [f"d{int(one[1:]) % 2}" for one in catalogue["category"]]
    catalogue.to_csv(path, index=False)
    return path


@dataclass(frozen=True)
class Caller:
    """One cfsql's Python, with a target that has lists for the first `users`."""

    name: str
    python: Tool
    target: Path
    users: int
    items: int

    def timed(self, kinds: Sequence[str], seed: int) -> dict[str, float]:
        known = [one for one in kinds if self.name != "release" or not one.startswith("rank")]
        asked = (self.target, self.users, self.items, seed, *known)
        return dict(json.loads(measure.run(self.python(live_calls.__file__, *asked)).output))

    def change(self, statement: str) -> None:
        with closing(sqlite3.connect(self.target)) as db, db:
            db.execute(statement, {"events": _EVENTS, "items": self.items})

    def with_ten_times_the_users(self, target: Path) -> "Caller":
        """A copy of the target, in which the user 42 has become the users 420 to 429."""
        with closing(sqlite3.connect(self.target)) as db:
            db.execute("vacuum into ?", [str(target)])
        with closing(sqlite3.connect(target)) as db, db:
            db.execute("attach ? as once", [str(self.target)])
            for table in (one for one in schema.published().values() if "user_no" in one.columns):
                db.execute(f"delete from main.{table.name}")
                for copy in range(10):
                    moved = {"user_no": f"+ {10**7 * copy}", "user_id": f"* 10 + {copy}"}
                    cells = ", ".join(f"{one} {moved.get(one, '')}" for one in table.columns)
                    db.execute(f"insert into {table.name} select {cells} from once.{table.name}")
        return replace(self, name="ten times the users", target=target, users=10 * self.users)


def _compare(title: str, kinds: Sequence[str], callers: Sequence[Caller]) -> None:
    """The callers take turns, so that a noisy moment hits each. The ratios are the last one's."""
    rounds = [[one.timed(kinds, seed) for one in callers] for seed in range(_ROUNDS)]
    medians = [
        {kind: statistics.median(one[kind] for one in own) for kind in own[0]}
        for own in zip(*rounds, strict=True)
    ]
    first, last, rows = medians[0], medians[-1], []
    for kind in kinds:
        ratios = [last[kind] / first[kind] if kind in first else "", last[kind] / last["plain"]]
        rows.append([kind, *(one.get(kind, "") for one in medians), *ratios])
    names = [one.name for one in callers]
    show(f"{title}, in CPU ms", ("call", *names, f"/ {names[0]}", "/ plain"), rows)


def _calls(callers: Sequence[Caller], folder: Path) -> None:
    usual, ours = ["plain", "three new items"], callers[-1]
    others = ["rank 300 items", *live_calls.FILTERS, "three new items and a brand"]
    _compare("one call", usual + others, callers)
    _compare("more users", usual, [ours, ours.with_ten_times_the_users(folder / "ten.sqlite")])
    for one in callers:
        one.change(_RECORD)
    recorded = ["three recorded events", "20,000 recorded events"]
    _compare(f"beside {_EVENTS:,} events", [*usual, *recorded], callers)
    for one in callers:
        one.change(_SELL_OUT)
    _compare("with 19 items in 20 sold out", usual, callers)


def _function(ours: Caller, url: str, folder: Path) -> None:
    """Copies the publication to the PostgreSQL at `url`, and calls it from one connection."""
    with closing(sqlite3.connect(ours.target)) as db, target_at(url) as target:

        def pages(table: str) -> Iterator[list[Row]]:
            rows = db.execute(f"select * from {table}")
            yield from iter(lambda: rows.fetchmany(1_000), [])

        publications.publish(target, pages, force=True)
    calls = {"plain": "", "three new items": f", {_ITEMS}"}
    for name, wanted in live_calls.FILTERS.items():
        each = [f"{column}={one}" for column in wanted for one in _several(wanted[column])]
        calls[name] = f", filter => '{{{','.join(each)}}}'"
    script, means = folder / "pgbench.sql", {}
    ids = (f"-Dusers={ours.users - 1}", f"-Ditems={ours.items - 1}")
    for name, more in calls.items():
        script.write_text(f"{_PGBENCH}select * from cfsql.recommend((:u)::text{more});")
        command = ["pgbench", "-n", "-M", "prepared", "-T", _SECONDS, "-f", script, *ids, url]
        [mean] = re.findall(r"latency average = ([\d.]+)", measure.run(command).output)
        means[name] = float(mean)
    rows = [[name, mean, mean / means["plain"]] for name, mean in means.items()]
    show("cfsql.recommend under pgbench, with one client", ("call", "mean ms", "/ plain"), rows)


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
    callers = []
    for name, one in publishers(folder, release).items():
        one.run("load", train, "--catalogue", catalogue)
        one.publish("itemcf", served)
        python: Tool = measure.python
        if release and name == "release":
            python = measure.installed(release, "python")
        callers.append(Caller(name, python, one.target, users, items))
    if postgres:
        _function(callers[-1], postgres, folder)
    load = Load(callers[-1].target, folder, users=users - 1, items=items - 1)
    load.rates()
    load.upheavals()
    _calls(callers, folder)
