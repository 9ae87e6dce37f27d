"""What a user would write instead of cfsql. Each job runs as a process of its own.

python -m bench.peers JOB TRAIN.csv [TEST.csv] [MODEL]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

K, N = 80, 10


def matrices(*tables: pd.DataFrame) -> list[Any]:
    """One user-by-item matrix for each table, on common axes."""
    both = pd.concat(tables)
    users, items = (pd.factorize(both.iloc[:, at], sort=True)[0] for at in (0, 1))
    ends = np.cumsum([len(table) for table in tables])[:-1]
    shape = (users.max() + 1, items.max() + 1)
    return [
        sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
        for rows, columns in zip(np.split(users, ends), np.split(items, ends), strict=True)
    ]


def _similaripy_neighbours(vectors: Any) -> Any:
    import similaripy

    # Its K counts the node itself.
    nearest = similaripy.cosine(vectors, k=K + 1, verbose=False, format_output="csr")
    return nearest - sparse.diags(nearest.diagonal())


def _similaripy_recall(train: Any, test: Any, model: str) -> float:
    import similaripy

    if model == "itemcf":
        factors = train, _similaripy_neighbours(train.T.tocsr())
    else:
        factors = _similaripy_neighbours(train), train
    lists = similaripy.dot_product(
        *factors, k=N, filter_cols=train, verbose=False, format_output="csr"
    )
    return float(100 * test.multiply(lists > 0).sum() / test.sum())


def implicit_lists(name: str, train: Any, n: int, **settings: Any) -> Any:
    """The N best unseen items of every user, with -1 where there are fewer."""
    from implicit.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    if name == "als":
        model = AlternatingLeastSquares(random_state=0, **settings)
    else:
        model = {"cosine": CosineRecommender, "bm25": BM25Recommender}[name](**settings)
        train = train.astype(np.float64)
    model.fit(train, show_progress=False)
    return model.recommend(np.arange(train.shape[0]), train, N=n)[0]


def hits(lists: Any, test: Any) -> Any:
    users = np.repeat(np.arange(len(lists)), lists.shape[1])
    found = np.asarray(test[users, lists.ravel().clip(0)]).reshape(lists.shape)
    return found * (lists >= 0)


def main(job: str, train_file: str, test_file: str = "", model: str = "") -> None:
    if job == "similaripy-fit":
        [train] = matrices(pd.read_csv(train_file, usecols=[0, 1]))
        print(_similaripy_neighbours(train.T.tocsr()).nnz)
        return
    train, test = matrices(pd.read_csv(train_file), pd.read_csv(test_file))
    if job == "similaripy":
        print(_similaripy_recall(train, test, model))
    else:
        print(100 * hits(implicit_lists("cosine", train, N, K=K + 1), test).sum() / test.sum())


if __name__ == "__main__":
    main(*sys.argv[1:])
