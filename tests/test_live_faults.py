"""Live lists of real publications: what events mean, and the rules that must hold."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, ROOT, cli, frame

import cfsql

SHOP = ROOT / "data/shop"
PRODUCTS = pd.read_csv(SHOP / "products.csv", dtype={"SKU": str}).set_index("SKU")
CUSTOMERS = [f"C{number:02}" for number in range(1, 61)]
PAIRS = [("C01", "501"), ("never seen", "506")]


def ids(listed):
    return [one["item_id"] for one in listed]


def reasons(listed):
    return " / ".join(one["reason"] for one in listed)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The sample shop with three placements, and a stray item that is not in the catalogue."""
    target = tmp_path_factory.mktemp("published") / "shop.sqlite"
    catalogue = PRODUCTS.reset_index()
    catalogue["boxed"] = ["TRUE" if sku.endswith("1") else "FALSE" for sku in catalogue.SKU]
    catalogue["price"] = catalogue.price.map("{:.2f}".format)
    catalogue.to_csv(target.with_name("products.csv"), index=False)
    with cfsql.connect() as db:
        db.load(SHOP / "orders.csv", catalogue=target.with_name("products.csv"))
        db.publish("itemcf", target)
        db.publish("again", target, as_="again")
        rules = {"max_per": {"category": 2}, "pin": {2: "407"}, "exclude_pairs": PAIRS}
        db.publish("itemcf", target, as_="ruled", k=5, where="stock > 0", **rules)
    return target


@pytest.fixture
def shop(published):
    Path("shop.sqlite").write_bytes(published.read_bytes())
    with cfsql.live("shop.sqlite") as live:
        yield live


def test_a_view_votes_and_bars_nothing(shop):
    [top] = shop.recommend("C01", n=1)
    shop.record("C01", top["item_id"], "view")
    listed = shop.recommend("C01", n=40)
    assert top["item_id"] in ids(listed)
    assert f"goes with {top['title']}" in reasons(listed)


def test_a_recorded_purchase_that_is_returned_is_no_vote(shop):
    before = [one for one in ids(shop.recommend("C01", n=40)) if one != "206"]
    shop.record("C01", "206", "purchase")
    assert "goes with Moka pot" in reasons(shop.recommend("C01"))
    shop.record("C01", "206", "return")
    assert ids(shop.recommend("C01", n=40)) == before


def test_a_view_and_then_a_low_rating_is_no_vote(db):
    db.load(frame(EXAMPLE).assign(rating=5))
    db.publish("itemcf", "shop.sqlite", liked=4)
    with cfsql.live("shop.sqlite") as live:
        live.record("new", 10, "view")
        assert "goes with 10" in reasons(live.recommend("new"))
        live.record("new", 10, rating=1)
        assert "goes with" not in reasons(live.recommend("new"))


def test_a_published_purchase_that_is_returned_is_no_vote_and_no_reason(shop):
    bought = shop.recommend("C01", n=40, placement="again")
    [matches] = [one["item_id"] for one in bought if one["title"] == "Matches"]
    assert "Matches" in reasons(shop.recommend("C01", n=40))
    shop.record("C01", matches, "return", quantity=100)
    others = [one for one in ids(bought) if one != matches]
    barred = set(PRODUCTS.index) - set(ids(shop.recommend("C01", n=40)))
    listed, as_visit = shop.recommend("C01"), shop.recommend(None, [*others, "POST"], 10, barred)
    assert matches in barred
    assert ids(listed) == ids(as_visit)
    assert [one["score"] for one in listed] == pytest.approx([one["score"] for one in as_visit])
    assert "Matches" not in reasons(shop.recommend("C01", n=40))
    assert ids(shop.recommend("C01", n=40, placement="again")) == others


def test_again_holds_only_what_was_bought(shop):
    orders = pd.read_csv(SHOP / "orders.csv", dtype={"SKU": str})
    units = orders[orders.Customer == "C01"].groupby("SKU").Quantity.sum()
    bought = set(units[units > 0].index) - {"POST"}
    shop.record("C01", "206", "view")
    assert set(ids(shop.recommend("C01", ["101"], 40, placement="again"))) == bought
    shop.record("C01", "206", "purchase")
    assert set(ids(shop.recommend("C01", n=40, placement="again"))) == bought | {"206"}
    assert shop.recommend("stranger", placement="again") == []


