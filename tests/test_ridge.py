"""--ridge gives numpy's solution of each item's regression, and works as any neighbours do."""

import random

import numpy as np
import pandas as pd
import pytest
from support import clustered, frame

import cfsql
from cfsql import UsageError
from cfsql.parts import ridge

USERS, ITEMS = 70, 24


def strengths(seed=0):
    """How often each user has had each item."""
    chance = random.Random(seed)
    return np.array(
        [[chance.choice([0, 0, 0, 0, 1, 1, 3]) for _ in range(ITEMS)] for _ in range(USERS)]
    )


def events(matrix):
    rows = [(u, i) for (u, i), times in np.ndenumerate(matrix) for _ in range(times)]
    return pd.DataFrame(
        [(*row, 10**9 + n) for n, row in enumerate(rows)], columns=["user", "item", "time"]
    )


def solved(matrix, k, penalty, gamma=0.0, common=ITEMS):
    """weights[i, j], with which item i votes for item j."""
    links = np.sqrt(matrix)
    gram = links.T @ (links * ((matrix > 0).sum(1) ** -float(gamma))[:, None])
    cosine = np.round(gram / np.sqrt(np.outer(matrix.sum(0), matrix.sum(0))), 11)
    is_common = np.argsort(np.argsort(-(matrix > 0).sum(0), kind="stable")) < common
    related = gram * (np.outer(is_common, is_common) | np.eye(ITEMS, dtype=bool))
    weights = np.zeros((ITEMS, ITEMS))
    for j in range(ITEMS):
        near = [i for i in np.argsort(-cosine[j], kind="stable") if i != j and gram[i, j]][:k]
        system = related[np.ix_(near, near)] + penalty * np.eye(len(near))
        weights[near, j] = np.linalg.solve(system, gram[near, j])
    return weights


def fitted(db, **options):
    db.fit("itemcf", **options)
    weights = np.zeros((ITEMS, ITEMS))
    for item, other, weight in db.sql(
        "select item_id::int, neighbour_id::int, similarity from item_neighbours"
    ).itertuples(index=False):
        weights[item, other] = weight
    return weights


@pytest.mark.parametrize(("k", "penalty"), [(6, 0.5), (100, 10)])
def test_the_weights_are_numpys(db, k, penalty):
    db.load(events(matrix := strengths()))
    expected = solved((matrix > 0) * 1, k, penalty)
    assert expected.min() < 0
    assert fitted(db, k=k, ridge=penalty) == pytest.approx(expected, abs=1e-5)


def test_strengths_and_gamma_weigh_the_regression_and_rare_items_are_unrelated(db, monkeypatch):
    monkeypatch.setattr(ridge, "COMMON_ITEMS", 15)
    db.load(events(matrix := strengths(1)))
    expected = solved(matrix, 8, 2, gamma=0.5, common=15)
    assert expected != pytest.approx(solved(matrix, 8, 2, gamma=0.5), abs=1e-3)
    assert fitted(db, k=8, ridge=2, gamma=0.5, weight="count") == pytest.approx(expected, abs=1e-9)


@pytest.mark.slow
def test_scores_are_the_positive_sums_and_reasons_add_up_with_votes_against(db):
    matrix = (strengths() > 0) * 1
    matrix[3] = np.arange(ITEMS) < 3
    db.load(events(matrix))
    options = {"k": 20, "ridge": 9, "n": ITEMS}
    sums = matrix[3] @ solved(matrix, 20, 9) * (1 - matrix[3])
    assert sums.min() < 0
    lists = db.recommend("itemcf", 3, **options)
    expected = {str(item): score for item, score in enumerate(sums) if score > 0}
    assert dict(zip(lists.item_id, lists.score, strict=True)) == pytest.approx(expected, abs=1e-4)
    for model, more in (("itemcf", {}), ("blend", {"damping": 1, "hop": 0.5})):
        lists = db.recommend(model, 3, **options | more).set_index("item_id").score
        reasons = db.explain(model, 3, **options | more)
        assert reasons.contribution.min() < 0 < lists.min()
        assert dict(reasons.groupby("item_id").contribution.sum()) == pytest.approx(dict(lists))


@pytest.mark.slow
def test_threads_and_batches_change_no_digit():
    def lists(**machine):
        with cfsql.connect(**machine) as db:
            db.load(frame(clustered()))
            return db.recommend("itemcf", all=True, k=12, ridge=3)

    assert lists(threads=1).equals(lists(threads=2, batch_size=500))


def test_similar_and_info_follow(db):
    db.load(events(matrix := (strengths() > 0) * 1))
    found = db.similar("itemcf", item=2, k=6, ridge=1, n=3)
    assert list(found.similarity) == pytest.approx(sorted(solved(matrix, 6, 1)[2])[:-4:-1])
    assert dict(db.info(k=6, ridge=1).values)["itemcf regression entries, at most"] == "864"


@pytest.mark.parametrize("other", [{"power": 2}, {"window": 3}, {"normalize": True}])
def test_what_would_bend_the_weights_is_refused(shop, other):
    with pytest.raises(UsageError, match=f"--{next(iter(other))} has no part"):
        shop.recommend("itemcf", 1, ridge=5, **other)
