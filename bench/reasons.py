"""What reasons add to the cost of lists, and whether they are the ones that tell most."""

import json
from pathlib import Path

import duckdb

from bench.measure import Command, Tool, cfsql, installed, race, run, show

_LENGTH = 100
_EVERYONE, _RANKED_USERS, _EXPLAINED_USERS = 10**9, 3_000, 40
# The parts that `tune` tries on an ordered log. Learned weights would not change the cost.
_PARTS = [
    {"part": "item", "share": 0.3, "k": 200, "alpha": 0.75, "beta": 0.25, "recency": 0.3},
    {"part": "item", "share": 0.3, "k": 100, "window": 8, "recency": 1.0, "hop": 1.0},
    {"part": "item", "share": 0.3, "k": 200, "alpha": 0.75, "beta": 0.25, "recency": 2.0},
    {"part": "user", "share": 0.5, "k": 200, "recency": 0.5, "vote_recency": 0.25},
    {"part": "user", "share": 0.5, "k": 200, "recency": 0.5, "vote_recency": 3.0},
    {"part": "trending", "share": 0.03},
]
_RANKER = {
    "model": "ranker",
    "parts": _PARTS,
    "features": [{"feature": "popularity"}],
    "weights": [0.0] * 14 + [1.0, 0.0],
    "trees": [],
}
_SAME = """
select
    100 * avg((mine.item_id is not distinct from theirs.item_id)::int),
    100 * avg((mine.because_id is not distinct from theirs.because_id)::int)
from read_parquet(?) as mine
full join read_parquet(?) as theirs using (user_id, rank)
"""
# Of the items that have a reason among the user's own items: how much the named one tells, as a
# percentage of the most that any does. docs/models.md has the formula.
_TELLING = """
with users as (select item_id, count(*) as users from read_parquet($pairs) group by item_id),
told as (
    select
        terms.user_id, terms.item_id, terms.because_id,
        contribution * ln((1 + (select count(distinct user_id) from read_parquet($pairs))) / users)
            as telling
    from read_parquet($terms) as terms
    join users on terms.because_id = users.item_id
    where because = 'item'
)
select 100 * avg(share) from (
    select coalesce(max(telling) filter (told.because_id = lists.because_id), 0) / max(telling)
        as share
    from told join read_parquet($lists) as lists using (user_id, item_id)
    group by user_id, item_id
)
"""


def reasons(logs: list[Path], folder: Path, repeats: int, release: Path | None) -> None:
    """ItemCF runs on the first log, and a ranker on the last. Each is a folder with train.csv.

    `release` is the venv of an earlier cfsql.
    """
    tools: dict[str, Tool] = {"release": installed(release)} if release else {}
    tools["cfsql"] = cfsql
    ranker = folder / "ranker.json"
    ranker.write_text(json.dumps(_RANKER))
    rows: list[list[object]] = []

    def each_tool(*arguments: object) -> None:
        for name, tool in tools.items():
            run(tool(*arguments, "--db", folder / f"{name}.duckdb"))

    def compare(log: Path, label: str, model: str | Path, users: int) -> None:
        found = _compared(tools, folder, model, users, repeats)
        rows.extend([log.name, label, *row] for row in found)

    each_tool("load", logs[0] / "train.csv")
    compare(logs[0], "itemcf", "itemcf", _EVERYONE)
    each_tool("fit", "itemcf")
    compare(logs[0], "itemcf, after fit", "itemcf", _EVERYONE)
    each_tool("load", logs[-1] / "train.csv")
    compare(logs[-1], "ranker", ranker, _RANKED_USERS)
    headers = (
        "CPU s, lists",
        "with reasons",
        "ratio",
        "same items %",
        "same reasons %",
        "telling %",
    )
    show(f"{_LENGTH} items a user, on one thread", ("log", "model", "tool", *headers), rows)


def _compared(
    tools: dict[str, Tool], folder: Path, model: str | Path, users: int, repeats: int
) -> list[list[object]]:
    def call(name: str, output: str, *arguments: object) -> Command:
        where = ("--db", folder / f"{name}.duckdb", "--output", folder / output)
        return tools[name](*arguments, *where, "--threads", 1)

    drawn = f"select distinct user_id from ratings order by md5(user_id) limit {users}"
    run(call("cfsql", "users.parquet", "sql", drawn))
    run(call("cfsql", "pairs.parquet", "sql", "select user_id, item_id from ratings"))
    asked = ("recommend", model, "--users", folder / "users.parquet", "--n", _LENGTH)
    jobs = {f"{name} alone": [call(name, "alone.parquet", *asked)] for name in tools}
    jobs |= {name: [call(name, f"{name}.parquet", *asked, "--reasons")] for name in tools}
    costs = race(jobs, repeats)

    some = duckdb.read_parquet(str(folder / "users.parquet")).limit(_EXPLAINED_USERS).fetchall()
    whom = [word for (user,) in some for word in ("--user", user)]
    run(call("cfsql", "terms.parquet", "explain", model, *whom, "--n", _LENGTH))
    rows: list[list[object]] = []
    for name in tools:
        files = {"pairs": "pairs", "terms": "terms", "lists": name}
        paths = {key: str(folder / f"{file}.parquet") for key, file in files.items()}
        first = str(folder / f"{next(iter(tools))}.parquet")
        [same] = duckdb.execute(_SAME, [paths["lists"], first]).fetchall()
        [telling] = duckdb.execute(_TELLING, paths).fetchall()
        alone, reasoned = costs[f"{name} alone"].cpu_seconds, costs[name].cpu_seconds
        rows.append([name, alone, reasoned, reasoned / alone, *same, *telling])
    return rows
