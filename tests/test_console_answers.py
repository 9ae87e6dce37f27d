"""What the console is told: search, a customer's history, and "why not"."""

import random
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from reference_live import ANN, REVERSED, TEA, day
from support import ROOT, cli

import cfsql
from cfsql.serving.console.search import Search
from cfsql.serving.console.shop import Shop
from cfsql.serving.console.view import View
from cfsql.serving.console.why_not import why_not

ORDERS = pd.read_csv(ROOT / "data/shop/orders.csv", dtype={"SKU": str})
PRODUCTS = pd.read_csv(ROOT / "data/shop/products.csv", dtype={"SKU": str})
CUSTOMERS = sorted(ORDERS.Customer.dropna().unique())


def ids(listed):
    return [one["item_id"] for one in listed]


def test_search_ignores_case_accents_and_the_order_of_words(address):
    items = [
        "Crème BRÛLÉE torch",
        "Straße",
        "Smørrebrød",
        "100%",
        "茶碗",
        "tea",
        "tea cosy",
        "teak",
    ]
    replace(TEA, items=TEA.items + items, best_sellers=["teak"]).publish(address)
    with cfsql.live(address) as live:
        search = Search(live.target)
        for text, found in {
            "torch  brulee CREME": items[:1],
            "cre\N{COMBINING GRAVE ACCENT}me": items[:1],
            "STRASSE": ["Straße"],
            "smorrebrod": ["Smørrebrød"],
            "%": ["100%"],
            "茶": ["茶碗"],
            "TEA": ["tea", "teak", "tea cosy"],
            "title tea": ["tea", "teak", "tea cosy"],
            "tea torch": [],
        }.items():
            assert ids(search.find(text)["products"]) == found
        assert (search.find("title")["matches"], len(search.find("title")["products"])) == (13, 6)
        live.record("visitor", "pot")
        for text, found in {
            "ANN@": [ANN],
            "_": [],
            "visitor": ["visitor"],
            "": [ANN, "bob"],
        }.items():
            assert search.find(text)["customers"] == found
        live.erase(ANN)
        assert search.find("ann")["customers"] == []
        live.target.rows("update items set title = 'Kettle' where item_id = 'pot'")
        live.target.rows("update publication set published_at = $time", time=day(1))
        assert ids(search.find("kettle")["products"]) == ["pot"]


def test_a_history_has_published_and_recorded_events_but_no_impression(address):
    TEA.publish(address)
    with cfsql.live(address) as live:
        for number, kind in enumerate(("view", "view", "return", "impression"), 2):
            live.record(ANN, "pot", kind, day(number))
        history = Shop(live.target).setting(View(live, user=ANN), None)["history"]
    assert [(one["title"], one["meaning"], one["time"]) for one in history] == [
        ("Title pot", "undo", day(4)),
        ("Title pot", "look", day(3)),
        ("Title assam", "choice", day(1)),
    ]


def said(view, item, n=2):
    return {one.cause: one.sentence for one in why_not(view, item, n)}


def test_each_cause_has_its_sentence(address):
    shop = replace(TEA, has_sales=True, excluded_pairs={("bob", "mug")})
    shop.publish(address)
    with cfsql.live(address) as live:
        ann = View(live, user=ANN)
        assert said(ann, "spoon") == {"shown": "It is here, in 2nd place: stored."}
        assert said(ann, "spoon", 1) == {"ranked": "It comes 2nd, and a page has 1."}
        assert "It comes 4th, as a filler" in said(ann, "pot")["no link"]
        assert "what sells. It comes 4th" in said(View(live), "pot")["ranked"]
        assert "in this visit links" in said(View(live, visit=["sencha"]), "mug")["no link"]
        assert "what sells" in said(View(live, user="unknown"), "pot")["ranked"]
        assert list(said(ann, "kettle")) == ["unknown"]
        assert list(said(View(live, user="bob"), "mug")) == ["excluded pair"]
        assert list(said(View(live, visit=["pot"]), "pot")) == ["in the visit"]
        page = View(live, product="sencha")
        assert [*said(page, "sencha"), *said(page, "mug"), *said(page, "spoon", 1)] == [
            *("own page", "no link", "ranked")
        ]
        live.record(ANN, "spoon", "view")
        assert list(said(ann, "spoon")) == ["shown"]
        live.record(ANN, "spoon", "purchase")
        live.record(ANN, "spoon", "hide")
        live.set_available("spoon", False)
        causes = said(replace(ann, filter={"kind": ["china"]}), "spoon")
        assert list(causes) == ["had", "refused", "sold out", "filter"]
        assert "already bought it" in causes["had"]


def test_an_item_beyond_the_longest_list_has_no_link():
    many = [f"item {number}" for number in range(1_000)]
    replace(TEA, items=TEA.items + many, best_sellers=[*many, "pot"]).publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        assert "after the first 1,000" in said(View(live, user=ANN), "pot")["no link"]
        assert "what sells" in said(View(live), "pot")["far down"]


