"""Time, order, repeats, ratings, baskets and attributes, against the plain-Python reference."""

import random
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import best
from reference_log import Event, Shop
from support import assert_lists, frame, shop_log, shop_tags, tag_frame

import cfsql
from cfsql import DataError

TERMS = [
    ({"item": 1}, {"weight": "count"}),
    ({"item": 1}, {"weight": "rating", "gamma": 0.5}),
    ({"item": 1}, {"weight": "quantity"}),
    ({"item": 1}, {"event_weights": {"view": 0.5, "buy": 5}}),
    ({"item": 1}, {"liked": 3}),
    ({"item": 1}, {"recency": 1.5}),
    ({"item": 1}, {"window": 2, "distance": 1, "backward": 0.3}),
    ({"item": 1}, {"window": 1, "backward": 0, "gamma": 1}),
    ({"item": 1}, {"hop": 0.7}),
    ({"item": 1}, {"trend": 1, "half_life": 3}),
    ({"item": 1}, {"via": "basket"}),
    ({"user": 1}, {"weight": "count", "recency": 1, "vote_recency": 2}),
    ({"again": 1}, {}),
    ({"again": 1}, {"loyalty": 0.5}),
    ({"user": 1}, {"trend": 1, "half_life": 2, "slow_half_life": 9}),
    ({"content": 1}, {"novelty": -0.5, "trend": 1}),
    ({"trending": 1}, {"half_life": 2}),
    ({"trending": 1}, {"weight": "quantity"}),
    ({"popular": 1}, {"liked": 4}),
    ({"item": 1, "user": 0.3, "again": 2, "content": 0.5, "trending": 0.1}, {}),
]
PARTS = ("item", "user", "again", "content", "popular", "trending")
MIXES = st.dictionaries(st.sampled_from(PARTS), st.sampled_from([0.3, 1, 2]), min_size=1).map(
    lambda mix: {part: mix[part] for part in PARTS if part in mix}
)
CHOICES = {
    "weight": ["one", "count", "rating", "quantity"],
    "liked": [2, 4],
    "event_weights": [{"view": 0, "buy": 2}],
    "recency": [0, 1],
    "window": [1, 3],
    "distance": [0.5],
    "backward": [0.2],
    "hop": [1],
    "trend": [0.5],
    "power": [2],
    "novelty": [0.3],
    "include_seen": [True],
}
MIXTURES = st.fixed_dictionaries({}, optional={n: st.sampled_from(v) for n, v in CHOICES.items()})
EVERYTHING = {
    "mix": "item=1,user=0.3,again=2,content=0.5,trending=0.1",
    **{"weight": "quantity", "liked": 2, "recency": 0.7, "window": 2, "distance": 0.3},
    **{"gamma": 0.3, "hop": 0.5, "trend": 0.5, "damping": 0.5},
}


def loaded(db, seed, mix=("content",)):
    events, tags = shop_log(seed), shop_tags(seed)
    db.load(pd.DataFrame(events), catalogue=tag_frame(tags))
    return Shop(events, tags if "content" in mix else None)


def assert_as_reference(db, seed, mix, options):
    shop = loaded(db, seed, mix)
    expected = {
        user: best(shop.scores(mix, user, k=4, **options), 5, shop.order)
        for user in sorted(shop.by_user, key=int)
    }
    assert_lists(db.recommend("blend", all=True, mix=mix, k=4, n=5, **options), expected)
    return expected


@pytest.mark.sweep
@pytest.mark.parametrize(("mix", "options"), TERMS, ids=str)
@settings(max_examples=2)
@given(st.integers(0, 10**6))
def test_each_term_equals_the_reference(db, mix, options, seed):
    assert any(assert_as_reference(db, seed, mix, options).values())


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 10**6), MIXES, MIXTURES)
def test_mixtures_equal_the_reference(db, seed, mix, options):
    assert_as_reference(db, seed, mix, options)


@pytest.mark.sweep
@pytest.mark.parametrize("part", PARTS)
def test_histories_are_served_from_their_own_events(db, part):
    shop, options = loaded(db, 1, [part]), {"recency": 1, "weight": "count"}
    visitors = Shop(shop_log(2, users=4, items=15, baskets=12)).by_user
    events = pd.DataFrame([event for own in visitors.values() for event in own])
    expected = {
        user: best(shop.scores({part: 1}, None, visitors[user], **options), 3, shop.order)
        for user in sorted(visitors)
    }
    assert_lists(db.recommend("blend", histories=events, mix={part: 1}, n=3, **options), expected)


