"""`publish`: a live list is the list of `recommend`, for every model and rule."""

import json
from pathlib import Path

import pandas as pd
import pytest
from postgres_support import PASSWORD
from support import ROOT, cli, clustered, frame

import cfsql

SHOP = ROOT / "data/shop"
RULES = {
    "where": "stock > 0",
    "exclude": ["101"],
    "exclude_pairs": [(f"C0{number}", item) for number in range(1, 9) for item in ("102", "202")],
}
MODELS = {
    "itemcf": ("itemcf", {}),
    "rules": ("itemcf", {"recency": 0.5, "k": 5, **RULES}),
    "caps": ("itemcf", {"k": 3, "max_per": {"category": 2}}),
    "usercf": ("usercf", {"k": 5, "trend": 0.5}),
    "again": ("again", RULES),
    "blend": ("blend", {"mix": "item=1,user=1,again=1,content=0.5", "damping": 0.3}),
    "pins": (
        "itemcf",
        {"k": 3, "pin": {1: "206", 6: "407"}, "boost": "price"},
    ),  # 407 has never sold
    "variety": ("itemcf", {"variety": 1, "learn_from": "days_ago < 60"}),
    "popular": ("popular", {"fallback": "popular"}),
}


@pytest.fixture
def orders(db):
    db.load(SHOP / "orders.csv", catalogue=SHOP / "products.csv")
    return db


def assert_same(listed, expected, item="item_id", score="score"):
    assert [one["item_id"] for one in listed] == list(expected[item])
    assert [one["score"] for one in listed] == pytest.approx(list(expected[score]))


def assert_serves_as_recommend(db, target, model, options):
    expected = db.recommend(model, all=True, reasons=True, **{"fallback": "trending"} | options)
    with cfsql.live(target) as live:
        for user, rows in expected.groupby("user_id"):
            listed = live.recommend(user, n=len(rows))
            assert_same(listed, rows)
            for one, reason in zip(listed, rows.reason, strict=True):
                is_about_another = reason.startswith("because user")
                assert one["reason"] == (
                    "people like you chose this" if is_about_another else reason
                )
        assert_same(
            live.recommend(n=8),
            db.recommend(model, "new", n=8, **{"fallback": "trending"} | options),
        )


@pytest.mark.parametrize(
    "case",
    [name if name == "rules" else pytest.param(name, marks=pytest.mark.slow) for name in MODELS],
)
def test_without_new_events_the_list_is_recommends(orders, case):
    model, options = MODELS[case]
    orders.publish(model, "shop.sqlite", **options)
    assert_serves_as_recommend(orders, "shop.sqlite", model, options)
    with cfsql.live("shop.sqlite") as live:
        assert live.similar("106")
        assert any("goes with" in one["reason"] for one in live.recommend(items=["106"]))
        if "where" in options:  # neither votes nor best-sellers bring back what a rule bars
            everything = live.recommend("C01", items=["106", "206"], n=100)
            assert not {"101", "102", "103", "202"} & {one["item_id"] for one in everything}


@pytest.mark.slow
def test_tuned_is_published_to_postgresql(orders, postgres):
    orders.tune(budget=2)
    orders.publish("tuned", postgres)
    assert_serves_as_recommend(orders, postgres, "tuned", {})


def test_a_cart_and_a_product_page_are_itemcfs(orders):
    options = {"recency": 1, "power": 2, "k": 12}
    orders.publish("itemcf", "shop.sqlite", **options)
    cart = ["101", "206", "106"]
    with cfsql.live("shop.sqlite") as live:
        assert_same(live.recommend(items=cart), orders.recommend("itemcf", items=cart, **options))
        assert_same(live.similar("101"), orders.similar(item="101"), "neighbour_id", "similarity")
        products = pd.read_csv(SHOP / "products.csv", dtype={"SKU": str})
        for column, value in (("category", "Tea"), ("price", 3), ("price", 17.5)):
            listed = live.recommend(filter={column: value}, n=100)
            wanted = set(products.SKU[products[column] == value])
            sold = set(orders.sql("select item_id from ratings").item_id)
            assert {one["item_id"] for one in listed} == wanted & sold != set()
        numbers = live.target.rows("select name from attribute_names where is_number")
        assert numbers == [("price",), ("stock",)]
        assert live.target.rows("select count(*) from items") == [(len(products) + 1,)]  # postage


def test_shares_fall_with_the_rank_whatever_the_scores():
    import duckdb

    connection = duckdb.connect()
    connection.execute("""
        create table reasons as select 1 as reason_no, 'why' as reason;
        create table lists as from (values
            (1, 1, 7, 1.0), (1, 2, 8, 6.0), (1, 3, 9, 3.0),
            (2, 1, 7, 2.0), (2, 2, 8, 0.0), (2, 3, 9, -1.0), (3, 1, 7, 0.0)
        ) as rows (user_no, rank, item_no, score) cross join (select 'why' as reason)
    """)
    found = connection.sql((ROOT / "sql/tasks/publish/candidates.sql").read_text()).df()
    assert list(found.share) == pytest.approx([0.6, 0.3, 0.1, 0.75, 0.25, 0, 0])


def test_two_columns_are_enough_and_the_target_is_remembered(postgres_cluster):
    frame(clustered()).to_csv("pairs.csv", index=False)
    cli("load", "pairs.csv")
    url = postgres_cluster.new_database()
    postgres_cluster.psql(f"alter database {url.rpartition('/')[2]} owner to shop")
    secret = url.replace("postgres@", f"shop:{PASSWORD}@")
    shown = cli("publish", "itemcf", "--to", secret, "--depth", 3, "--show-sql")
    assert PASSWORD not in shown.stdout + shown.stderr
    with cfsql.connect("cfsql.duckdb") as db, cfsql.live(secret) as live:
        listed = live.recommend(7, n=20)
        assert_same(listed[:3], db.recommend("itemcf", 7, n=3))
        assert [one["reason"] for one in listed[3:]] == ["popular with everyone"] * 17
        [stored] = db.sql("select value from cfsql_meta where name = 'published'").value
    assert json.loads(stored) == [url.replace("postgres@", "shop@")]
    assert PASSWORD.encode() not in Path("cfsql.duckdb").read_bytes()


def test_a_wrong_call_leaves_the_publication_and_the_database(example):
    example.publish("itemcf", "shop.sqlite")
    before = cfsql.live("shop.sqlite").recommend(1)
    with pytest.raises(cfsql.DataError, match="needs a catalogue"):
        example.publish("itemcf", "shop.sqlite", where="stock > 0")
    with pytest.raises(cfsql.DataError, match="left as it is"):
        example.publish("itemcf", "cfsql.duckdb")
    assert cfsql.live("shop.sqlite").recommend(1) == before
    assert_same(before, example.recommend("itemcf", 1))


def test_a_click_comes_home_once_and_then_counts_as_learned(orders):
    orders.publish("itemcf", "shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        live.record("C01", "206", "view")
        live.record("new", "101")
        assert "goes with Moka pot" in [one["reason"] for one in live.recommend("C01")]
        for _ in range(2):
            orders.load("shop.sqlite", append=True)
        assert len(orders.sql("from events where rated_at > '2025-01-01'")) == 2
        orders.publish("itemcf", "shop.sqlite", users=["C01", "new"])
        for user in ("C01", "new"):
            listed = live.recommend(user)
            assert_same(listed, orders.recommend("itemcf", user))
            assert all(one["reason"].startswith("because") for one in listed)
        assert {one["score"] for one in live.recommend("C02")} == {0}
