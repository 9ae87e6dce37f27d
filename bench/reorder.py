"""How well `rank` orders search results: each purchase is sought among the products that share a
word of its title. The score is the mean reciprocal rank, in which ties count against."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

import cfsql
from bench.measure import show

_FEWEST, _MOST = 20, 300  # products that have a word, if someone is to search for it
_CASES_A_CUSTOMER = 10
# Chosen on the validation data. The purpose `reorder` publishes the same.
MODEL: dict[str, Any] = {
    "mix": {"user": 1, "item": 0.6, "content": 0.2, "again": 0.33},
    **{"k": 50, "power": 3, "recency": 1},
    "user_side": {"k": 200, "power": 2, "recency": 0, "vote_recency": 1, "gamma": 0.5},
    "again_side": {"power": 1, "recency": 0.5},
    "content_side": {"words": "title", "k": 40, "power": 2, "recency": 0.5},
    "trend": 1,
    "include_seen": True,
    "depth": 200,
}

Scores = Callable[[str, Sequence[str]], Mapping[str, float]]


@dataclass(frozen=True)
class Search:
    user: str
    found: Sequence[str]
    bought: str
    is_new: bool  # to the customer


def titles_of(export: Path) -> Mapping[str, str]:
    """Each product's commonest description in Online Retail's export."""
    rows = pd.read_csv(export, usecols=["StockCode", "Description"], dtype=str).dropna()
    commonest = rows.value_counts().reset_index().drop_duplicates("StockCode")
    return dict(zip(commonest.StockCode, commonest.Description, strict=True))


def searches(past: pd.DataFrame, later: pd.DataFrame, titles: Mapping[str, str]) -> list[Search]:
    chance, holders = random.Random(0), defaultdict(list)
    words = {item: sorted(set(re.findall("[A-Z]{3,}", titles[item].upper()))) for item in titles}
    for item in sorted(set(past.item) & set(titles)):
        for word in words[item]:
            holders[word].append(item)
    had, cases = set(zip(past.user, past.item, strict=True)), []
    later = later[later.user.isin(past.user) & later.item.isin(past.item)]
    for user, bought in later.groupby("user").item:
        own = []
        for item in sorted(set(bought)):
            usable = [one for one in words.get(item, ()) if _FEWEST <= len(holders[one]) <= _MOST]
            if usable:
                found = holders[chance.choice(usable)]
                own.append(Search(str(user), found, item, (user, item) not in had))
        cases += chance.sample(own, min(len(own), _CASES_A_CUSTOMER))
    return cases


def mean_reciprocal_ranks(cases: Sequence[Search], scores_of: Scores) -> tuple[float, float]:
    """Over all purchases, and over those that are new to the customer."""
    gains: dict[bool, list[float]] = {True: [], False: []}
    for case in cases:
        scores = scores_of(case.user, case.found)
        ahead = sum(score >= scores[case.bought] for score in scores.values())
        gains[case.is_new].append(100 / ahead)
    return sum(gains[True] + gains[False]) / len(cases), sum(gains[True]) / len(gains[True])


def splits(data: Path) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Validation foresees the last 30 days of the training data."""
    train, test = (
        pd.read_csv(data / f"{name}.csv", dtype={"user": str, "item": str})
        for name in ("train", "test")
    )
    is_late = train.time > train.time.max() - 30 * 86_400
    return {"validation": (train[~is_late], train[is_late]), "test": (train, test)}


def reorder(data: Path, scratch: Path, only: str | None = None, **changed: Any) -> None:
    """`data` is the folder retail-again of `cut`, with Online Retail's raw export.csv added."""
    titles, rows = titles_of(data / "export.csv"), []
    for name, (past, later) in splits(data).items():
        if only not in (None, name):
            continue
        cases, target = searches(past, later, titles), scratch / f"{name}.sqlite"
        with cfsql.connect() as db:
            db.load(past.assign(title=past.item.map(titles)))
            users = sorted({case.user for case in cases})
            db.publish("blend", target, users=users, neighbours=0, **MODEL | changed)
        with cfsql.live(target) as live:
            usual = mean_reciprocal_ranks(cases, _scores_of(live, is_personal=False))
            own = mean_reciprocal_ranks(cases, _scores_of(live, is_personal=True))
        rows.append([name, len(cases), "recent best-sellers", *usual, "", ""])
        rows.append(["", "", "rank", *own, own[0] / usual[0], own[1] / usual[1]])
    headers = ("data", "cases", "order", "all", "new to the customer", "all, ratio", "new, ratio")
    show("mean reciprocal rank", headers, rows)


def _scores_of(live: "cfsql.Live", is_personal: bool) -> Scores:
    @lru_cache(maxsize=1_000)
    def scores(user: str | None, items: tuple[str, ...]) -> Mapping[str, float]:
        return {one["item_id"]: one["score"] for one in live.rank(user, items)}

    return lambda user, items: scores(user if is_personal else None, tuple(items))
