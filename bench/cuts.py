"""Cuts the public logs out of checkouts of their repositories. docs/benchmarks.md has the rules.

A source that has order but no clock gets times that count seconds, one a step.
"""

import csv
import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

Rows = Iterable[Sequence[object]]
Files = dict[str, Rows]

_HEADERS = {
    "train": ("user", "item", "time", "event"),
    "histories": ("user", "item", "time"),
    "test": ("user", "item"),
    "catalogue": ("item", "tags"),
    "titles": ("item", "title"),
}
_EPOCH = 1_600_000_000
_RETAIL_CUT = datetime(2011, 11, 10, tzinfo=UTC).timestamp()
_FUNNEL_CUT = datetime(2013, 7, 16, tzinfo=UTC).timestamp()
_FUNNEL_KINDS = ("click", "purchase", "favourite", "cart")
_VISIT_SECONDS = 300
_FIRST_VISITOR = 10_000_000


def _steps(
    user: int, baskets: Iterable[Iterable[int]], start: int = 0
) -> Iterator[tuple[int, ...]]:
    for time, basket in enumerate(baskets, _EPOCH + start):
        yield from ((user, item, time) for item in basket)


def _lines(path: Path) -> list[list[int]]:
    return [[int(word) for word in line.split()] for line in path.read_text().splitlines()]


def _retail(checkout: Path, again: bool) -> Files:
    train: list[tuple[str, str, int]] = []
    later: list[tuple[str, str, int]] = []
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for day in sorted(checkout.glob("data/retail-data/by-day/*.csv")):
        with day.open(newline="") as file:
            for line in csv.DictReader(file):
                user, item = line["CustomerID"].removesuffix(".0"), line["StockCode"]
                if user:
                    names[item][line["Description"]] += 1
                if user and int(line["Quantity"]) > 0 and item[0].isdigit():
                    time = int(datetime.fromisoformat(f"{line['InvoiceDate']}Z").timestamp())
                    (train if time < _RETAIL_CUT else later).append((user, item, time))
    customers, bought = {row[0] for row in train}, {row[:2] for row in train}
    pairs = dict.fromkeys(row[:2] for row in later if row[0] in customers)
    sold = sorted({row[1] for row in train})
    return {
        "train": train,
        "test": [pair for pair in pairs if again or pair not in bought],
        "titles": [(item, max(sorted(names[item]), key=names[item].__getitem__)) for item in sold],
    }


def _beauty(checkout: Path) -> Files:
    users = _lines(checkout / "data/Beauty.txt")
    tags = json.loads((checkout / "data/Beauty_item2attributes.json").read_text())
    return {
        "train": (row for user, *items in users for row in _steps(user, zip(items[:-1]))),
        "test": ((line[0], line[-1]) for line in users),
        "catalogue": ((item, "|".join(f"t{tag}" for tag in tags[item])) for item in tags),
    }


