"""The live queries in both targets, on made-up publications."""

import random
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest
from reference_live import ANN, REVERSED, TEA, Event, day, random_requests, random_shop

import cfsql
from cfsql.serving.pages import MAX_PAGED


@pytest.fixture
def shop(address):
    TEA.publish(address)
    with cfsql.live(address) as live:
        yield live


def ids(listed):
    return [one["item_id"] for one in listed]


def assert_same(listed, expected):
    assert [(one["item_id"], one["reason"]) for one in listed] == [(i, r) for i, _, r in expected]
    assert [one["score"] for one in listed] == pytest.approx([score for _, score, _ in expected])
    assert [one["rank"] for one in listed] == list(range(1, len(expected) + 1))


def work_of_a_call(live, **request):
    """SQLite's own count of the instructions that it runs, in tens."""
    ticks = []
    live.recommend(**request)  # the first call compiles
    with live.target.session() as session:
        session.connection.set_progress_handler(lambda: ticks.append(1), 10)
    assert len(live.recommend(**request)) == request["n"]
    return len(ticks)


@pytest.mark.sweep
@pytest.mark.parametrize("seeds", [range(4), range(4, 24)])
def test_both_targets_agree_with_plain_python(address, seeds):
    for seed in seeds:
        made = random_shop(seed)
        made.publish(address)
        with cfsql.live(address) as live:
            with live.target.writing() as session:
                session.run("delete from events")
            live.record_all(made.events)
            for item in made.items:
                live.set_available(item, item not in made.sold_out)
            for request in random_requests(made, seed, 40):
                assert_same(live.recommend(**request), made.recommend(**request))
                for item in request.pop("items")[:1]:
                    assert_same(live.similar(item, **request), made.similar(item, **request))


@pytest.mark.slow
def test_a_filter_finds_its_items_anywhere_among_the_best_sellers(address):
    chance, items = random.Random(0), [str(number) for number in range(2_500)]
    sizes = {"size": 3, "colour": 8, "brand": 40, "series": 120}  # about half the series are rare
    attributes = {
        (item, name): [f"v{one}" for one in chance.sample(range(size), chance.randint(1, 2))]
        for item in items
        for name, size in sizes.items()
    }
    made = replace(TEA, items=TEA.items + items, best_sellers=chance.sample(items, len(items)))
    made = replace(made, attributes=attributes, shelf_size=30)
    made.publish(address)
    with cfsql.live(address) as live:
        for _ in range(60):
            wanted = {
                name: [f"v{chance.randint(0, sizes[name])}" for _ in range(chance.randint(1, 4))]
                for name in chance.sample(list(sizes), chance.randint(1, 4))
            }
            request = {"filter": wanted, "n": chance.choice([10, 1_000])}
            assert_same(live.recommend(**request), made.recommend(**request))


def test_votes_against_the_stored_leaders_lose_no_item(address):
    replace(TEA, votes={"sencha": {"mug": -0.6, "spoon": -0.3, "pot": 0.1}}).publish(address)
    with cfsql.live(address) as live:
        assert_same(live.recommend(ANN, ["sencha"], n=1), [("mug", 0.375 - 0.3, "stored")])


def test_an_event_counts_until_a_publication_has_learned_from_it(shop, address):
    assert ids(shop.recommend(ANN)) == ["mug", "spoon", "sencha", "pot"]
    shop.record(ANN, "sencha", time=day(2))
    moved = [("pot", 0.45, "goes with Title sencha"), ("mug", 0.375, "stored")]
    assert_same(shop.recommend(ANN), [*moved, ("spoon", 0.175, "stored")])
    TEA.publish(address)
    assert ids(shop.recommend(ANN)) == ["pot", "mug", "spoon"]
    replace(TEA, history={**TEA.history, (ANN, "sencha"): (day(2), True)}).publish(address)
    assert ids(shop.recommend(ANN)) == ["mug", "spoon", "pot"]


