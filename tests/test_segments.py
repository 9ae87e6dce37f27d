"""Whom a list is for, what it learns from, and the words of its reasons."""

import pandas as pd
import pytest
from reference import best
from reference_log import DAY, DEFAULTS, Event, Shop, barred
from reference_rules import cosines, words
from support import assert_lists, frame, shop_log

import cfsql
from cfsql import DataError, UsageError

EVENTS = shop_log(5)
SHOP = Shop(EVENTS)
PEOPLE = pd.DataFrame({"user": range(1, 9), "country": ["France", "Spain"] * 4})


@pytest.fixture
def shop(db):
    colours = pd.DataFrame({"item": range(1, 13), "colour": ["red", "red", "blue"] * 4})
    db.load(pd.DataFrame(EVENTS), people=PEOPLE, catalogue=colours)
    return db


def test_best_sellers_need_no_user(shop):
    latest = max(event.time for event in EVENTS)
    french = [e for e in EVENTS if e.user in list("1357") and latest - e.time < 12 * DAY]
    condition = "country = 'France' and days_ago < 12"
    for part, events, options in (
        ("popular", EVENTS, {}),
        ("trending", french, {"learn_from": condition}),
    ):
        expected = best(Shop(events).scores({part: 1}, None, []), 10, SHOP.order)
        found = shop.recommend(part, **options)
        assert_lists(found.fillna(""), {"": expected})
        with shop.snapshot(part, **options) as snapshot:
            assert snapshot.recommend().equals(found)
    with pytest.raises(UsageError, match="whom to serve"):
        shop.recommend("itemcf")


@pytest.mark.parametrize("part", ["item", "user"])
def test_a_model_learns_from_a_part_and_serves_whole_histories(shop, part):
    learned = Shop([e for e in EVENTS if int(e.item) % 3 and e.event == "buy"])
    learned.tags = {event.item: set() for event in EVENTS}  # a history keeps its other items
    lists = {
        user: best(learned.scores({part: 1}, user, events), 10, SHOP.order)
        for user, events in sorted(SHOP.by_user.items())
    }
    shop.fit(f"{part}cf", as_="red", learn_from="colour = 'red' and event = 'buy'")
    assert_lists(shop.recommend("red", all=True), lists)


@pytest.mark.parametrize(
    ("condition", "words"), [("town = 'Paris'", "town.*--people"), ("false", "No user's event")]
)
def test_a_condition_that_cannot_serve_is_explained(shop, condition, words):
    with pytest.raises(DataError, match=words):
        shop.recommend("popular", learn_from=condition)


@pytest.mark.sweep
@pytest.mark.parametrize("options", [{}, {"recency": 1, "weight": "count"}])
def test_a_known_user_with_new_clicks(shop, options):
    clicks = [Event("3", item, 5, 2 * 10**9 + at, None, None, 1) for at, item in enumerate("47")]
    scores = SHOP.scores({"item": 1, "user": 1}, "3", SHOP.by_user["3"] + clicks, **options)
    found = shop.recommend("blend", 3, items=[4, 7], mix="item=1,user=1", **options)
    assert_lists(found, {"3": best(scores, 10, SHOP.order)})
    with shop.snapshot("blend", mix="item=1,user=1", **options) as snapshot:
        assert snapshot.recommend(3, items=[4, 7]).equals(found)


def test_a_new_user_may_bring_items_and_histories_say_whom_they_ignore(shop, recorder):
    stranger = shop.recommend("itemcf", items=[4])
    assert shop.recommend("itemcf", "new", items=[4]).equals(stranger.assign(user_id="new"))
    shop.recommend("itemcf", histories=frame([("3", "4"), ("new", "4")]))
    assert any("ignores the stored history of 1 user" in note for note in recorder.notes)


def test_a_title_alone_gives_a_new_product_neighbours(db):
    titles = {"1": "Red lunch bag", "2": "Blue Lunch-Bag", "3": "Red mug", "9": "lunch box, red"}
    table = pd.DataFrame(titles.items(), columns=["item", "title"])
    db.load(frame([("ann", "1"), ("bob", "2"), ("bob", "3")]), titles=table)
    near = cosines({item: words(title) for item, title in titles.items()})
    found = db.similar("content", item=9, words="title")
    assert dict(zip(found.neighbour_id, found.similarity, strict=True)) == pytest.approx(near["9"])
    reasons = db.recommend("content", "ann", words="title", reasons=True).set_index("item_id")
    assert reasons.reason["9"] == "like Red lunch bag (lunch, red)"
    explained = db.explain("content", "ann", 9, words="title")
    assert list(explained.reason) == ["like Red lunch bag [1] (lunch, red)"]


