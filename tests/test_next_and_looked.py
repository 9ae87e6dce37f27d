"""`next` and `looked` give numpy's scores, with reasons, and from a fit or a snapshot too."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfsql import DataError
from cfsql.parts import next as next_part

ITEMS, START = 25, 1_700_000_000


def sequences(users=30):
    """Longer than the window, and with repeats."""
    chance = random.Random(0)
    return [[chance.randrange(ITEMS) for _ in range(6 + user % 9)] for user in range(users)]


@pytest.fixture
def walked(db):
    rows = [(u, i, START + at) for u, own in enumerate(sequences()) for at, i in enumerate(own)]
    db.load(pd.DataFrame(rows, columns=["user", "item", "time"]))
    return db


def scores_of(lists):
    return dict(zip(map(int, lists.item_id), lists.score, strict=True))


def next_scores(history, k=1000, shrink=0.0, recency=1.5, novelty=0.4, voters=30):
    counts, users, weights = np.zeros((ITEMS, ITEMS)), np.zeros(ITEMS), np.zeros(ITEMS)
    for own in sequences():
        users[list(set(own))] += 1
        for at, item in enumerate(own):
            for distance, later in enumerate(own[at + 1 : at + 11], 1):
                counts[item, later] += (later != item) / distance
    places = np.argsort(np.argsort(-counts.round(9), axis=1, kind="stable"), axis=1)
    logs = np.log1p(counts / (0.05 + shrink)) * (places < k)
    for back, item in reversed(list(enumerate(reversed(history)))):
        weights[item] = (1 + back) ** -recency
    weights[np.argsort(-weights)[voters:]] = 0
    scores = np.expm1(weights / weights.sum() @ logs) * users**-novelty
    return {item: x for item, x in enumerate(scores) if x > 0 and item not in history}


@pytest.mark.parametrize("options", [{}, {"k": 6, "shrink": 1.0, "recency": 0.5, "novelty": -0.2}])
def test_next_equals_numpy(walked, monkeypatch, options):
    monkeypatch.setattr(next_part, "VOTERS", 7)
    expected = next_scores(sequences()[8], voters=7, **options)
    assert expected != pytest.approx(next_scores(sequences()[8], **options))
    assert scores_of(walked.recommend("next", 8, n=ITEMS, **options)) == pytest.approx(expected)


def test_next_has_reasons_that_add_up(walked):
    reasons = walked.explain("next", 3, n=ITEMS, in_words=True)
    sums = {int(i): x for i, x in reasons.groupby("item_id").contribution.sum().items()}
    assert sums == pytest.approx(next_scores(sequences()[3]))
    assert reasons.reason[0] == f"often comes after {sequences()[3][-1]}"


def test_a_fit_and_a_snapshot_of_next_serve_users_and_visitors(walked, recorder):
    walked.fit("next")
    recorder.files.clear()
    expected = pytest.approx(next_scores(sequences()[3]))
    assert scores_of(walked.recommend("next", 3, n=ITEMS)) == expected
    assert "parts/kernel/overlaps" not in recorder.files
    visitor = walked.snapshot("next").recommend(items=[4, 9], n=ITEMS)
    assert scores_of(visitor) == pytest.approx(next_scores([4, 9]))


def test_they_name_what_the_data_lacks(shop):
    with pytest.raises(DataError, match="next needs times"):
        shop.recommend("next", 1)
    with pytest.raises(DataError, match="looked needs"):
        shop.recommend("looked", 1)


@pytest.fixture
def browsed(db):
    events = ["ann 1 view", "ann 2 view", "ann 1 view", "ann 3 view", "ann 3 buy", "ann 4 cart"]
    events += ["bob 2 buy", "bob 2 buy", "cy 2 buy", "cy 1 view"]
    rows = [(*event.split(), START + at) for at, event in enumerate(events)]
    db.load(pd.DataFrame(rows, columns=["user", "item", "event", "time"]))
    return db


def test_looked_ranks_by_looks_and_buyers_and_leaves_out_what_was_bought(browsed):
    expected = pytest.approx({1: 6**-0.5 + 4**-0.5, 2: 5**-0.5 * (1 + 2) ** 0.4, 4: 1})
    assert scores_of(browsed.recommend("looked", "ann")) == expected
    assert scores_of(browsed.snapshot("looked").recommend("ann")) == expected
    assert list(browsed.explain("looked", "ann", in_words=True).reason) == [
        "you picked out this once",
        "you viewed this 2 times",
        "you viewed this once",
    ]


def test_the_feature_conversion_is_the_share_of_buyers_beside_the_shops(browsed):
    """Three of the seven pairs were bought."""
    model = {
        "model": "ranker",
        "parts": [{"part": "looked", "share": 1}],
        "features": [{"feature": "conversion"}],
        "weights": [0, 0, 0, 1],
        "trees": [],
    }
    Path("model.json").write_text(json.dumps(model))
    buyers, users = np.array([0, 2, 0]), np.array([2, 3, 1])
    odds = (buyers / (3 / 7) + 5) / (users + 5)
    expected = dict(zip([1, 2, 4], odds / odds.sum(), strict=True))
    assert scores_of(browsed.recommend("model.json", "ann")) == pytest.approx(expected)
