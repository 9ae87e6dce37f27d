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
    "train": ("user", "item", "time"),
    "histories": ("user", "item", "time"),
    "test": ("user", "item"),
    "catalogue": ("item", "tags"),
    "titles": ("item", "title"),
}
_EPOCH = 1_600_000_000
_RETAIL_CUT = datetime(2011, 11, 10, tzinfo=UTC).timestamp()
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


CUTS: dict[str, Callable[[Path], Files]] = {
    "retail-new": partial(_retail, again=False),
    "retail-again": partial(_retail, again=True),
    "beauty": _beauty,
    "diginetica": _diginetica,
    "tafeng": _tafeng,
    "gowalla": _gowalla,
}


def cut(checkout: Path, folder: Path) -> None:
    """Writes the set that `folder` is named after."""
    files = CUTS[folder.name](checkout)
    folder.mkdir(parents=True, exist_ok=True)
    for name, given in files.items():
        rows = list(given)
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([_HEADERS[name][: len(rows[0])], *rows])
