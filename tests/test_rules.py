"""Variety, boosts, pins and `this`, alone and in random mixtures with the other rules."""

import random

import pandas as pd
import pytest
from reference import best
from reference_log import DAY, DEFAULTS, Shop, barred, occasions
from reference_rules import Shelf, cosines, words
from support import assert_lists, frame, shop_log

import cfsql
from cfsql import DataError, UnknownIdError, UsageError
from cfsql.ranking.rules import Rules, Trait

EVENTS = shop_log(3, users=8, items=22, baskets=40)
SHOP = Shop(EVENTS)
USERS = sorted(SHOP.by_user)
SOLD = {event.item for event in EVENTS if event.user}
_chance = random.Random(1)
PRODUCTS = pd.DataFrame(
    {
        "item": str(n),
        "title": " ".join(
            map(_chance.choice, (["Red", "Blue", "Old"], ["bag", "mug", "tin", "jar"]))
        ),
        "brand": _chance.choice("abcd"),
        "tags": "|".join(_chance.sample("xyz", _chance.randint(1, 2))),
        "price": _chance.randint(1, 9),
    }
    for n in [*range(1, 23), 99]  # the last has never sold
).set_index("item", drop=False)
VALUES = {
    row.item: {("brand", row.brand), *(("tags", tag) for tag in row.tags.split("|"))}
    for row in PRODUCTS.itertuples()
}
LIKENESS = cosines({item: words(PRODUCTS.title[item]) | VALUES[item] for item in SOLD})
SHELF = Shelf(SHOP.order, VALUES, LIKENESS)
CHOICES = {
    "variety": [0.5, 2],
    "boost": ["if(brand = 'a', 3, if(brand = 'b', 0.5, null))"],
    "pin": [{1: "99"}, {2: "5", 4: "7"}, {3: "1", 30: "2"}],
    "max_per": [{"brand": 1}, {"brand": 2, "tags": 3}],
    "where": ["price > 2"],
    "exclude": [["5", "6"]],
}


@pytest.fixture(scope="module")
def shop():
    with cfsql.connect(threads=1) as db:
        db.load(pd.DataFrame(EVENTS), catalogue=PRODUCTS.reset_index(drop=True))
        yield db


def expected(scores, rules, hidden, n=6, **more):
    def allowed(item):
        is_dear = "where" not in rules or PRODUCTS.price[item] > 2
        return is_dear and item not in {*hidden, *rules.get("exclude", ())}

    boosts = PRODUCTS.brand.map({"a": 3, "b": 0.5}).dropna().to_dict() if "boost" in rules else {}
    caps, variety, pins = rules.get("max_per", {}), rules.get("variety", 0), rules.get("pin", {})
    return SHELF.listed(scores, n, allowed, caps, boosts, variety, pins, **more)


def seen(user):
    return barred(SHOP.by_user[user])


def mixture(seed):
    """The first few have one rule each."""
    chance = random.Random(seed)
    names = (
        [list(CHOICES)[seed]] if seed < 4 else chance.sample(list(CHOICES), chance.randint(3, 6))
    )
    return {name: chance.choice(CHOICES[name]) for name in names}


def seeds(quick, slow):
    return [*quick, *(pytest.param(seed, marks=pytest.mark.slow) for seed in slow)]


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(19))
def test_lists_equal_the_reference(shop, seed):
    rules, part = mixture(seed), ("item", "popular", "item")[seed % 3 if seed != 3 else 1]
    k, fallback = (2, "popular") if seed > 3 and seed % 3 == 2 else (80, None)
    lists = {
        user: expected(
            SHOP.scores({part: 1}, user, k=k),
            rules,
            seen(user),
            n=12,
            spare=SHOP.scores({"popular": 1}, user) if fallback else None,
        )
        for user in USERS
    }
    model = "itemcf" if part == "item" else part
    found = shop.recommend(model, all=True, n=12, k=k, fallback=fallback, **rules)
    assert_lists(found, lists)
    if "pin" in rules:
        assert list(found.pinned) == [item in rules["pin"].values() for item in found.item_id]


