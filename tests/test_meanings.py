"""An event means one thing in every model, reason and figure."""

import random
import sqlite3
from datetime import timedelta

import duckdb
import pandas as pd
import pytest
from reference_ledger import KINDS, ledger
from reference_log import DAY, Event
from support import ROOT, clustered, frame

from cfsql.engine import sqlfiles

START = 1_700_000_000
SHOP = ROOT / "data/shop/orders.csv"


def log(*rows):
    """Rows of user, item, kind and perhaps quantity and basket, a minute apart."""
    names = ("user", "item", "event", "quantity", "basket")
    events = pd.DataFrame([dict(zip(names, row, strict=False)) for row in rows])
    return events.assign(time=START + 60 * events.index)


def buyers(*items, people="bc"):
    return [(user, item, "purchase") for user in people for item in items]


def listed(db, model="itemcf", user="a", **options):
    return list(db.recommend(model, user=user, **options).item_id)


def settled(connection, events, corrections=()):
    """Each pair's units that stand, whether it is barred, and its units that are hits."""
    connection.execute(
        "create table events (user_id text, item_id text, rating double, rated_at bigint, "
        "basket_id text, event text, quantity double)"
    )
    connection.execute("create table corrections (kind text, meaning text)")
    connection.executemany("insert into events values (?, ?, ?, ?, ?, ?, ?)", events)
    for correction in corrections:
        connection.execute("insert into corrections values (?, ?)", correction)
    meanings, netting = (sqlfiles.query(name).text for name in ("meanings", "ledger"))
    rows = connection.execute(
        f"with meanings as ({meanings}) select user_id, item_id, sum(standing), max(bars), "
        f"sum(case when is_hit then standing else 0 end) from ({netting}) group by 1, 2",
        {"has_sales": True},
    )
    return {(user, item): tuple(figures) for user, item, *figures in rows.fetchall()}


def random_events(seed, size, users, items):
    chance, kinds = random.Random(seed), [None, None, "purchase", "purchase", *KINDS]
    return [
        Event(
            str(chance.randrange(users)),
            str(chance.randrange(items)),
            None,
            START + 60 * chance.randrange(8),
            chance.choice([None, "a", "b"]),
            chance.choice(kinds),
            chance.choice([None, None, None, 1, 2, 5, -1, 0]),
        )
        for _ in range(size)
    ]


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def test_the_two_files_equal_a_ledger_kept_by_hand(connect):
    events = random_events(1, 700, users=15, items=8)
    assert settled(connect(":memory:"), events) == {
        pair: (sum(s.units for s in one.slips), one.is_barred, sum(s.units for s in one.hits))
        for pair, one in ledger(events).items()
    }


@pytest.mark.parametrize(
    ("kinds", "effects"),
    [
        ("purchase|Order Completed|transaction|buy|checkout_completed", (1, True, 1)),
        ("play|watch|like|review|frobnicate", (1, True, 1)),
        ("view_item|Product Clicked|addtocart|add_to_wishlist|begin_checkout|pv", (1, False, 0)),
        ("order_viewed|favorite|returning_visit", (1, False, 0)),
        ("Order Refunded|cancel_order|returned|unlike|dislike|hide|thumbs_down", (0, True, 0)),
        ("remove_from_cart|Product Removed|unfavorite|view_item_list|impression", (0, False, 0)),
    ],
)
def test_kinds_as_trackers_spell_them(kinds, effects):
    events = [(kind, "x", None, None, None, kind, None) for kind in kinds.split("|")]
    found = settled(sqlite3.connect(":memory:"), events)
    assert found == {(kind, "x"): effects for kind in kinds.split("|")}


def test_a_correction_comes_before_the_name():
    events = [("a", "x", None, 1, None, "Kauf", 2), ("a", "x", None, 2, None, "Storno", 1)]
    corrections = [("kauf", "sale"), ("storno", "undo")]
    assert settled(sqlite3.connect(":memory:"), events, corrections) == {("a", "x"): (1, True, 1)}


@pytest.mark.slow
def test_models_follow_the_ledger(db):
    events = random_events(2, 400, users=12, items=10)
    db.load(pd.DataFrame(events).drop(columns="rating"))
    accounts = ledger(events)
    voting = {pair for pair, one in accounts.items() if one.votes}
    popular = db.recommend("popular", n=10)
    fans = pd.Series([item for _, item in voting]).value_counts()
    assert dict(zip(popular.item_id, popular.score, strict=True)) == fans.to_dict()
    for include_seen, flag in ((False, "is_barred"), (True, "is_refused")):
        lists = db.recommend("popular", all=True, n=10, include_seen=include_seen)
        assert set(zip(lists.user_id, lists.item_id, strict=True)) == {
            (user, item)
            for user, _ in accounts
            for item in fans.index
            if not getattr(accounts.get((user, item)), flag, False)
        }
    again = db.recommend("again", all=True, n=10)
    assert set(zip(again.user_id, again.item_id, strict=True)) == {
        pair for pair, one in accounts.items() if one.hits and not one.is_refused
    }


def test_a_look_bars_nothing_beside_sales_and_still_votes(db):
    db.load(log(*buyers("x", "y", "z"), ("a", "x", "purchase"), ("a", "y", "view")))
    lists = db.recommend("itemcf", user="a")
    assert list(lists.item_id) == ["z", "y"]
    weighed = db.recommend("itemcf", user="a", event_weights="look=0")
    assert list(weighed.score) == pytest.approx([(2 / 3) ** 0.5] * 2)


