"""The rules on Online Retail: variety, products known by their titles, audiences and caps."""

import re
import time
from collections.abc import Callable
from functools import partial
from hashlib import md5
from pathlib import Path
from typing import Any

import pandas as pd

import cfsql
from bench.data import long_tailed
from bench.measure import show

MODELS: dict[str, dict[str, Any]] = {
    "itemcf": {"recency": 0.5},
    "usercf": {"k": 200, "trend": 1, "half_life": 3, "slow_half_life": 180},
}


def _read(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The events, the test pairs, and each product's usual title."""
    train, test, titles = (
        pd.read_csv(folder / f"{name}.csv", dtype={"user": str, "item": str})
        for name in ("train", "test", "titles")
    )
    return train, test, titles


def _timed(job: Callable[[], pd.DataFrame]) -> tuple[pd.DataFrame, float]:
    started = time.process_time()
    return job(), time.process_time() - started


def _is_crowded(titles: "pd.Series[str]") -> bool:
    """Whether one item shares two words with four others."""
    words = [set(re.findall(r"\w+", title)) for title in titles]
    return any(
        sum(len(mine & other) >= 2 for other in words if other is not mine) >= 4 for mine in words
    )


def variety(folder: Path) -> None:
    train, test, titles = _read(folder)
    rows = []
    with cfsql.connect() as db:
        db.load(train, titles=titles)
        for model, options in MODELS.items():
            for strength in (0, 0.5):
                given: dict[str, Any] = options | {"variety": strength}
                lists, seconds = _timed(partial(db.recommend, model, all=True, **given))
                crowded = 100 * lists.groupby("user_id").title.agg(_is_crowded).mean()
                [score] = db.evaluate(model, test=test, **given).to_dict("records")
                rows.append([model, strength, crowded, score["ndcg"], score["likeness"], seconds])
    show("Variety", ("model", "variety", "crowded lists", "ndcg", "likeness", "CPU seconds"), rows)


def by_titles(folder: Path) -> None:
    """Hides all sales of a tenth of the products, and ranks those for their buyers."""
    train, _, titles = _read(folder)
    is_new = titles["item"].map(lambda id: int(md5(id.encode()).hexdigest(), 16) % 10 == 0)
    new = list(titles["item"][is_new])
    hidden = train["item"].isin(new)
    test = train[hidden & train.user.isin(train.user[~hidden])][["user", "item"]].drop_duplicates()
    shuffled = titles.assign(title=titles.title.sample(frac=1, random_state=0).to_numpy())
    rows = []
    for name, given in (("real", titles), ("shuffled", shuffled)):
        with cfsql.connect() as db:
            db.load(train[~hidden], titles=given)
            [score] = db.evaluate("content", words="title", only=new, test=test).to_dict("records")
        rows.append([name, len(new), score["users"], score["user_recall"], score["ndcg"]])
    show(
        "Products known by their titles",
        ("titles", "products", "buyers", "user_recall", "ndcg"),
        rows,
    )


def audiences(folder: Path, n: int = 50) -> None:
    """The share of an audience who buy the item, over the items that gain five buyers or more."""
    train, test, _ = _read(folder)
    gains = test["item"].value_counts()
    items = sorted(set(gains[gains >= 5].index) & set(train["item"]))
    bought, had = (set(zip(one.user, one["item"], strict=True)) for one in (test, train))
    biggest = train.user.value_counts().index[:1000]
    told = {
        "the biggest buyers": [
            (user, item)
            for item in items
            for user in [u for u in biggest if (u, item) not in had][:n]
        ]
    }
    with cfsql.connect() as db:
        db.load(train)
        for model in ("itemcf", "blend"):
            for by in ("expected", "score", "share"):
                found = db.audience(model, items, n=n, by=by)
                told[f"{model} --by {by}"] = list(zip(found.user_id, found.item_id, strict=True))
    size = n * len(items)
    rows = [[way, len(items), 100 * len(bought & set(pairs)) / size] for way, pairs in told.items()]
    show("Audiences", ("audience", "items", "percent who bought"), rows)


def caps(scratch: Path) -> None:
    """--max-per on best-sellers, for 30,000 users and 3,000 items in few or many categories."""
    events = long_tailed(scratch / "events.csv", 600_000, 30_000, 3_000)
    items = pd.RangeIndex(3_000).to_series()
    catalogue = pd.DataFrame({"item": items, "few": items % 8, "many": items % 300})
    rows = []
    with cfsql.connect() as db:
        db.load(events, catalogue=catalogue)
        jobs = {
            "trending": partial(db.recommend, "trending", all=True),
            "a fallback": partial(db.recommend, "itemcf", all=True, k=1, fallback="trending"),
        }
        for name, job in jobs.items():
            plain, few, many = (
                _timed(partial(job, max_per=cap))[1] for cap in (None, "few=3", "many=3")
            )
            rows.append([name, plain, few / plain, many / plain])
    show(
        "--max-per",
        ("lists", "CPU seconds without", "times that, 8 categories", "300 categories"),
        rows,
    )
