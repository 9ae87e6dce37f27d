"""`publish` as a command: what it remembers, refuses and leaves alone."""

from pathlib import Path

import pandas as pd
import pytest
from postgres_support import PASSWORD
from support import ROOT, cli, clustered, frame

import cfsql

SHOP = ROOT / "data/shop"


def assert_same(listed, expected):
    assert [one["item_id"] for one in listed] == list(expected.item_id)
    assert [one["score"] for one in listed] == pytest.approx(list(expected.score))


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
    assert url.replace("postgres@", "shop@") in cli("info", "--format", "json").stdout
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


@pytest.mark.slow
def test_a_bad_night_is_refused_and_an_ordinary_change_is_not(db):
    orders, products = (pd.read_csv(SHOP / f"{name}.csv") for name in ("orders", "products"))
    Path("only.txt").write_text("\n".join(map(str, products.SKU)))
    rules = {"where": "stock > 0", "only": Path("only.txt")}

    def night(orders=orders, products=products, model="itemcf", **changes):
        orders.to_csv("orders.csv", index=False)
        products.to_csv("products.csv", index=False)
        db.load("orders.csv", catalogue="products.csv")
        db.publish(model, "shop.sqlite", **rules | changes)

    night()
    with cfsql.live("shop.sqlite") as live:
        good = live.recommend("C01")
        with pytest.raises(cfsql.DataError, match=r"it has \d+ users, where the last had 60"):
            night(orders.head(30))
        with pytest.raises(cfsql.DataError, match=r"0 eligible items, where the last had \d+"):
            night(products=products.assign(stock=0))
        Path("only.txt").write_text("101\n102\n")
        with pytest.raises(cfsql.DataError, match=r"[12] eligible items?, where the last had"):
            night()
        Path("only.txt").write_text("")
        with pytest.raises(cfsql.DataError):
            night()
        assert live.recommend("C01") == good
        night(model="usercf", where="category = 'Tea'", only=None)
        assert live.publication()["model"] == "usercf"
        night(orders.head(30), model="usercf", where="category = 'Tea'", only=None, force=True)


@pytest.mark.slow
def test_a_placement_is_published_without_touching_the_others(db):
    db.load(SHOP / "orders.csv", catalogue=SHOP / "products.csv")
    db.publish("itemcf", "shop.sqlite", max_per={"category": 2}, pin={2: "206"})
    with cfsql.live("shop.sqlite") as live:
        users = [f"C{number:02}" for number in range(1, 61)]
        calls = [lambda user=user: live.recommend(user, ["101"]) for user in users]
        before = [call() for call in calls]
        # These sort first, so that every user and item gets another number.
        db.load(pd.DataFrame({"user_id": ["A"], "item_id": ["000"]}), append=True)
        db.publish("usercf", "shop.sqlite", learn_from="days_ago < 30", as_="others")
        assert [call() for call in calls] == before
        assert live.recommend("C01", placement="others") != live.recommend("C01")