@pytest.mark.parametrize("seed", seeds([0, 5], [2, 4, 6, 7]))
def test_pages_equal_the_reference_and_count_their_item_as_listed(shop, seed):
    rules, near = mixture(seed), SHOP.item_similarities(DEFAULTS)
    pages = {
        item: expected(near.get(item, {}), rules, {item}, viewed=[item])
        for item in sorted(SOLD, key=SHOP.order)
    }
    names = {"item_id": "user_id", "neighbour_id": "item_id", "similarity": "score"}
    assert_lists(shop.similar(all=True, n=6, **rules).rename(columns=names), pages)


def test_a_cart_counts_as_listed_and_a_snapshot_agrees(shop):
    rules = {"variety": 1, "boost": CHOICES["boost"][0], "pin": {2: "99"}}
    cart = [EVENTS[0]._replace(item=item, quantity=1) for item in ("3", "8")]
    scores = SHOP.scores({"item": 1}, None, cart)
    found = shop.recommend("itemcf", items=[3, 8], n=6, reasons=True, **rules)
    assert_lists(found.fillna(""), {"": expected(scores, rules, {"3", "8"}, viewed=["3", "8"])})
    assert found.loc[1, ["title", "reason"]].tolist() == [PRODUCTS.title["99"], "pinned"]
    with shop.snapshot("itemcf") as snapshot:
        assert snapshot.recommend(items=[3, 8], n=6, reasons=True, **rules).equals(found)
        assert snapshot.similar(3, **rules).equals(shop.similar(item=3, **rules))


def test_without_titles_or_attributes_likeness_is_co_occurrence(db):
    db.load(pd.DataFrame(EVENTS))
    shelf = Shelf(SHOP.order, {}, SHOP.item_similarities(DEFAULTS))
    lists = {
        user: shelf.listed(SHOP.scores({"user": 1}, user), 5, bool, {}, {}, 1, {}) for user in USERS
    }
    assert_lists(db.recommend("usercf", all=True, n=5, variety=1), lists)
    assert_lists(db.recommend("usercf", "2", n=5, variety=1), {"2": lists["2"]})


def test_a_short_list_is_the_start_of_a_long_one_even_beyond_the_pool(db):
    pairs = [(user, item) for user in range(1, 9) for item in range(130) if item % user == 0]
    titles = pd.DataFrame({"item": range(130), "title": [f"w{n % 7} v{n % 3}" for n in range(130)]})
    db.load(pd.DataFrame(pairs, columns=["user", "item"]), titles=titles)
    short, long = (db.recommend("popular", n=n, variety=0.5) for n in (5, 120))
    assert len(long) == 120 and long.score.is_monotonic_decreasing
    assert long.head(5).equals(short)
    assert list(long.item_id[100:]) == list(db.recommend("popular", n=120).item_id[100:])


def test_a_boost_is_a_reason_of_its_own_and_reasons_add_up(shop):
    rules = {"boost": CHOICES["boost"][0], "variety": 0.5, "pin": "2=99", "trend": 1}
    scores = shop.recommend("itemcf", 2, **rules).set_index("item_id").score
    reasons = shop.explain("itemcf", 2, **rules)
    assert reasons.groupby("item_id").contribution.sum().to_dict() == pytest.approx(dict(scores))
    boosts = reasons.query("because == 'boost'").set_index("item_id").contribution
    shares = PRODUCTS.brand[scores.index.drop("99")].map({"a": 2 / 3, "b": -1}).dropna()
    assert len(shares) and dict(boosts / scores[boosts.index]) == pytest.approx(dict(shares))


def test_this_is_the_item_that_is_viewed(shop):
    near, price, brand = SHOP.item_similarities(DEFAULTS), PRODUCTS.price, PRODUCTS.brand
    pages = {
        x: best(
            {
                y: s * (1 + (brand[x] == brand[y]))
                for y, s in near.get(x, {}).items()
                if price[y] > price[x]
            },
            4,
            SHOP.order,
        )
        for x in sorted(SOLD, key=SHOP.order)
    }
    rules = {"where": "price > this.price", "boost": "if(brand = this.brand, 2, 1)"}
    names = {"item_id": "user_id", "neighbour_id": "item_id", "similarity": "score"}
    assert_lists(shop.similar(all=True, n=4, **rules).rename(columns=names), pages)


