"""Time and memory, as ratios beside a peer in the same run."""

import csv
import json
import statistics
from collections import defaultdict
from itertools import product
from pathlib import Path

from bench.data import DataSet, copied, long_tailed, timed_log
from bench.measure import Command, Cost, Tool, cfsql, installed, python, race, run, show

MODELS = ("itemcf", "usercf")
_TIGHT, _AMPLE = "600MB", "8GB"
_LIMIT = ("--memory-limit", _TIGHT)
_BARE_LOAD = (
    "import duckdb, sys; "
    "duckdb.connect(sys.argv[1]).execute('create table t as from read_csv(?)', [sys.argv[2]])"
)
_SPENT = ("seconds", "CPU seconds", "peak MB")
_RATIOS = ("time ratio", "CPU ratio")


def _spent(cost: Cost) -> list[float]:
    return [cost.seconds, cost.cpu_seconds, round(cost.megabytes)]


def _ratios(cost: Cost, other: Cost) -> list[float]:
    return [cost.seconds / other.seconds, cost.cpu_seconds / other.cpu_seconds]


def _fresh(database: Path) -> Command:
    return ["rm", "-f", database]


def _main_job(data: DataSet, model: str, *options: str, tool: Tool = cfsql) -> list[Command]:
    database = data.train.with_suffix(".duckdb")
    shared = ("--db", database, "--format", "json", *options)
    return [
        _fresh(database),
        tool("load", data.train, *shared),
        tool("eval", model, "--test", data.test, *shared),
    ]


def speed(sets: list[DataSet], repeats: int, release: Path | None, peer: Path | None) -> None:
    """`release` is the venv of an earlier cfsql; `peer` is a script of TRAIN TEST MODEL."""
    rows, ratios = [], defaultdict(list)
    for data in sets:
        for model in MODELS:
            files = (data.train, data.test, model)
            jobs = {"cfsql": _main_job(data, model)}
            if release:
                jobs["release"] = _main_job(data, model, tool=installed(release))
            script = [peer] if peer else ["-m", "bench.peers", "similaripy"]
            jobs["similaripy"] = [python(*script, *files)]
            if model == "itemcf":
                jobs["implicit"] = [python("-m", "bench.peers", "implicit", *files)]
            for name, cost in (costs := race(jobs, repeats)).items():
                printed = json.loads(cost.output)
                recall = printed[0]["recall"] if isinstance(printed, list) else printed
                ratios[name].append(ours := _ratios(costs["cfsql"], cost))
                rows.append([data.name, model, name, recall, *_spent(cost), *ours])
    headers = ("data", "model", "tool", "recall", *_SPENT, *_RATIOS)
    show("load, then eval MODEL --test FILE. A ratio is cfsql / tool.", headers, rows)
    for name in sorted(ratios.keys() & {"similaripy", "release"}):
        time, cpu = map(statistics.geometric_mean, zip(*ratios[name], strict=True))
        print(f"Geometric mean of cfsql / {name}: {time:.2f} in time, and {cpu:.2f} in CPU time.")
    if release:
        _one_list(sets[-1], {"cfsql": cfsql, "release": installed(release)}, 5 * repeats)


def _one_list(data: DataSet, tools: dict[str, Tool], repeats: int) -> None:
    with data.train.open() as file:
        user = next(csv.DictReader(file))["user"]
    jobs = {}
    for name, tool in tools.items():
        database = ("--db", data.train.with_suffix(f".{name}.duckdb"))
        run(tool("load", data.train, *database), tool("fit", "itemcf", *database))
        jobs[name] = [tool("recommend", "itemcf", "--user", user, *database)]
    costs = race(jobs, repeats)
    rows = [[name, *_spent(cost), *_ratios(costs["cfsql"], cost)] for name, cost in costs.items()]
    show(f"recommend itemcf --user, after fit on {data.name}", ("tool", *_SPENT, *_RATIOS), rows)