def test_it_shows_what_a_trial_and_resting_make_of_a_list(db, recorder):
    TEA.publish("shop.sqlite")
    replace(REVERSED, name="sale").publish("shop.sqlite", keep_others=True)
    with cfsql.live("shop.sqlite", control=0.999, control_placement="sale") as live:
        view = View(live, user=ANN)
        assert ids(view.listed(2)) == ["spoon", "mug"]
        assert "control arm, and sees “sale”" in view.note
    with cfsql.live("shop.sqlite", rest_after=1) as live:
        assert live.target.rows("select * from assignments") == []
        live.recommend(ANN, n=1)
    with cfsql.live("shop.sqlite", rest_after=1) as live:
        assert list(said(View(live, user=ANN), "mug")) == ["resting"]
    [row] = db.why_not("mug", ANN, placement="sale", n=1, target="shop.sqlite").itertuples()
    assert (row.placement, row.cause, row.rank) == ("sale", "ranked", 2)
    asked = ("explain", "--placement", "sale", "--target", "shop.sqlite", "--user", ANN, "--n", 1)
    assert (
        "It comes 2nd, and a page has 1." in cli(*asked, "--item", "mug", "--format", "csv").stdout
    )
    assert "takes --item ID" in cli(*asked, status=2).stderr


RULES = {
    "where": "price < 25",
    "exclude": ["101", "205", "303"],
    "exclude_pairs": pd.DataFrame({"user": CUSTOMERS, "item": "102"}),
    "max_per": {"category": 2},
    "variety": 0.7,
}
BARRING = ("where", "exclude", "exclude_pairs")


class Rehearsal:
    """The sample shop under all of RULES, with a placement for any of them left out."""

    def __init__(self, db, address):
        db.load(ORDERS, catalogue=PRODUCTS)
        self.db, self.address, self.published = db, address, set()
        self.without()
        self.live = cfsql.live(address)

    def without(self, *rules):
        name = " ".join(["without", *sorted(rules)])
        if name not in self.published:
            kept = {rule: value for rule, value in RULES.items() if rule not in rules}
            self.db.publish("itemcf", self.address, as_=name, force=True, **kept)
            self.published.add(name)
        return name

    def rank(self, user, item, *rules, **asked):
        listed = ids(self.live.recommend(user, n=1000, placement=self.without(*rules), **asked))
        return listed.index(item) + 1 if item in listed else None


@pytest.mark.slow
def test_removing_the_causes_changes_the_list_as_it_says(address, db):
    chance, told = random.Random(0), Counter()
    shop = Rehearsal(db, address)
    live, bought = shop.live, set(zip(ORDERS.Customer, ORDERS.SKU, strict=True))

    for _ in range(300):
        user, item = chance.choice(CUSTOMERS), chance.choice(list(PRODUCTS.SKU))
        wanted = {"brand": ["Birch"]} if chance.random() < 0.1 else {}
        deed = chance.choice([None] * 10 + ["sold out", "hide", "purchase"])
        if deed == "sold out":
            live.set_available(item, False)
        elif deed:
            live.record(user, item, deed)
        uncapped = ["max_per"] * (chance.random() < 0.5)  # or the cap would hide variety's work
        causes = why_not(View(live, shop.without(*uncapped), user, filter=wanted), item, 5)
        told.update(one.cause for one in causes)
        names, rank = {one.cause for one in causes}, causes[-1].rank
        rules = [
            rule for rule in BARRING[:2] if any(f"rule “{rule} " in str(one) for one in causes)
        ]
        rules += ["exclude_pairs"] * ("excluded pair" in names)

        if names & {"shown", "ranked", "no link"} and "cap" not in names:
            assert shop.rank(user, item, *uncapped, filter=wanted) == rank
            assert (rank <= 5) == ("shown" in names)
        elif "variety" not in names:
            assert shop.rank(user, item, *uncapped, filter=wanted) is None
        if "without rules" in names and not (wanted or deed):
            assert shop.rank(user, item, "max_per", "variety") == rank
        if "variety" in names:
            assert rank <= 5 < causes[0].rank == shop.rank(user, item, *uncapped, filter=wanted)
        if "no link" in names:
            free = live.recommend(user, n=1000, placement=shop.without("max_per", "variety"))
            assert [one["score"] for one in free if one["item_id"] == item] == [0]
        assert ("had" in names) == ((user, item) in bought or deed == "purchase")

        # Each named cause is undone, and nothing else. With any one rule left, the item stays out.
        if "sold out" in names:
            live.set_available(item, True)
        if names & {"refused", "had"}:
            live.target.rows("delete from events")
        asked = {"filter": None if "filter" in names else wanted}
        if (user, item) not in bought:
            assert shop.rank(user, item, "max_per", *rules, **asked)
            for kept in rules:
                assert not shop.rank(user, item, "max_per", *set(rules) - {kept}, **asked)
    live.close()
    common = ("shown", "had", "refused", "sold out", "rule", "excluded pair", "filter", "cap")
    assert all(told[cause] >= 3 for cause in (*common, "variety", "without rules")), told