def test_words_may_be_in_any_script_and_need_no_ratings(db):
    notes = ["Красная кружка", "синяя КРУЖКА", "红色杯子", "蓝色杯子", "हरी चाय", "काली चाय", "tea"]
    db.load(catalogue=pd.DataFrame({"item": range(7), "about": notes}))
    found = db.similar("content", all=True, words="about")
    assert "".join(found.neighbour_id) == "103254"
    assert list(found.in_common) == [1, 1, 3, 3, 1, 1]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("columns", "verbs"),
    [
        ({}, ["chose", "chose"]),
        ({"quantity": 1}, ["bought", "bought"]),
        ({"event": ["purchase", "page_view"] * 3}, ["bought", "viewed"]),
        ({"rating": [5, 2] * 3}, ["liked", "rated"]),
    ],
)
def test_reasons_say_what_the_user_did(db, columns, verbs):
    db.load(frame(list(zip("uuvvww", "abacbd", strict=True))).assign(**columns))
    reasons = db.explain("itemcf", "u", in_words=True).sort_values("because_id").reason
    assert list(reasons.drop_duplicates()) == [
        f"because you {verbs[0]} a",
        f"because you {verbs[1]} b",
    ]


def test_a_view_is_no_unit_kept(db):
    events = {"event": ["view", "buy", "return", "buy"], "quantity": [None, 1, -1, 1]}
    db.load(frame([("u", "a")] * 3 + [("u", "b")]).assign(time=[1e9, 1.1e9, 1.2e9, 1e9], **events))
    for weights in ("view=0,buy=5", None):
        assert list(db.recommend("again", "u", event_weights=weights).item_id) == ["b"]


def test_strong_recency_keeps_old_items_apart(db):
    db.load(frame([("u", n) for n in range(20)]).assign(time=range(10**9, 10**9 + 20)))
    scores = db.recommend("again", "u", recency=16, n=20).score
    assert list(scores) == pytest.approx([step**-16 for step in range(1, 21)], rel=1e-12, abs=0)


def test_one_event_far_in_the_future_leaves_the_trend_alone(db):
    events = pd.DataFrame(EVENTS)
    db.load(events)
    clean = db.recommend("trending")
    db.load(pd.concat([events, pd.DataFrame([Event("1", "odd", 5, 2_120_000_000, "z", "buy", 1)])]))
    assert db.recommend("trending").equals(clean)


def test_a_list_in_the_catalogue_holds_several_values(db):
    labels = [["a", "b"], ["a"], ["b"], ["a", "b"], [], []]
    db.load(
        frame([(1, 1), (2, 2)]), catalogue=pd.DataFrame({"item": range(1, 7), "labels": labels})
    )
    assert list(db.similar("content", item=1).neighbour_id) == ["4", "2", "3"]
    assert db.similar("content", item=5).empty
    assert list(db.similar("content", item=1, max_per="labels=1").neighbour_id) == ["4"]


@pytest.mark.sweep
@pytest.mark.parametrize("by", [None, "score", "share"])
def test_an_audience_equals_the_reference(shop, by):
    scores = {user: SHOP.scores({"item": 1}, user) for user in SHOP.by_user if user != "2"}
    sizes = {user: len(own) for user, own in SHOP.ties(DEFAULTS).items()}

    def keenness(user, item):
        share = scores[user][item] / sum(scores[user].values())
        return {"score": scores[user][item], "share": share, None: share * sizes[user]}[by]

    audiences = {
        item: best({u: keenness(u, item) for u in scores if item in scores[u]}, 3, int)
        for item in sorted({event.item for event in EVENTS}, key=int)
    }
    found = shop.audience("itemcf", all=True, n=3, by=by, exclude=[2])
    assert list(found) == ["item_id", "rank", "user_id", "score"]
    assert_lists(found.rename(columns={"item_id": "user_id", "user_id": "item_id"}), audiences)
    with shop.snapshot("itemcf") as snapshot:
        two = snapshot.audience([4, 7], n=3, by=by, exclude=[2])
    assert two.equals(found[found.item_id.isin(["4", "7"])].reset_index(drop=True))


def test_an_audience_leaves_out_owners_in_any_batches():
    with cfsql.connect(batch_size=40) as small, cfsql.connect() as whole:
        found = []
        for db in (small, whole):
            db.load(pd.DataFrame(EVENTS))
            found.append(db.audience("blend", all=True, n=2, mix="item=1,again=1"))
    assert len(found[0]) and found[0].equals(found[1])
    owners = {(item, user) for user, own in SHOP.by_user.items() for item in barred(own)}
    assert owners.isdisjoint(zip(found[0].item_id, found[0].user_id, strict=True))


def test_a_segments_best_sellers_are_stored_and_follow_the_people(shop):
    sides = PEOPLE.assign(origin=PEOPLE.country[::-1].to_numpy())
    shop.load(people=sides)
    shop.fit("popular", as_="french", learn_from="if(lower(country) like 'f%', 1, 0) + 1 > 1")
    before = shop.recommend("french")
    shop.load(people=sides.set_axis(["user", "origin", "country"], axis=1))
    assert not shop.recommend("french").equals(before)
    with pytest.raises(UsageError, match="macro of yours"):
        shop.recommend("popular", learn_from="recent(days_ago)")


@pytest.mark.slow
def test_a_segments_audience_and_variety_reach_those_outside_it(db):
    db.load(pd.DataFrame(EVENTS), people=PEOPLE)
    french = {"learn_from": "country = 'France'"}
    found = [db.audience("itemcf", all=True, by=by, **french) for by in ("expected", "share")]
    assert set(found[0].user_id) == set(found[1].user_id) > {"2"}
    with db.snapshot("popular", **french) as snapshot:
        assert snapshot.recommend(variety=1).equals(db.recommend("popular", variety=1, **french))