def test_the_newest_200_events_vote_and_all_of_them_bar(shop, address):
    replace(TEA, has_sales=True).publish(address)
    shop.record("bea", "mug", "purchase", day(1))
    shop.record("bea", "assam", "view", day(1))
    views = [day(2) + timedelta(minutes=at) for at in range(200)]
    shop.record_all(
        {"user_id": "bea", "item_id": "spoon", "event": "view", "time": time} for time in views
    )
    shop.record("bea", "sencha", "view", day(3))
    listed = shop.recommend("bea")
    assert ids(listed) == ["pot", "spoon", "assam", "sencha"]
    assert [one["reason"] for one in listed] == 2 * ["goes with Title sencha"] + 2 * ["selling"]


def test_a_call_does_no_more_work_for_all_the_events_before_it():
    older, work = [str(number) for number in range(3_000)], []
    replace(TEA, items=TEA.items + older).publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        live.record("bob", "sencha", "view", day(9))
        live.record(ANN, "sencha", "view", day(9))
        for start in range(0, len(older), 300):
            live.record_all(
                {"user_id": ANN, "item_id": older[at], "time": day(2) + timedelta(minutes=at)}
                for at in range(start, start + 300)
            )
            work.append([work_of_a_call(live, user=user, n=3) for user in ("bob", ANN)])
    assert work[-1] == pytest.approx(work[1], abs=50)  # a scan would add 700 or more


@pytest.mark.sweep
@pytest.mark.parametrize("rules", [{}, {"pins": {"mug": 2}}, {"caps": {"kind": 3}}])
def test_a_call_reads_only_the_first_best_sellers(rules):
    work = []
    for size in (1_200, 2_400):
        items = [str(number) for number in range(size)]
        attributes = {(item, "kind"): [f"k{int(item) % 7}"] for item in items}
        made = replace(TEA, items=TEA.items + items, best_sellers=items, attributes=attributes)
        replace(made, **rules).publish("shop.sqlite")
        with cfsql.live("shop.sqlite") as live:
            requests = [{}, {"user": ANN, "items": ["sencha"]}, {"filter": {"kind": ["k1", "k2"]}}]
            work.append([work_of_a_call(live, n=5, **one) for one in requests])
    assert work[1] == pytest.approx(work[0], abs=50)


def test_a_sale_that_the_export_dates_otherwise_counts_once(shop, address):
    exported = Event(ANN, "sencha", day(2), "purchase", 1, basket="A1")
    replace(TEA, has_sales=True, learned=[exported]).publish(address)
    shop.record(ANN, "sencha", "purchase", day(2.5), quantity=1, basket_id="A1")
    assert ids(shop.recommend(ANN)) == ["mug", "spoon", "pot"]
    shop.record(ANN, "sencha", "return", day(3), quantity=1)
    assert {one["reason"] for one in shop.recommend(ANN)} == {"selling"}


def test_pages_repeat_nothing_across_an_event_and_a_publication(shop, address):
    first = shop.recommend(ANN, n=1)
    assert ids(first) == ["mug"]
    shop.record(ANN, "sencha")
    replace(REVERSED, items=TEA.items[::-1], pins={"mug": 2, "spoon": 3}).publish(address)
    second = shop.recommend(ANN, n=2, after=first.next)
    assert [(one["rank"], one["item_id"]) for one in second] == [(2, "pot"), (3, "spoon")]
    last = shop.recommend(ANN, n=2, after=second.next)
    assert (last, last.next) == ([], None)
    assert ids(shop.similar("sencha", after=shop.similar("sencha", n=1).next)) == ["spoon"]


def test_pages_end_at_their_limit():
    items = [str(number) for number in range(MAX_PAGED + 500)]
    replace(TEA, items=TEA.items + items, best_sellers=items).publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        page = live.recommend(n=250)
        shown = ids(page)
        while page.next:
            page = live.recommend(n=250, after=page.next)
            shown += ids(page)
    assert shown == items[:MAX_PAGED]


