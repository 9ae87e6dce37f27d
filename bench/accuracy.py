"""Accuracy: `tuned` beside implicit and EASE, and plain models beside a published table."""

import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from bench.data import DataSet
from bench.measure import cfsql, run, show

_PEER_GRIDS: dict[str, list[dict[str, Any]]] = {
    "cosine": [{"K": k} for k in (20, 80, 300, 1000)],
    "bm25": [{"K": k} for k in (20, 80, 300, 1000)],
    "als": [
        {"factors": factors, "alpha": alpha, "regularization": regularization}
        for factors in (16, 64)
        for alpha, regularization in ((1, 0.01), (3, 10), (10, 30))
    ],
    "ease": [{"ridge": ridge} for ridge in (100, 300, 600, 1200)],
}
_MOST_EASE_ITEMS = 10_000  # it inverts a dense matrix of items by items
# MovieLens-1M, an eighth held out, N = 10, from github.com/Magic-Bubble/RecommendSystemPractice.
_PUBLISHED = {
    "itemcf --k 10": (22.17, 10.65),
    "itemcf --k 80": (20.66, 9.92),
    "itemcf --k 10 --similarity iuf": (22.64, 10.87),
    "usercf --k 20": (22.99, 11.04),
    "usercf --k 80": (25.11, 12.06),
    "usercf --k 80 --similarity iuf": (25.22, 12.11),
    "popular": (12.83, 6.16),
}


def _peer_scores(lists: Any, test: Any) -> tuple[float, float]:
    """user_recall and ndcg."""
    import numpy as np

    from bench.peers import hits

    sizes = test.getnnz(axis=1)
    found, sizes = hits(lists, test)[sizes > 0], sizes[sizes > 0]
    gains = 1 / np.log2(np.arange(lists.shape[1]) + 2)
    ideal = gains.cumsum()[np.minimum(sizes, len(gains)) - 1]
    return float(100 * np.mean(found.sum(1) / sizes)), float(100 * np.mean(found @ gains / ideal))


def _peer_lists(name: str, train: Any, n: int, **settings: Any) -> Any:
    from bench.peers import implicit_lists

    return (_ease_lists if name == "ease" else partial(implicit_lists, name))(train, n, **settings)


def _ease_lists(train: Any, n: int, ridge: float) -> Any:
    """Steck (2019): every item is regressed on all the others, in closed form."""
    import numpy as np

    has = (train.toarray() > 0).astype(np.float32)
    inverse = np.linalg.inv(has.T @ has + ridge * np.eye(has.shape[1], dtype=np.float32))
    scores = np.where(has > 0, -np.inf, has @ (-inverse / np.diag(inverse)))
    return np.argsort(-scores, axis=1)[:, :n]


def _peer_rows(data: DataSet, n: int) -> list[list[object]]:
    """Each peer gets its settings from validation pairs too."""
    import pandas as pd

    from bench.peers import matrices

    warnings.simplefilter("ignore")
    pairs = pd.read_csv(data.train)
    held = pairs.sample(frac=0.2, random_state=0)
    inner, validation, test = matrices(pairs.drop(held.index), held, pd.read_csv(data.test))
    rows: list[list[object]] = []
    for name, grid in _PEER_GRIDS.items():
        if name == "ease" and inner.shape[1] > _MOST_EASE_ITEMS:
            continue
        ndcgs = [_peer_scores(_peer_lists(name, inner, n, **one), validation)[1] for one in grid]
        best = grid[ndcgs.index(max(ndcgs))]
        scores = _peer_scores(_peer_lists(name, inner + validation, n, **best), test)
        rows.append(["EASE" if name == "ease" else f"implicit {name}", *scores, json.dumps(best)])
    return rows


def accuracy(sets: list[DataSet], n: int, peers: bool) -> None:
    for data in sets:
        database = ("--db", data.train.with_suffix(".duckdb"), "--format", "json")
        split = ("--test", data.test, "--n", n)
        run(cfsql("load", data.train, *database))
        tuning = run(cfsql("tune", *split, *database))
        winner = json.loads(tuning.output)[0]
        settings = {"tuned": f"{winner['model']} {winner['options']}"}
        results = run(cfsql("eval", "itemcf", "usercf", "tuned", *split, *database)).output
        rows = [
            [row["model"], row["user_recall"], row["ndcg"], settings.get(row["model"], "defaults")]
            for row in json.loads(results)
        ]
        title = f"{data.name}, N = {n}; tune took {tuning.seconds:.0f} s, {tuning.megabytes:.0f} MB"
        rows += _peer_rows(data, n) if peers else []
        show(title, ("model", "user_recall", "ndcg", "settings"), rows)


def published(movielens: Path) -> None:
    rows = []
    for call, (precision, recall) in _PUBLISHED.items():
        options = ("--data", movielens, "--fraction", 0.125, "--format", "json")
        [row] = json.loads(run(cfsql("eval", *call.split(), *options)).output)
        rows.append([call, row["precision"], precision, row["recall"], recall])
    show("MovieLens-1M", ("model", "precision", "published", "recall", "published"), rows)
