"""One user's list: from a snapshot, from a fitted file, and from the command line."""

import json
import random
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.data import DataSet, copied
from bench.measure import cfsql, installed, python, race, run, show

_CALLS = 300
_BARE_TABLES = """
create table users as select row_number() over () as user_no, user_id
from (select distinct user_id from fitted.ratings);
create table items as select row_number() over () as item_no, item_id, title
from (select distinct item_id from fitted.ratings) left join fitted.items using (item_id);
create table seen as select user_no, list(item_no::int) as owned
from fitted.ratings join users using (user_id) join items using (item_id) group by all order by 1;
create table near as
select a.item_no, list({'item_no': b.item_no::int, 'similarity': similarity}) as nearest
from fitted.item_neighbours as n join items as a using (item_id)
join items as b on b.item_id = n.neighbour_id group by all order by 1;
"""
_BARE_QUERY = """
with history as (
    select unnest(owned) as item_no from seen
    where user_no = (select user_no from users where user_id = $user)
),
votes as (select unnest(nearest, recursive := true) from near semi join history using (item_no)),
best as (
    select item_no, sum(similarity) as score from votes anti join history using (item_no)
    group by item_no order by score desc limit 10
)
select item_id, score, title from items join best using (item_no) order by score desc
"""
# A script, so that an earlier release can run it too.
_ORDINARY_CALLS = """
import cfsql, json, sys, time
db, times = cfsql.connect(sys.argv[1]), []
for user in sys.argv[2:]:
    started = time.perf_counter()
    db.recommend("itemcf", user=user)
    times.append(time.perf_counter() - started)
print(json.dumps(times[1:]))
"""
Call = Callable[[int], object]


def latency(sets: list[DataSet], repeats: int, release: Path | None, tuned: str | None) -> None:
    """Ids must be whole numbers. Copy 0 of user u is user 10 * u."""
    for data in sets:
        one, ten = (_fitted(each) for each in (data, copied(data, 10)))
        ids = run(
            cfsql(
                "sql",
                "select distinct user_id from ratings order by 1",
                "--db",
                one,
                "--format",
                "json",
            )
        )
        users = random.Random(0).choices(
            [int(row["user_id"]) for row in json.loads(ids.output)], k=_CALLS
        )
        jobs = {
            "imports alone": [python("-c", "import duckdb, typer, rich")],
            "one copy": [cfsql("recommend", "itemcf", "--user", 42, "--db", one)],
            "ten copies": [cfsql("recommend", "itemcf", "--user", 42, "--db", ten)],
        }
        costs = race(jobs, 3 * repeats)
        rows = [
            [name, c.seconds, c.seconds / costs["one copy"].seconds] for name, c in costs.items()
        ]
        show(
            f"{data.name}: recommend itemcf --user 42, after fit", ("job", "seconds", "ratio"), rows
        )

        times = {"db.recommend": _ordinary(python, one, users)}
        if release:
            old = one.with_suffix(".release.duckdb")
            tool = installed(release)
            run(tool("load", data.train, "--db", old), tool("fit", "itemcf", "--db", old))
            times["the release's"] = _ordinary(installed(release, "python"), old, users)
        times |= _in_turns(_calls(data, one, ten, tuned), users)
        bare = statistics.median(times["one bare query"])
        rows = [
            [
                name,
                1e3 * (median := statistics.median(own)),
                1e3 * statistics.quantiles(own, n=100, method="inclusive")[-1],
                median / bare,
            ]
            for name, own in times.items()
        ]
        show(
            f"{data.name}: one list",
            ("call", "median ms", "99th percentile", "median / bare"),
            rows,
        )


def _fitted(data: DataSet) -> Path:
    path = data.train.with_suffix(".duckdb")
    run(cfsql("load", data.train, "--db", path), cfsql("fit", "itemcf", "--db", path))
    return path


def _ordinary(interpreter: Callable[..., Any], path: Path, users: list[int]) -> list[float]:
    # -P keeps this checkout from hiding the release that is installed.
    return list(json.loads(run(interpreter("-P", "-c", _ORDINARY_CALLS, path, *users[:61])).output))


def _calls(data: DataSet, one: Path, ten: Path, tuned: str | None) -> dict[str, Call]:
    import duckdb
    import pandas as pd
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    from cfsql import connect

    warnings.simplefilter("ignore")
    with connect(one) as small, connect(ten) as large:
        itemcf, tenfold = small.snapshot("itemcf"), large.snapshot("itemcf")
        if tuned is None:
            small.tune()
        best = small.snapshot(tuned or "tuned")
    bare = duckdb.connect()
    bare.execute("attach ? as fitted (read_only)", [str(one)])
    bare.execute(f"{_BARE_TABLES} detach fitted; set threads = 1")
    pairs = pd.read_csv(data.train)
    matrix = csr_matrix(([1.0] * len(pairs), (pairs["user"], pairs["item"])))
    peer = CosineRecommender(K=81)
    peer.fit(matrix, show_progress=False)
    return {
        "one bare query": lambda user: bare.execute(_BARE_QUERY, {"user": str(user)}).df(),
        "snapshot, itemcf": itemcf.recommend,
        "the same on ten copies": lambda user: tenfold.recommend(10 * user),
        "snapshot, tuned": best.recommend,
        "implicit": lambda user: peer.recommend(user, matrix[user], N=10),
    }


def _in_turns(calls: dict[str, Call], users: list[int]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    for user in users:
        for name, call in calls.items():
            started = time.perf_counter()
            call(user)
            times[name].append(time.perf_counter() - started)
    return times
