"""Time and memory, as ratios beside a peer in the same run."""

import json
import statistics
from pathlib import Path

from bench.data import DataSet, copied, long_tailed
from bench.measure import Command, cfsql, python, race, run, show

MODELS = ("itemcf", "usercf")
_LIMIT = ("--memory-limit", "600MB")
_BARE_LOAD = (
    "import duckdb, sys; "
    "duckdb.connect(sys.argv[1]).execute('create table t as from read_csv(?)', [sys.argv[2]])"
)


def _fresh(database: Path) -> Command:
    return ["rm", "-f", database]


def _main_job(data: DataSet, model: str, *options: str) -> list[Command]:
    database = data.train.with_suffix(".duckdb")
    shared = ("--db", database, "--format", "json", *options)
    return [
        _fresh(database),
        cfsql("load", data.train, *shared),
        cfsql("eval", model, "--test", data.test, *shared),
    ]


def speed(sets: list[DataSet], repeats: int) -> None:
    rows, ratios = [], []
    for data in sets:
        for model in MODELS:
            peers = ("similaripy", "implicit") if model == "itemcf" else ("similaripy",)
            jobs = {
                p: [python("-m", "bench.peers", p, data.train, data.test, model)] for p in peers
            }
            costs = race({"cfsql": _main_job(data, model), **jobs}, repeats)
            ours = costs["cfsql"]
            ratios.append(ours.seconds / costs["similaripy"].seconds)
            for name, cost in costs.items():
                recall = (
                    json.loads(cost.output)[0]["recall"] if cost is ours else float(cost.output)
                )
                ratio = "" if cost is ours else ours.seconds / cost.seconds
                rows.append(
                    [data.name, model, name, recall, cost.seconds, round(cost.megabytes), ratio]
                )
    headers = ("data", "model", "tool", "recall", "seconds", "peak MB", "cfsql / peer")
    show("load, then eval MODEL --test FILE", headers, rows)
    print(f"Geometric mean of cfsql / similaripy: {statistics.geometric_mean(ratios):.2f}\n")


def latency(sets: list[DataSet], repeats: int) -> None:
    rows = []
    for data in sets:
        database = ("--db", data.train.with_suffix(".duckdb"))
        run(cfsql("load", data.train, *database), cfsql("fit", "itemcf", *database))
        jobs = {
            "ours": [cfsql("recommend", "itemcf", "--user", 42, *database)],
            "imports": [python("-c", "import duckdb, typer, rich")],
        }
        ours, imports = race(jobs, 7 * repeats).values()
        rows.append([data.name, ours.seconds, imports.seconds, ours.seconds / imports.seconds])
    show(
        "recommend itemcf --user 42, after fit", ("data", "seconds", "imports alone", "ratio"), rows
    )


def loading(folder: Path, repeats: int) -> None:
    path, database = long_tailed(folder / "10m.csv", 10**7, 100_000, 50_000), folder / "10m.duckdb"
    jobs = {
        "cfsql load --memory-limit 600MB": [
            _fresh(database),
            cfsql("load", path, "--db", database, *_LIMIT),
        ],
        "read_csv into a stored table": [
            _fresh(database),
            python("-c", _BARE_LOAD, database, path),
        ],
        "read_csv into memory": [python("-c", _BARE_LOAD, ":memory:", path)],
    }
    costs = race(jobs, repeats)
    ours = next(iter(costs.values()))
    rows = [[n, c.seconds, round(c.megabytes), ours.seconds / c.seconds] for n, c in costs.items()]
    show("10 million rows", ("job", "seconds", "peak MB", "cfsql / job"), rows)


def copies(sets: list[DataSet], repeats: int) -> None:
    rows = []
    for data in sets:
        both = (data, copied(data, 10))
        for model in MODELS:
            costs = race({one.name: _main_job(one, model, *_LIMIT) for one in both}, repeats)
            for name, cost in costs.items():
                [row] = json.loads(cost.output)
                metrics = [f"{row[key]:.6f}" for key in ("recall", "precision", "coverage")]
                ratio = cost.seconds / costs[data.name].seconds
                rows.append([name, model, *metrics, cost.seconds, round(cost.megabytes), ratio])
    headers = ("data", "model", "recall", "precision", "coverage", "seconds", "peak MB", "ratio")
    show("load, then eval, under --memory-limit 600MB", headers, rows)


def large(folder: Path, repeats: int) -> None:
    path = long_tailed(folder / "25m.csv", 25 * 10**6, 160_000, 60_000)
    database = ("--db", folder / "25m.duckdb")
    jobs = {
        "cfsql load": [_fresh(database[1]), cfsql("load", path, *database)],
        "cfsql fit itemcf": [cfsql("fit", "itemcf", *database)],
        "similaripy, read and fit": [python("-m", "bench.peers", "similaripy-fit", path)],
    }
    rows = [[name, c.seconds, round(c.megabytes)] for name, c in race(jobs, repeats).items()]
    show("25 million ratings", ("job", "seconds", "peak MB"), rows)
    print(run(cfsql("info", *database)).output)
