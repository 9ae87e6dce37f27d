"""What `publish` costs, beside an earlier release and for ten times the users."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench import measure
from bench.measure import Cost, Tool, show

_LIMIT = ("--memory-limit", "600MB", "--threads", 1)
_FIRST_TEN = """
    select user_no, rank, item_id from candidates inner join items using (item_no) where rank <= 10
"""


@dataclass(frozen=True)
class Publisher:
    """One cfsql, with a database and a target of its own."""

    tool: Tool
    stem: Path

    @property
    def target(self) -> Path:
        return self.stem.with_suffix(".sqlite")

    def run(self, *arguments: object) -> Cost:
        return measure.run(self.tool(*arguments, "--db", self.stem.with_suffix(".duckdb")))

    def publish(self, model: object, users: Path | None = None) -> Cost:
        for file in self.stem.parent.glob(f"{self.target.name}*"):
            file.unlink()
        chosen = ("--users", users) if users else ()
        return self.run("publish", model, "--to", self.target, *chosen, *_LIMIT)

    def first_ten(self) -> set[tuple[str, int, str]]:
        with closing(sqlite3.connect(self.target)) as db:
            ids = dict(db.execute("select user_no, user_id from users"))  # user_no has no index
            return {(ids[user_no], *row) for user_no, *row in db.execute(_FIRST_TEN)}


def publishers(folder: Path, release: Path | None) -> dict[str, Publisher]:
    tools = {"release": measure.installed(release)} if release else {}
    tools["cfsql"] = measure.cfsql
    return {name: Publisher(tool, folder / name) for name, tool in tools.items()}


def publishing(
    log: Path, folder: Path, release: Path | None, tuned: str | None, sample: int | None
) -> None:
    """Publishes `itemcf` unfitted, or else the file `tuned` after a fit.

    With `sample`, only so many users get stored lists. Every item still gets its votes.
    """
    each, costs, users = publishers(folder, release), {}, folder / "users.csv"
    for name, one in each.items():
        one.run("load", log)
        if tuned:
            one.run("fit", tuned, "--as", "chosen")
        if sample:
            chosen = f"select distinct user_id from ratings order by md5(user_id) limit {sample}"
            one.run("sql", chosen, "--output", users)
        costs[name] = one.publish("chosen" if tuned else "itemcf", users if sample else None)
    first = next(iter(each))
    rows = [
        [
            *(name, cost.seconds, cost.cpu_seconds, cost.cpu_seconds / costs[first].cpu_seconds),
            *(cost.megabytes, each[name].target.stat().st_size / 1e6),
            100 * _share_alike(each[name], each[first]),
        ]
        for name, cost in costs.items()
    ]
    headers = ("tool", "seconds", "CPU seconds", "ratio", "peak MB", "file MB", "% same top ten")
    show(f"publish {tuned or 'itemcf'}", headers, rows)


def _share_alike(one: Publisher, other: Publisher) -> float:
    ours, theirs = one.first_ten(), other.first_ten()
    return len(ours & theirs) / len(ours | theirs)


def ten_times_the_users(log: Path, folder: Path) -> None:
    """Each user is copied ten times, and the items stay the same."""
    one, ten = Publisher(measure.cfsql, folder / "one"), Publisher(measure.cfsql, folder / "ten")
    one.run("load", log)
    copies = "select * replace (user_id || '-' || copy as user_id) from events, range(10) c (copy)"
    one.run("sql", copies, "--output", folder / "copies.parquet")
    ten.run("load", folder / "copies.parquet")
    costs = {"as it is": one.publish("itemcf"), "ten times the users": ten.publish("itemcf")}
    unit = costs["as it is"].cpu_seconds
    rows = [[name, c.cpu_seconds, c.cpu_seconds / unit, c.megabytes] for name, c in costs.items()]
    show("publish itemcf", ("log", "CPU seconds", "ratio", "peak MB"), rows)