def test_a_call_takes_the_placement_that_it_names(shop, address):
    replace(REVERSED, name="other", votes={"mug": {"pot": 1.0}}).publish(address, keep_others=True)
    assert ids(shop.recommend(ANN, n=1)) == ids(shop.recommend(ANN, n=1, placement="default"))
    assert ids(shop.recommend(ANN, n=1)) == ["mug"]
    assert ids(shop.recommend(ANN, n=1, placement="other")) == ["spoon"]
    assert (ids(shop.similar("mug")), ids(shop.similar("mug", placement="other"))) == ([], ["pot"])
    assert ids(shop.rank(ANN, ["mug", "spoon"], placement="other")) == ["spoon", "mug"]
    with pytest.raises(cfsql.UsageError, match="Did you mean other"):
        shop.recommend(placement="others")
    with pytest.raises(cfsql.UsageError, match="Did you mean kind"):
        shop.recommend(filter={"kinds": "china"})


def test_rank_gives_every_item_once_and_unknown_ones_last(shop):
    shop.set_available("mug", False)
    given = ["zz", "pot", "spoon", "assam", "pot", "aa", "mug"]
    ranked = shop.rank(ANN, given)
    assert ids(ranked) == ["mug", "spoon", "assam", "pot", "zz", "aa"]
    scores = [3 * 0.75 + 0.1 / 3, 3 * 0.25 + 0.1 / 5, 0.1 / 2, 0.1 / 4]  # Ann has had assam once
    assert [one["score"] for one in ranked[:4]] == pytest.approx(scores)
    assert [one["rank"] for one in ranked] == [1, 2, 3, 4, 5, 6]
    assert [one["score"] is None for one in ranked] == 4 * [False] + 2 * [True]
    assert ids(shop.rank(None, given)) == ["assam", "mug", "pot", "spoon", "zz", "aa"]
    assert shop.rank(ANN, []) == []
    shop.record(ANN, "sencha")
    assert shop.rank(ANN, given)[0]["score"] == pytest.approx(3 * 0.45 + 0.1 / 4)
    shop.record(ANN, "assam", "dislike")
    assert ids(shop.rank(ANN, ["mug", "assam"])) == ["assam", "mug"]


@pytest.mark.slow
def test_postgresql_takes_placements_and_numbers(postgres):
    numbered = replace(TEA, items=[*TEA.items, "7"], votes={"7": {"pot": 1.0}})
    replace(numbered, lists={"42": [("spoon", 1.0, 1.0)]}, name="home").publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as site:
        for call, item in {
            "recommend(42)": "spoon",
            "recommend('42', placement => 'home')": "spoon",
            "recommend(42, n => 1, exclude => '{spoon}')": "assam",
            "recommend()": "assam",
            "recommend(null, items => '{7}')": "pot",
            "similar_items(7)": "pot",
            "similar_items('7', user_id => '42', placement => 'home')": "pot",
            "rank_items(42, '{mug,spoon}')": "spoon",
        }.items():
            assert site.execute(f"select item_id from cfsql.{call}").fetchone() == (item,), call
        for call in (
            "recommend(n => 0)",
            "recommend(filter => '{colour=red}')",
            "recommend(placement => 'away')",
            "rank_items('42', array_fill('a'::text, '{1001}'))",
        ):
            with pytest.raises(psycopg.errors.InvalidParameterValue):
                site.execute(f"select * from cfsql.{call}")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda live: live.recommend(n=0), "n must be a whole number from 1 to 1,000"),
        (lambda live: live.recommend(items=range(101)), "the limit is 100"),
        (lambda live: live.recommend(["a", "b"]), "one text or number"),
        (lambda live: live.recommend(filter="kind = 'china'"), "maps columns to values"),
        (lambda live: live.recommend(after="2"), "`next` of an earlier page"),
        (lambda live: live.recommend(after=live.recommend(n=2).next[:-3]), "an earlier page"),
        (lambda live: live.similar("x" * 1001), "longer than 1,000 bytes"),
        (lambda live: live.rank(ANN, range(1001)), "the limit is 1,000"),
    ],
)
def test_a_bad_call_names_its_cause(call, message):
    TEA.publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live, pytest.raises(cfsql.UsageError, match=message):
        call(live)