@pytest.mark.parametrize(
    ("rules", "error", "words"),
    [
        ({"boost": "5 - price"}, DataError, "negative.* for the item '"),
        ({"boost": "'nan'::double"}, DataError, "not a number"),
        ({"boost": "brand"}, DataError, "gives varchar"),
        ({"boost": "price > 2"}, DataError, r"if\(CONDITION"),
        ({"boost": "colour"}, DataError, "Its columns are"),
        ({"boost": "(select 2)"}, UsageError, "cannot hold a query"),
        ({"where": "price > this.price"}, UsageError, "needs `similar`"),
        ({"where": "brand < 50"}, DataError, "cast it"),
        ({"pin": "first=3"}, UsageError, "a rank and an item"),
        ({"pin": ["1=3", "2=3"]}, UsageError, "twice"),
        ({"pin": "1=nothing"}, UnknownIdError, "'nothing'"),
    ],
)
def test_a_wrong_rule_is_explained(shop, rules, error, words):
    with pytest.raises(error, match=words):
        shop.recommend("itemcf", 2, **rules)


def test_someone_without_a_vote_gets_the_pin_in_any_batch():
    with cfsql.connect(batch_size=1) as db:
        db.load(frame(list(zip("112334", "abaabc", strict=True))).assign(rating=[5, 5, 1, 5, 5, 1]))
        assert list(db.recommend("itemcf", all=True, liked=4, pin="1=c").user_id) == ["1", "2", "3"]


def test_this_holds_for_pins_and_must_give_a_number(shop):
    cheapest = PRODUCTS.price.idxmin()
    found = shop.similar(all=True, where="price > this.price", pin={1: cheapest})
    assert len(found) and cheapest not in set(found.neighbour_id)
    with pytest.raises(DataError, match="must give a number"):
        shop.similar(item=3, boost="brand = this.brand")


def test_one_items_reasons_add_up_to_its_score_under_variety(shop):
    plain = shop.recommend("itemcf", 2, n=30).set_index("item_id").score
    last = shop.recommend("itemcf", 2, variety=2).iloc[-1]
    explained = shop.explain("itemcf", 2, last.item_id, variety=2).contribution.sum()
    assert plain[last.item_id] > explained == pytest.approx(last.score)


def test_items_that_have_stopped_selling_are_left_out_and_new_ones_stay(shop):
    voting = [event for event, _, _ in occasions(EVENTS)]
    present = max(event.time for event in voting)
    recent = {event.item for event in voting if present - event.time <= 3 * DAY}
    unlimited = set(shop.recommend("content", items=[3], n=30, k=30).item_id)
    found = shop.recommend("content", items=[3], n=30, k=30, sold_within=3)
    never_sold = set(PRODUCTS.item) - {event.item for event in EVENTS}
    assert set(found.item_id) == unlimited & (recent | never_sold) < unlimited
    assert "99" in set(found.item_id)
    with shop.snapshot("content", k=30) as snapshot:
        assert snapshot.recommend(items=[3], n=30, sold_within=3).equals(found)


def test_sold_within_needs_times(example):
    with pytest.raises(DataError, match="--sold-within needs times"):
        example.recommend("itemcf", 1, sold_within=3)


@pytest.mark.parametrize("model", ["itemcf", "popular"])
def test_only_bought_lists_all_that_was_bought_and_kept_and_nothing_else(shop, model):
    bought = {e[:2] for e, _, is_hit in occasions(EVENTS) if is_hit and e.user}
    rules = {"only_bought": True, "fallback": "popular", "k": 1}
    found = shop.recommend(model, all=True, n=30, **rules)
    assert set(zip(found.user_id, found.item_id, strict=True)) == bought
    assert found.fallback.any() == (model == "itemcf")
    firsts = shop.recommend(model, all=True, n=1, **rules)
    assert firsts.equals(found[found["rank"] == 1].reset_index(drop=True))


def test_a_snapshot_knows_what_was_only_looked_at(shop):
    with shop.snapshot("itemcf") as snapshot:
        found = snapshot.recommend(2, only_bought=True)
    assert len(found) and found.equals(shop.recommend("itemcf", 2, only_bought=True))


def test_rules_say_which_of_them_depend_on_the_user_or_on_the_list():
    rules = Rules.of({"only": [], "exclude_pairs": [(1, 2)], "variety": 1, "pin": "1=a", "n": 3})
    assert rules.given(Trait.PER_LIST) == ["variety", "pin"]
    assert rules.given(Trait.PER_USER) == ["exclude_pairs"]
    assert rules.without(Trait.PER_USER | Trait.PER_LIST) == Rules(n=3, only=[])