class _ListsOnly(pickle.Unpickler):
    """A pickle could name code to run."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"Expected lists of numbers, not {module}.{name}.")


def _diginetica(checkout: Path) -> Files:
    def read(name: str) -> Any:
        with (checkout / f"datasets/diginetica/{name}.txt").open("rb") as file:
            return _ListsOnly(file).load()

    visits, (beginnings, next_clicks) = read("all_train_seq"), read("test")
    return {
        "train": (
            row
            for visit, clicks in enumerate(visits)
            for row in _steps(visit, zip(clicks), visit * _VISIT_SECONDS)
        ),
        "histories": (
            row
            for visitor, clicks in enumerate(beginnings, _FIRST_VISITOR)
            for row in _steps(visitor, zip(clicks), len(visits) * _VISIT_SECONDS)
        ),
        "test": enumerate(next_clicks, _FIRST_VISITOR),
    }


def _tafeng(checkout: Path) -> Files:
    groups = json.loads((checkout / "data/TaFeng/TaFeng.json").read_text())
    known = [*groups["train"].values(), *groups["validate"].values()]
    held = list(enumerate(groups["test"].values(), len(known)))
    return {
        "train": (row for user, baskets in enumerate(known) for row in _steps(user, baskets)),
        "histories": (row for user, baskets in held for row in _steps(user, baskets[:-1])),
        "test": dict.fromkeys((user, item) for user, baskets in held for item in baskets[-1]),
    }


def _gowalla(checkout: Path) -> Files:
    lines = {name: _lines(checkout / f"Data/gowalla/{name}.txt") for name in ("train", "test")}
    return {
        name: [(user, item) for user, *items in users for item in items]
        for name, users in lines.items()
    }


def _yelp(checkout: Path) -> Files:
    import numpy as np

    def pairs(name: str) -> Rows:
        with np.load(checkout / f"dataset/yelp_{name}.npz") as matrix:  # compressed by rows
            sizes = np.diff(matrix["indptr"])
            return zip(np.repeat(np.arange(len(sizes)), sizes), matrix["indices"], strict=True)

    return {name: pairs(name) for name in ("train", "test")}


def _funnel(checkout: Path) -> Files:
    train: list[tuple[str, str, int, str]] = []
    later: list[tuple[str, str, int, str]] = []
    with (checkout / "data/t_alibaba_data.csv").open(newline="") as file:
        for line in csv.DictReader(file):
            month, day = map(int, line["visit_datetime"].split("-"))
            time = int(datetime(2013, month, day, tzinfo=UTC).timestamp())
            event = line["user_id"], line["brand_id"], time, _FUNNEL_KINDS[int(line["type"])]
            (train if time < _FUNNEL_CUT else later).append(event)
    users = {event[0] for event in train}
    before, after = ({e[:2] for e in side if e[3] == "purchase"} for side in (train, later))
    return {"train": train, "test": sorted(pair for pair in after - before if pair[0] in users)}


def _films(checkouts: Path) -> Files:
    """SASRec's MovieLens-1M, from a folder that holds three checkouts.

    The stored training sequences lack each user's second-last film. For the users of the stored
    validation set, that set has it. For the others it is the one rated film that is left over.
    """
    import pandas as pd

    stored, mapping = checkouts / "gSASRec-pytorch/datasets/ml1m", checkouts / "ml1m-sas-mapping"
    real_user = {line[0]: line[1] for line in _lines(mapping / "sas_to_original_users.txt")}
    our_film = {real: ours for ours, real in _lines(mapping / "sas_to_original_items.txt")}
    ratings = pd.read_parquet(checkouts / "AuraSparkTraining/data/ml-1m/ratings.parquet")
    rated = defaultdict(set)
    for user, film in zip(map(int, ratings.userID), map(int, ratings.movieID), strict=True):
        if film in our_film:
            rated[user].add(our_film[film])
    validated = zip(
        _lines(stored / "val/input.txt"), _lines(stored / "val/output.txt"), strict=True
    )
    endings = {tuple(start[:-1]): [start[-1], *answer] for start, answer in validated}
    last = [film for [film] in _lines(stored / "test/output.txt")]
    train: list[tuple[int, ...]] = []
    for user, start in enumerate(_lines(stored / "train/input.txt")):
        left = rated[real_user[user + 1]] - {*start, last[user]}
        train += _steps(user, zip([*start, *(endings[tuple(start)] if len(left) > 1 else left)]))
    return {"train": train, "test": enumerate(last)}


CUTS: dict[str, Callable[[Path], Files]] = {
    "retail-new": partial(_retail, again=False),
    "retail-again": partial(_retail, again=True),
    "beauty": _beauty,
    "diginetica": _diginetica,
    "tafeng": _tafeng,
    "gowalla": _gowalla,
    "yelp2018": _yelp,
    "funnel": _funnel,
    "films": _films,
}


def cut(checkout: Path, folder: Path) -> None:
    """Writes the set that `folder` is named after."""
    files = CUTS[folder.name](checkout)
    folder.mkdir(parents=True, exist_ok=True)
    for name, given in files.items():
        rows = list(given)
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([_HEADERS[name][: len(rows[0])], *rows])
