"""`tune` on public logs, told only the question, and then scored on the published test."""

import json
from pathlib import Path
from typing import NamedTuple

from bench.measure import Cost, Tool, cfsql, installed, run, show


class Question(NamedTuple):
    n: int
    validate: str
    include_seen: bool = False


QUESTIONS = {
    "retail-new": Question(10, "time"),
    "retail-again": Question(10, "time", include_seen=True),
    "beauty": Question(10, "last"),
    "diginetica": Question(20, "visits", include_seen=True),
    "tafeng": Question(10, "last", include_seen=True),
    "gowalla": Question(20, "random"),
    "yelp2018": Question(20, "random"),
    "funnel": Question(10, "time"),
    "films": Question(10, "last"),
}
_METRICS = ("recall", "user_recall", "ndcg", "ndcg_ci", "mrr")


def logs(data: Path, question: Question, scratch: Path, release: Path | None) -> None:
    """`data` has train.csv and test.csv, and perhaps histories.csv and catalogue.csv.

    `release` is the venv of an earlier cfsql, whose `tune` is only timed.
    """
    database = ("--db", scratch / f"{data.name}.duckdb", "--format", "json")
    asked = ("--test", data / "test.csv", "--n", question.n)
    seen = ["--include-seen"] * question.include_seen

    def file(name: str) -> tuple[object, ...]:
        path = data / f"{name}.csv"
        return (f"--{name}", path) if path.exists() else ()

    def tuned(tool: Tool) -> Cost:
        database[1].unlink(missing_ok=True)
        run(tool("load", data / "train.csv", *file("catalogue"), *database))
        return run(tool("tune", "--validate", question.validate, *asked, *seen, *database))

    costs = {"release": tuned(installed(release))} if release else {}
    costs["cfsql"] = tuned(cfsql)
    rows = [[name, one.seconds, one.cpu_seconds, one.megabytes] for name, one in costs.items()]
    show(f"tune on {data.name}", ("tool", "seconds", "CPU seconds", "peak MB"), rows)
    winner = json.loads(costs["cfsql"].output)[0]
    rivals = ["popular" if question.validate == "random" else "trending", *["again"] * len(seen)]
    results = run(cfsql("eval", "tuned", *rivals, *asked, *file("histories"), *seen, *database))
    show(
        f"{data.name}, N = {question.n}; tune validated at {winner['ndcg']:.2f}",
        ("model", *_METRICS),
        [[row[name] for name in ("model", *_METRICS)] for row in json.loads(results.output)],
    )
    print(winner["model"], winner["options"], flush=True)
