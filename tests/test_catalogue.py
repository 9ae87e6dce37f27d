"""Rules over the catalogue, new items, baskets and answers in bulk."""

import math
import random
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Graph, best
from reference_log import greedy
from support import ROOT, clustered, frame

import cfsql
from cfsql import DataError, UsageError


def products(seed=0):
    chance = random.Random(seed)
    return pd.DataFrame(
        {
            "item": range(38),  # two rated items are missing
            "brand": [chance.choice(["acme", "o'brien", "zed", None]) for _ in range(38)],
            "Tag Line": [
                "|".join(chance.sample("abcdefgh", chance.randint(1, 2))) for _ in range(38)
            ],
            "price": [chance.randrange(30) for _ in range(38)],
        }
    )


def values_of(table):
    return {
        str(item): [("brand", brand)] * pd.notna(brand) + [("Tag Line", t) for t in tags.split("|")]
        for item, brand, tags, _ in table.values
    }


@pytest.fixture
def stocked(shop):
    shop.load(catalogue=products())
    return shop


@pytest.mark.slow
@settings(max_examples=8)
@given(
    st.integers(0, 99),
    st.sampled_from(["itemcf", "usercf", "popular"]),
    st.dictionaries(st.sampled_from(["brand", "Tag Line"]), st.integers(1, 3)),
    st.booleans(),
    st.booleans(),
)
def test_rules_equal_a_greedy_pass(shop, seed, model, caps, is_cheap, has_fallback):
    table, graph = products(seed), Graph(clustered())
    shop.load(catalogue=table)
    banned = [(str(user), str((user + seed) % 40)) for user in range(60)]
    cheap = set(table.item[table.price < 20].astype(str)) if is_cheap else graph.sets["item"]
    rules = {"max_per": caps or None, "exclude_pairs": frame(banned), "k": 3}
    rules |= {"where": "price < 20"} if is_cheap else {}
    rules |= {"fallback": "popular"} if has_fallback else {}
    lists = {n: shop.recommend(model, all=True, n=n, **rules) for n in (5, 10)}
    for user in graph.sets["user"]:
        models = [model, "popular"] if has_fallback else [model]
        rankings = (best(graph.scores(one, user, k=3), 99, graph.order["item"]) for one in models)
        ranking = dict.fromkeys(item for ranking in rankings for item, _ in ranking)
        allowed = {item for item in cheap if (user, item) not in banned}
        expected = greedy(ranking, 10, allowed.__contains__, values_of(table), caps)
        for n, found in lists.items():
            assert list(found.item_id[found.user_id == user]) == expected[:n]


def test_similar_keeps_its_lists_full_under_rules(stocked):
    ranking = [item for item, _ in Graph(clustered()).neighbours("item", "5")]
    barred = ranking[:2]
    expected = greedy(ranking, 4, lambda i: i not in barred, values_of(products()), {"brand": 1})
    pairs = pd.DataFrame({"item": [5], "neighbour": barred[1:]})
    table = stocked.similar(item=5, n=4, exclude=barred[:1], exclude_pairs=pairs, max_per="brand=1")
    assert list(table.neighbour_id) == expected
    assert list(stocked.similar(item=5, only=ranking[-2:]).neighbour_id) == ranking[-2:]


def test_explain_follows_the_rules(stocked):
    rules = {"user": 3, "where": "brand <> 'o''brien'", "max_per": "brand=2"}
    listed = list(stocked.recommend("itemcf", **rules).item_id)
    assert list(stocked.explain("itemcf", **rules).item_id.unique()) == listed != []


@pytest.mark.parametrize(
    ("rules", "error", "words"),
    [
        ({"where": "stock > 0"}, DataError, "item_id, brand, Tag Line, price"),
        ({"max_per": "kind=2"}, DataError, "item_id, brand, Tag Line, price"),
        ({"max_per": "brand"}, UsageError, "NAME=VALUE"),
        ({"where": "true; drop table ratings"}, UsageError, "one SQL condition"),
        ({"where": "item_id in (from 'ids.csv')"}, UsageError, "cannot hold a query"),
    ],
)
def test_a_wrong_rule_is_explained(stocked, rules, error, words):
    with pytest.raises(error, match=words):
        stocked.recommend("itemcf", user=3, **rules)


def test_text_in_a_condition_stays_text(stocked):
    where = "brand not in ('select $n from scores', 'zed')"
    assert stocked.recommend("itemcf", user=3, where=where).equals(
        stocked.recommend("itemcf", user=3, where="brand <> 'zed'")
    )


def test_an_item_that_no_one_has_rated(db):
    rows = [("mug", "Blue mug", "cup|blue"), ("jug", "New jug", "blue"), ("hat", "Hat", "wool")]
    db.load(
        frame([("a", "mug"), ("b", "hat")]),
        catalogue=pd.DataFrame(rows, columns=["id", "name", "tags"]),
    )
    assert db.search("new jug").values.tolist() == [["jug", "New jug", 0]]
    # Their names are no attributes, or the cosine would be lower.
    cosine = math.log(3 / 2) / math.hypot(math.log(3 / 2), math.log(3))
    near = db.similar("content", item="New jug")
    assert near[["neighbour_id", "similarity"]].values.tolist() == [["mug", pytest.approx(cosine)]]
    table = db.recommend("blend", user="a", mix="item=1,content=1", reasons=True)
    assert table[["item_id", "reason"]].values.tolist() == [["jug", "like Blue mug (tags: blue)"]]