def windows(folder: Path, repeats: int) -> None:
    logs = {
        "400,000 events": timed_log(folder / "small.csv", 400_000),
        "the same, 50,000 of them one user's": timed_log(folder / "bot.csv", 400_000, 50_000),
        "4,000,000 events": timed_log(folder / "large.csv", 4_000_000),
    }
    for limit in (_TIGHT, _AMPLE):
        shared = ("--db", folder / "log.duckdb", "--memory-limit", limit)
        ranking = cfsql("eval", "itemcf", "--window", 6, "--split", "last", *shared)
        jobs = {
            name: [_fresh(shared[1]), cfsql("load", path, *shared), ranking]
            for name, path in logs.items()
        }
        costs = race(jobs, repeats)
        first = next(iter(costs.values()))
        rows = [[name, *_spent(cost), *_ratios(cost, first)] for name, cost in costs.items()]
        title = f"load, then eval itemcf --window 6 --split last, under --memory-limit {limit}"
        show(title, ("log", *_SPENT, *_RATIOS), rows)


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
    headers = ("data", "recall", "precision", "coverage", *_SPENT, *_RATIOS)
    for data in sets:
        both = (data, copied(data, 10))
        for model, limit in product(MODELS, (_TIGHT, _AMPLE)):
            jobs = {one.name: _main_job(one, model, "--memory-limit", limit) for one in both}
            rows = []
            for name, cost in (costs := race(jobs, repeats)).items():
                [row] = json.loads(cost.output)
                metrics = [f"{row[key]:.6f}" for key in ("recall", "precision", "coverage")]
                rows.append([name, *metrics, *_spent(cost), *_ratios(cost, costs[data.name])])
            show(f"load, then eval {model}, under --memory-limit {limit}", headers, rows)


def growth(sets: list[DataSet], repeats: int, release: Path | None) -> None:
    """Each step's CPU time on ten copies against one. `release` is the venv of an earlier cfsql."""
    tools = {"cfsql": python} | ({"release": installed(release, "python")} if release else {})
    script = Path(__file__).with_name("growth.py")
    for data, (name, tool) in product(sets, tools.items()):
        both = (data, copied(data, 10))
        jobs = {one.name: [tool(script, one.train, one.test, "itemcf", _TIGHT)] for one in both}
        one, ten = race(jobs, repeats).values()
        small, big = json.loads(one.output), json.loads(ten.output)
        rows: list[list[object]] = [
            [step, small["steps"][step], spent, spent / small["steps"][step]]
            for step, spent in big["steps"].items()
            if spent > ten.cpu_seconds / 100 and step in small["steps"]
        ]
        for label, first, second in zip(_SPENT, _spent(one), _spent(ten), strict=True):
            rows.append([f"all: {label}", first, second, second / first])
        rows.append(["recall", small["recall"], big["recall"], ""])
        title = f"{name}: load, then eval itemcf on {data.name}, under --memory-limit {_TIGHT}"
        show(title, ("CPU seconds of", "one copy", "ten copies", "ratio"), rows)


def large(folder: Path, repeats: int) -> None:
    path = long_tailed(folder / "25m.csv", 25 * 10**6, 160_000, 60_000)
    database = ("--db", folder / "25m.duckdb")
    jobs = {
        "cfsql load": [_fresh(database[1]), cfsql("load", path, *database)],
        "cfsql fit itemcf": [cfsql("fit", "itemcf", *database)],
        "similaripy, read and fit": [python("-m", "bench.peers", "similaripy-fit", path)],
    }
    costs = race(jobs, repeats)
    peer = costs["similaripy, read and fit"]
    rows = [[name, *_spent(cost), *_ratios(cost, peer)] for name, cost in costs.items()]
    show("25 million ratings. A ratio is job / similaripy.", ("job", *_SPENT, *_RATIOS), rows)
    print(run(cfsql("info", *database)).output)