def test_items_and_untimed_histories_list_the_oldest_first(db):
    shop, cart = loaded(db, 1, []), ["3", "7", "3", "5"]
    events = [Event("v", item, 1, at, None, None, 1) for at, item in enumerate(cart)]
    expected = best(shop.scores({"item": 1}, None, events, recency=2), 10, shop.order)
    assert_lists(db.recommend("itemcf", items=cart, recency=2), {None: expected})
    untimed = frame([("v", item) for item in cart])
    assert_lists(db.recommend("itemcf", histories=untimed, recency=2), {"v": expected})


@pytest.mark.slow
def test_same_bytes_for_any_threads_batches_and_row_order():
    # Of two ratings at one time the later row counts, so these have no such pair.
    events = list({(e.user, e.item, e.time): e for e in shop_log(5, 30, 25, 150)}.values())
    outputs = set()
    for threads, batch_size in ((1, None), (3, 4_000)):
        random.Random(threads).shuffle(events)
        with cfsql.connect(threads=threads, batch_size=batch_size) as db:
            db.load(pd.DataFrame(events), catalogue=tag_frame(shop_tags(5, 30)))
            db.into("lists.csv").recommend("blend", all=True, reasons=True, **EVERYTHING)
        outputs.add(Path("lists.csv").read_bytes())
    assert len(outputs) == 1


@pytest.mark.slow
def test_reasons_of_every_kind_add_up_and_say_what_they_are(db):
    loaded(db, 3)
    whom = {"user": [1, 2, 3], "n": 6, **EVERYTHING}
    lists, reasons = db.recommend("blend", **whom), db.explain("blend", **whom)
    totals = reasons.groupby(["user_id", "item_id"], sort=False).contribution.sum()
    assert list(totals) == pytest.approx(list(lists.score), rel=1e-12)
    assert set(reasons.because) == {"item", "hop", "user", "again", "content", "trending"}
    assert "rising this week" in set(reasons.reason)


def rated(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating", "quantity"])


def test_dislikes_and_returns_stay_seen_and_cast_no_vote(db):
    others = [("b", item, 5, 1) for item in ("good", "bad", "sent back", "new")]
    others += [("c", "bad", 5, 1), ("c", "near bad", 5, 1), ("c", "sent back", 5, 1)]
    mine = [("a", "good", 5, 1), ("a", "bad", 5, 1), ("a", "bad", 1, 1)]
    db.load(rated(*others, *mine, ("a", "sent back", 5, 2), ("a", "sent back", 5, -2)))
    reasons = db.explain("itemcf", user="a", liked=4)
    assert reasons[["item_id", "because_id"]].values.tolist() == [["new", "good"]]
    assert set(db.recommend("itemcf", user="a").item_id) == {"new", "near bad"}


def test_again_says_how_often(db):
    db.load(frame([("a", "tea")] * 4 + [("a", "mug")]))
    table = db.recommend("again", user="a", reasons=True)
    assert list(table.reason) == ["you chose this 4 times", "you chose this once"]


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("itemcf", {"recency": 1}, "--recency needs times"),
        ("itemcf", {"window": 3}, "--window needs times"),
        ("usercf", {"trend": 1}, "--trend needs times"),
        ("trending", {}, "trending needs times"),
        ("itemcf", {"fallback": "trending"}, "trending needs times"),
        ("itemcf", {"liked": 0}, "--liked needs ratings"),
        ("itemcf", {"weight": "quantity"}, "needs quantities"),
        ("itemcf", {"event_weights": "buy=2"}, "needs kinds of event"),
        ("itemcf", {"via": "basket"}, "--columns basket=NAME"),
        ("content", {}, "load --catalogue"),
        ("itemcf", {"where": "stock > 0"}, "load --catalogue"),
    ],
)
def test_an_option_says_what_the_data_lacks(shop, model, options, words):
    with pytest.raises(DataError, match=words):
        shop.recommend(model, user=1, **options)


def test_a_window_makes_pairs_in_proportion_to_the_events(db):
    db.load(frame([("bot", n) for n in range(3_000)]).assign(time=range(10**9, 10**9 + 3_000)))
    # Each event meets itself and six on either side, but for those near an end.
    assert dict(db.info(window=6).values)["itemcf pairs to count"] == str(13 * 3_000 - 42)