def test_an_attribute_of_nearly_everything_makes_few_pairs(db, recorder, monkeypatch):
    monkeypatch.setattr("cfsql.parts.kernel._COSTLY_PAIRS", 1)
    tags = [f"own{n // 2}" + "|common" * (n > 9) for n in range(50_000)]
    db.load(frame([("a", 100)]), catalogue=pd.DataFrame({"item": range(50_000), "tags": tags}))
    assert db.recommend("content", user="a").item_id[0] == "101"
    # Two by its own tag, and one group of a hundredth of the items by the common one.
    assert re.search(r"counts 50[12] pairs", recorder.notes[-1])


@pytest.mark.slow
def test_content_finds_hidden_films_for_their_raters(sample):
    ratings = sample.sql("select user_id, item_id from ratings")
    is_hidden = ratings.item_id.astype(int) % 10 == 3
    test = ratings[is_hidden & (ratings.user_id.astype(int) <= 12)]
    hidden = sorted(set(ratings.item_id[is_hidden]))
    with cfsql.connect() as db:
        db.load(ratings[~is_hidden], catalogue=ROOT / "data/catalogue.csv")
        lists = db.recommend("content", users=list(set(test.user_id)), only=hidden)
    by_chance = len(test) / test.user_id.nunique() / len(hidden)
    assert len(lists.merge(test)) / len(lists) > 1.5 * by_chance


def test_bought_together_counts_orders_and_guests(db):
    orders = {
        "1": ("ann", "tea pot"),
        "2": ("ann", "mug"),
        "3": (None, "tea pot cosy"),
        "4": ("bo", "tea"),
    }
    rows = [(who, item, no) for no, (who, items) in orders.items() for item in items.split()]
    db.load(pd.DataFrame(rows, columns=["user", "item", "order_id"]))
    table = db.similar(item="tea", via="basket")[
        ["neighbour_id", "in_common", "confidence", "lift"]
    ]
    assert table.round(9).values.tolist() == [
        ["pot", 2, round(2 / 3, 9), round(4 / 3, 9)],
        ["cosy", 1, round(1 / 3, 9), round(4 / 3, 9)],
    ]
    small = db.similar(item="tea", via="basket", max_degree=2)
    assert small[["in_common", "confidence", "lift"]].values.tolist() == [[1, 0.5, 1.5]]
    assert list(db.recommend("itemcf", items=["tea", "cosy"], via="basket").item_id) == ["pot"]


def test_all_items_equal_each_item():
    with cfsql.connect(batch_size=300) as db:
        db.load(frame(clustered()))
        everything, several = db.similar(all=True, n=3), db.similar(item=[17, 5], n=3)
        one = db.similar(item=17, n=3)
    assert list(everything.item_id) == [str(item) for item in range(40) for _ in range(3)]
    assert everything[everything.item_id.isin(["5", "17"])].reset_index(drop=True).equals(several)
    assert several[3:].reset_index(drop=True).drop(columns="item_id").equals(one)


def test_the_reason_shown_is_not_what_everyone_has(db):
    pairs = [(user, "bananas") for user in range(12)] + [(user, "limes") for user in range(1, 10)]
    db.load(frame([*pairs, (0, "rum"), (1, "rum")]))
    assert db.explain("itemcf", user=0).because_id[0] == "bananas"
    table = db.recommend("itemcf", user=0, reasons=True)
    assert list(table.columns[-2:]) == ["because_id", "because_title"]
    assert list(table.because_id) == ["rum"]


def test_a_fallback_is_its_own_reason(example):
    table = example.recommend("itemcf", user=2, k=2, n=3, fallback="popular", reasons=True)
    assert list(table.columns[-4:]) == ["fallback", "because_id", "because_title", "reason"]
    liked = ["because you chose 20", "because you chose 10"]
    assert list(table.reason) == [*liked, "popular with everyone"]


def test_only_a_catalogued_item_is_sent_to_content(example):
    example.load(catalogue=pd.DataFrame({"item": ["10", "new"], "brand": "acme"}))
    with pytest.raises(DataError, match=r"'new' is in the catalogue.*model content"):
        example.similar(item="new")
    with pytest.raises(DataError, match=r"'old' is not in the ratings\. Check the id\.$"):
        example.similar(item="old")


def test_an_empty_condition_is_refused(stocked):
    with pytest.raises(UsageError, match="one SQL condition"):
        stocked.recommend("itemcf", user=1, where=" ")


def test_idle_settings_of_a_part_or_of_similar_get_a_note(example, recorder):
    example.recommend("blend", user=1, mix="item=1,again=1", again_side="k=3,power=2")
    example.similar(item=10, recency=0)
    assert [note for note in recorder.notes if "no effect" in note] == [
        "k has no effect in --again-side.",
        "--recency has no effect on similar: it shapes scores.",
    ]
