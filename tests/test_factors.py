"""The feature `taste` equals subspace iteration in numpy, and changes no digit with the threads."""

import hashlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from support import frame

import cfsql
from cfsql import DataError
from cfsql.parts import factors

USERS, ITEMS, COLUMNS = 90, 60, 16


def matrix():
    chance = random.Random(0)
    return np.array(
        [
            [chance.random() < (0.5 if user % 5 == item % 5 else 0.1) for item in range(ITEMS)]
            for user in range(USERS)
        ]
    )


def write_model(**settings):
    """A ranker whose margin is the feature alone."""
    model = {
        "model": "ranker",
        "parts": [{"part": "item", "share": 1}],
        "features": [{"feature": "taste", "columns": COLUMNS, "passes": 2, **settings}],
        "weights": [0, 0, 0, 1],
        "trees": [],
    }
    Path("model.json").write_text(json.dumps(model))


def sign(item, column):
    bits = int(hashlib.md5(f"{item} factors {column // 8}".encode()).hexdigest()[:8], 16)
    return 1.0 if bits >> column % 8 & 1 else -1.0


def chances(history):
    """The columns are made orthonormal by a QR decomposition, and not by Cholesky's."""
    has = matrix()
    user_sizes, item_sizes = has.sum(1)[:, None] + 15, has.sum(0)[:, None] + 15
    vectors = np.array([[sign(item, at) for at in range(COLUMNS)] for item in range(ITEMS)])
    for _ in range(2):
        vectors = has.T @ (has @ vectors / user_sizes) / item_sizes
    directions = np.linalg.qr(vectors * np.sqrt(item_sizes)).Q
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    taste = directions[history].sum(0)
    odds = np.exp(directions @ taste / np.linalg.norm(taste))
    odds[history] = 0
    return {str(item): one / odds.sum() for item, one in enumerate(odds) if one}


def scores_of(lists):
    return dict(zip(lists.item_id, lists.score, strict=True))


def test_taste_equals_numpy_for_users_and_from_a_snapshot(db, recorder, monkeypatch):
    monkeypatch.setattr(factors, "_CHUNK", 25)
    write_model()
    db.load(frame(np.argwhere(matrix())))
    db.fit("model.json", as_="mine")
    recorder.files.clear()
    found = db.recommend("mine", 7, n=ITEMS)
    assert scores_of(found) == pytest.approx(chances(np.flatnonzero(matrix()[7])))
    assert "parts/factors/means" not in recorder.files
    found = db.snapshot("mine").recommend(items=[2, 5, 11], n=ITEMS)
    assert scores_of(found) == pytest.approx(chances([2, 5, 11]))


@pytest.mark.slow
def test_threads_and_batches_change_no_digit_even_with_more_columns_than_items():
    def lists(**machine):
        with cfsql.connect(**machine) as db:
            db.load(frame(np.argwhere(matrix())))
            return db.recommend("model.json", all=True)

    write_model(columns=64)
    assert (alone := lists(threads=1)).equals(lists(threads=2, batch_size=500))
    assert np.isfinite(alone.score).all()


def test_columns_that_fill_no_block_are_refused(shop):
    write_model(columns=12)
    with pytest.raises(DataError, match="taste needs 8, 16"):
        shop.recommend("model.json", 1)
