"""A whole site on a shop's export: the cost of a night, and the accuracy of its purposes."""

import csv
import json
import tomllib
from pathlib import Path

from bench.measure import cfsql, installed, race, run, show
from cfsql import live

_SEVENTH = '[placements.sale]\nmodel = "itemcf"\nrecency = 0.5\nvariety = 0.5\n'
_PAGE = "--words title --min-support 5 --power 2"
# What comes nearest to five of the purposes in a release that has one model in a target.
_TARGETS = {
    "home": "blend --mix item=1,user=1,content=0.3 --words title --content-side power=2 "
    "--recency 0.5 --trend 0.5 --min-support 2 --variety 0.5",
    "again": "again",
    "together": f"blend --mix item=1,content=0.1 {_PAGE} --via basket --max-degree 100 --variety 1",
    "similar": f"blend --mix item=1,content=1.5 {_PAGE} --max-degree 500 --variety 0.5",
    "trending": "trending --variety 0.5",
}


def night(export: Path, folder: Path, release: Path | None, repeats: int) -> None:
    """Seven placements without tuning, beside five targets of the cfsql in the venv `release`."""
    config = folder / "cfsql.toml"
    run(cfsql("init", export, "--config", config))
    text = config.read_text().replace("[rules]", "[rules]\ntune = false")
    config.write_text(text + _SEVENTH)
    jobs = {"cfsql sync": [cfsql("sync", "--config", config)]}
    if release:
        earlier, fees = installed(release), folder / "fees.csv"
        fees.write_text("\n".join(["item", *tomllib.loads(text).get("not_products", ())]))
        db = ("--db", folder / "release.duckdb")
        jobs["the release"] = [
            earlier("load", export, *db),
            *(
                earlier("publish", *model.split(), "--exclude", fees, "--to", folder / name, *db)
                for name, model in _TARGETS.items()
            ),
        ]
    costs = race(jobs, repeats).items()
    rows = [[name, one.seconds, one.cpu_seconds, one.megabytes] for name, one in costs]
    show(f"A night on {export}", ("tool", "seconds", "CPU seconds", "peak MB"), rows)


def accuracy(data: Path, folder: Path, tuned: str | None) -> None:
    """A purpose's live lists for the test users, beside an expert's `tune` under the same rules.

    `data` is retail-new, for for-you, or retail-again, for buy-again. `tuned` is the expert's
    model as a file, which spares its tuning.
    """
    is_again = data.name.endswith("again")
    purpose, seen = ("buy-again", ["--include-seen"]) if is_again else ("for-you", [])
    rules = ["--only-bought"] if is_again else ["--variety", 0.5, "--fallback", "trending"]
    config, lists = folder / f"{data.name}.toml", folder / f"{purpose}.csv"
    with (data / "test.csv").open() as file:
        users = dict.fromkeys(row["user"] for row in csv.DictReader(file))
    (folder / "tested.csv").write_text("\n".join(["user", *users]))
    config.write_text(
        f'target = "{data.name}.sqlite"\ndb = "{data.name}.duckdb"\n'
        f"[events]\nsource = '{(data / 'train.csv').resolve()}'\n"
        f'[placements]\nonly = {{ purpose = "{purpose}", neighbours = 0, users = "tested.csv" }}\n'
    )
    run(cfsql("sync", "--config", config))
    with live(config.with_suffix(".sqlite")) as site, lists.open("w", newline="") as file:
        rows = [(user, one["item_id"]) for user in users for one in site.recommend(user)]
        csv.writer(file).writerows([("user", "item"), *rows])

    asked = ("--test", data / "test.csv", *seen, "--db", config.with_suffix(".duckdb"))
    if tuned is None:
        run(cfsql("tune", "--validate", "time", *asked))
    evaluations = (("--lists", lists), (tuned or "tuned", "--sold-within", 90, *rules))
    ours, experts = (
        json.loads(run(cfsql("eval", *one, *asked, "--format", "json")).output)[-1]["ndcg"]
        for one in evaluations
    )
    headers = ("purpose", "its ndcg", "an expert's", "ratio")
    show(f"{data.name}, N = 10", headers, [[purpose, ours, experts, f"{ours / experts:.3f}"]])