def test_without_sales_a_look_is_a_choice(db):
    db.load(log(*[(user, item, "view") for user in "bc" for item in "xyz"], ("a", "x", "view")))
    assert listed(db) == ["y", "z"]
    assert listed(db, "again", recency=0) == ["x"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    "theirs",
    [
        [("purchase", 3), (None, -3)],
        [("view",), ("purchase", 3), ("cancel",)],
        [("like",), ("unlike",)],
        [("cart",), ("remove_from_cart",)],
        [("unfavorite",)],
        [("play",), ("dislike",)],
        [("impression",)],
    ],
    ids=str,
)
def test_what_is_undone_or_refused_is_no_vote_and_no_reason(db, theirs):
    own = [("a", "x", *event) for event in theirs]
    db.load(log(*buyers("x", "y"), *buyers("v", "w", people="d"), ("a", "v", "purchase"), *own))
    assert listed(db) == ["w"]
    assert set(db.explain("itemcf", user="a").because_id) == {"v"}


def test_a_return_takes_back_only_what_came_before_and_stays_barred(db):
    kept = [("a", "x", None, -1), ("a", "x", None, 1)]
    partly = [("d", "x", None, 3), ("d", "x", None, -1), ("d", "y", None, 1), ("d", "y", None, -1)]
    db.load(log(*buyers("x", "y", "z"), *kept, *partly))
    assert listed(db) == ["y", "z"]
    assert listed(db, user="d") == ["z"]


@pytest.mark.slow
def test_learning_from_a_part_does_not_revive_what_was_returned(db):
    returned = [("d", "x", "purchase"), ("d", "z", "purchase"), ("d", "z", "return")]
    db.load(log(*buyers("x", "y"), *returned, ("a", "x", "purchase")))
    assert listed(db, learn_from="event = 'purchase'") == ["y"]
    assert listed(db, towards="purchase") == listed(db, towards="sale") == ["y"]


def test_the_lines_of_an_order_are_one_purchase_and_a_look_is_none(db):
    lines = [("a", "x", None, 2, "o1")] * 6 + [("a", "y", None, 1, o) for o in ("o1", "o2")]
    db.load(log(*lines, ("a", "z", "view")))
    lists = db.recommend("again", user="a", reasons=True, recency=0)
    assert list(lists.score) == [2, 1]
    assert list(lists.reason) == ["you bought this 2 times", "you bought this once"]


def test_a_look_is_no_hit_and_makes_no_repeat(db):
    db.load(log(*buyers("x", "y", "z"), ("a", "x", "purchase"), ("a", "y", "view")))
    test = log(("a", "y", "purchase"), ("a", "z", "view"))
    [row] = db.evaluate("itemcf", test=test, n=2).to_dict("records")
    assert (row["recall"], row["precision"]) == (100, 50)


def test_the_last_split_holds_out_the_last_sale(db):
    own = [("a", "x", "purchase"), ("a", "y", "purchase"), ("a", "z", "view")]
    db.load(log(*own))
    db.split("sides", split="last")
    assert list(pd.read_csv("sides/train.csv").item_id) == ["x"]


def test_histories_have_meanings_too(db):
    db.load(log(*buyers("x", "y"), *buyers("v", "w", people="d")))
    histories = log(("a", "x", "purchase"), ("a", "x", "return"), ("a", "v", "view"))
    assert list(db.recommend("itemcf", histories=histories).item_id) == ["w"]


def test_a_fit_and_a_snapshot_keep_the_meanings(db):
    own = [("a", "x", "purchase"), ("a", "y", "view"), ("a", "z", "hide")]
    db.load(log(*buyers("x", "y", "z"), *own))
    db.fit("itemcf")
    assert list(db.sql("from recommend('a')").item_id) == ["y"]
    with db.snapshot("itemcf") as snapshot:
        assert list(snapshot.recommend("a", reasons=True).item_id) == ["y"]
        assert set(snapshot.recommend("a", include_seen=True).item_id) == {"x", "y"}


@pytest.mark.parametrize("model", ["popular", "trending"])
def test_one_visitor_makes_no_best_seller(db, model):
    db.load(log(*buyers("x"), *[("a", "spam", "view")] * 100))
    assert list(db.recommend(model).item_id) == ["x", "spam"]


@pytest.mark.sweep
@pytest.mark.parametrize("days", [[20], [90], [900], range(15, 90)], ids=str)
def test_one_persons_dates_do_not_set_the_clock(db, days):
    db.load(SHOP)
    latest = db.sql("select max(rated_at) as at from events")["at"][0]

    def lists():
        return (
            db.recommend("trending", n=30),
            db.recommend("popular", n=30, learn_from="days_ago between 0 and 30"),
        )

    before = lists()
    times = [latest + timedelta(day) for day in days]
    db.load(pd.DataFrame({"user": "v", "item": "101", "event": "view", "time": times}), append=True)
    for mine, theirs in zip(lists(), before, strict=True):
        pd.testing.assert_frame_equal(mine, theirs)


def test_an_old_item_is_not_called_recent(db):
    old = [(user, "old", START) for user in "abc"]
    new = [(user, "new", START + 200 * DAY) for user in "def"]
    db.load(pd.DataFrame([*old, *new], columns=["user", "item", "time"]))
    lists = db.recommend("trending", reasons=True)
    assert list(lists.reason) == ["popular this week", "chosen by others"]
    filled = db.recommend("itemcf", user="nobody", fallback="trending", reasons=True)
    assert list(filled.reason) == list(lists.reason)


@pytest.mark.parametrize(("repeated", "is_suggested"), [("view", False), ("purchase", True)])
def test_eval_suggests_again_for_repeated_sales_and_not_for_looks(
    db, recorder, repeated, is_suggested
):
    sales = frame(clustered(20, 12)).assign(event="purchase", time=10**9)
    db.load(pd.concat([sales, sales.assign(event=repeated, time=10**9 + 60)]))
    db.evaluate("itemcf")
    assert any("often repeat" in note for note in recorder.notes) == is_suggested
