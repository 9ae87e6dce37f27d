"""`publish`: a live list is the list of `recommend`, for every model and rule."""

import duckdb
import pandas as pd
import pytest
from support import ROOT

import cfsql

SHOP = ROOT / "data/shop"
RULES = {
    "where": "stock > 0",
    "exclude": ["101"],
    "exclude_pairs": [(f"C0{number}", item) for number in range(1, 9) for item in ("102", "202")],
}
MODELS = {
    "rules": ("itemcf", {"recency": 0.5, "k": 5, **RULES}),
    "itemcf": ("itemcf", {}),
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
    """Postage is not in the catalogue, and `again` is never filled up."""
    options = {"where": "true"} | ({} if model == "again" else {"fallback": "trending"}) | options
    expected = db.recommend(model, all=True, reasons=True, **options)
    with cfsql.live(target) as live:
        for user, rows in expected.groupby("user_id"):
            listed = live.recommend(user, n=len(rows))
            assert_same(listed, rows)
            for one, reason in zip(listed, rows.reason, strict=True):
                is_about_another = reason.startswith("because user")
                assert one["reason"] == (
                    "people like you chose this" if is_about_another else reason
                )
        if model != "again":
            assert_same(live.recommend(n=8), db.recommend(model, "new", n=8, **options))


@pytest.mark.sweep
@pytest.mark.parametrize("case", MODELS)
def test_without_new_events_the_list_is_recommends(orders, case):
    model, options = MODELS[case]
    orders.publish(model, "shop.sqlite", **options)
    assert_serves_as_recommend(orders, "shop.sqlite", model, options)
    with cfsql.live("shop.sqlite") as live:
        assert live.similar("106")
        voted = [one for one in live.recommend(items=["106"]) if "goes with" in one["reason"]]
        assert bool(voted) == (model != "again")
        if "where" in options:  # neither votes nor best-sellers bring back what a rule bars
            everything = live.recommend("C01", items=["106", "206"], n=100)
            assert not {"101", "102", "103", "202"} & {one["item_id"] for one in everything}


@pytest.mark.slow
def test_tuned_is_published_to_postgresql(orders, postgres):
    orders.tune(budget=2)
    orders.publish("tuned", postgres)
    assert_serves_as_recommend(orders, postgres, "tuned", {})


def test_a_cart_and_a_product_page_are_itemcfs(orders):
    options = {"recency": 1, "power": 2, "k": 12, "where": "true"}
    orders.publish("itemcf", "shop.sqlite", **options)
    cart = ["101", "206", "106"]
    with cfsql.live("shop.sqlite") as live:
        assert_same(live.recommend(items=cart), orders.recommend("itemcf", items=cart, **options))
        expected = orders.similar(item="101", where="true")
        assert_same(live.similar("101"), expected, "neighbour_id", "similarity")
        products = pd.read_csv(SHOP / "products.csv", dtype={"SKU": str})
        for column, value in (("category", "Tea"), ("price", 3), ("price", 17.5)):
            listed = live.recommend(filter={column: value}, n=100)
            wanted = set(products.SKU[products[column] == value])
            assert {one["item_id"] for one in listed} == wanted != set()
        numbers = live.target.rows("select name from attribute_names where is_number")
        assert numbers == [("price",), ("stock",)]
        assert live.target.rows("select count(*) from items") == [(len(products) + 1,)]  # postage


def test_shares_add_up_to_one_whatever_the_scores():
    connection = duckdb.connect()
    connection.execute("""
        create table items as select range as own_no, range as shared_no from range(10);
        create table lists as from (values
            (1, 1, 7, 6.0), (1, 2, 8, 3.0), (1, 3, 9, 1.0), (1, 1002, 6, 5.0),
            (2, 1, 7, 2.0), (2, 2, 8, 0.0), (2, 3, 9, -1.0), (3, 1, 7, 0.0)
        ) as rows (user_no, rank, item_no, score) cross join (select 1 phrase_no, 1 plain_rank)
    """)
    found = connection.sql((ROOT / "sql/tasks/publish/candidates.sql").read_text())
    shares = found.order("user_no, rank").df().share
    assert list(shares) == pytest.approx([0.6, 0.3, 0.1, 0, 0.75, 0.25, 0, 0])


@pytest.mark.slow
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
            assert_same(listed, orders.recommend("itemcf", user, where="true"))
            assert all(one["reason"].startswith("because") for one in listed)
        assert {one["score"] for one in live.recommend("C02")} == {0}