def test_lists_hold_only_the_catalogues_items(shop):
    assert set(ids(shop.recommend(n=100))) == set(PRODUCTS.index)
    for user in CUSTOMERS:
        assert "POST" not in ids(shop.recommend(user, n=40) + shop.similar("101", n=40))
    left_out = "select rule from left_out natural join items where item_id = 'POST'"
    assert ("catalogue",) in shop.target.rows(left_out)


def test_caps_and_pins_hold_with_new_items_and_in_filled_lists(shop):
    for user in [None, *CUSTOMERS]:
        for visit in ([], ["101"], ["101", "206", "304", "503"]):
            listed = ids(shop.recommend(user, visit, placement="ruled"))
            assert max(Counter(PRODUCTS.category[listed]).values()) == 2
            assert listed[1] == "407"
            assert (PRODUCTS.stock[listed] > 0).all()


def test_excluded_pairs_hold_for_a_user_who_is_not_in_the_data(shop):
    for user, item in PAIRS:
        assert item in ids(shop.recommend("stranger", filter={"category": "Candles"}, n=40))
        assert item not in ids(shop.recommend(user, ["502"], 40, placement="ruled"))
    assert "506" in ids(shop.recommend("stranger", placement="ruled"))


@pytest.mark.parametrize("spelled", ["17.50", "17.5", 17.5, "17,50", "$17.50", "17.50 €"])
def test_a_filter_takes_a_number_as_the_catalogue_spells_it(shop, spelled):
    listed = shop.recommend(filter={"price": spelled})
    assert set(ids(listed)) == set(PRODUCTS.index[PRODUCTS.price == 17.5]) != set()


def test_a_filter_takes_truth_values_and_finds_unsold_items(shop):
    for spelled in ("TRUE", "true", True, [True]):
        listed = shop.recommend(filter={"boxed": spelled}, n=40)
        assert set(ids(listed)) == {sku for sku in PRODUCTS.index if sku.endswith("1")}
    unsold = PRODUCTS.loc["407"]
    [found] = shop.recommend(filter={"category": unsold.category, "stock": int(unsold.stock)})
    assert (found["item_id"], found["reason"]) == ("407", "also available")


@pytest.mark.slow
def test_an_event_stops_being_new_though_it_is_never_loaded(example):
    def is_moved(user):
        return "goes with" in reasons(live.recommend(user))

    example.publish("itemcf", "shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        live.record("old", 10, "view", datetime.now(UTC) - timedelta(days=2))
        live.record("recent", 10, "view")
        assert (is_moved("old"), is_moved("recent")) == (True, True)
        example.publish("itemcf", "shop.sqlite")
        assert (is_moved("old"), is_moved("recent")) == (False, True)
        example.publish("itemcf", "shop.sqlite")
        assert not is_moved("recent")
        assert "10" not in ids(live.recommend("recent"))


def test_a_corrected_kind_holds_live_in_any_case_of_any_alphabet(db):
    rows = [("ann", "a", "Купил"), ("ann", "b", "Купил"), ("bob", "a", "Смотрел")]
    events = pd.DataFrame(rows, columns=["user", "item", "event"])
    db.load(events, kinds={"купил": "sale", "смотрел": "look"})
    db.publish("itemcf", "shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        for user, kind in enumerate(["Смотрел", "СМОТРЕЛ", "смотрел"]):
            live.record(user, "b", kind)
            assert ids(live.recommend(user)) == ["a", "b"]
        live.record("cy", "b", "Купил")
        assert ids(live.recommend("cy")) == ["a"]


def test_no_reason_names_a_user(example):
    example.publish("usercf", "shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        assert not any(map(str.isdigit, str(live.target.rows("select reason from reasons"))))


@pytest.mark.slow
def test_the_result_cannot_overwrite_the_target(example):
    example.close()
    refused = cli("publish", "itemcf", "--to", "x.csv", "--output", "x.csv", status=2)
    assert "Choose another name" in refused.stderr
    assert not Path("x.csv").exists()
