"""Recording events and merging visitors, and reading both back night after night."""

import shutil
from datetime import timedelta

import psycopg
import pytest
from reference_live import ANN, TEA, day
from target_support import count, ids

import cfsql
from cfsql.serving import events, merging, publications, target_at
from cfsql.serving.target import now


@pytest.fixture
def live(address):
    TEA.publish(address)
    with cfsql.live(address) as opened:
        yield opened


def read(batch):
    return [row for page in batch.pages() for row in page]


def owners(live):
    return [(row[0], row[1]) for row in read(events.since(live.target, None))]


def test_an_event_comes_back_as_it_was_meant(live):
    sent = {"quantity": 2, "basket_id": 7, "placement": "home", "event_id": "e1"}
    live.record(42.0, " mug", "view", "2024-01-02T01:00:00+01:00", **sent)
    live.record(42, "pot", time=day(2).timestamp() * 1000)
    assert read(events.since(live.target, None)) == [
        ("42", "mug", None, day(1), "7", "view", 2, "e1"),
        ("42", "pot", None, day(2), None, None, None, None),
    ]
    every = events.with_all_columns(live.target)
    assert live.target.rows(f"select max(placement) from {every} as every") == [("home",)]


def test_an_event_that_is_sent_again_counts_once(live):
    mug, ahead = {"user_id": ANN, "item_id": "mug"}, now() + timedelta(90)
    repeatable = [
        mug | {"event_id": "a"},
        mug | {"event_id": "b"},
        mug | {"time": day(1)},
        mug | {"time": day(1), "quantity": 2},
        mug | {"time": day(1), "event": "impression"},
        mug | {"time": ahead},  # which is stored as now, and is still known by the time as sent
    ]
    assert [live.record_all(repeatable) for _ in range(2)] == [6, 0]
    assert live.record_all([mug | {"event_id": "a", "time": day(5)}]) == 0
    assert live.record_all([mug | {"time": "2024-01-02T02:00:00+02:00"}]) == 0
    assert live.record_all([mug, mug]) == 2  # nothing says that these are one event
    assert (count(live, "events"), count(live, "impressions")) == (7, 1)


def test_a_time_beyond_the_clock_is_now(live):
    before = now()
    live.record(ANN, "mug", time="2900-01-01")
    assert before <= events.latest_time(live.target) <= now()


def test_the_documented_insert_follows_the_same_rules(postgres):
    TEA.publish(postgres)
    insert = (
        "insert into cfsql.events (user_id, item_id, time, event) values (%s, 'sencha', %s, %s)"
    )
    with psycopg.connect(postgres, autocommit=True) as site, cfsql.live(postgres) as live:
        live.erase("gone")
        sent = [(ANN, day(2), None)] * 2 + [(ANN, day(2), "shown")] * 2
        sent += [("gone", day(2), None), ("early", "2900-01-01", None)]
        assert [site.execute(insert, one).rowcount for one in sent] == [1, 0, 1, 0, 0, 1]
        live.record(ANN, "sencha", time=day(2))
        assert owners(live) == [(ANN, "sencha"), ("early", "sencha")]
        assert events.latest_time(live.target) <= now()
        assert ids(live.recommend(ANN, n=1)) == ["pot"]
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            site.execute("insert into cfsql.events values ('a', 'b', now(), null, 'NaN')")


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"user_id": float("nan")}, "finite number"),
        ({"item_id": float("inf")}, "finite number"),
        ({"user_id": True}, "one text or number"),
        ({"user_id": "a\nb"}, "line break"),
        ({"item_id": " "}, "item_id is empty"),
        ({"item_id": None}, "needs item_id"),
        ({"time": True}, "time must be like"),
        ({"time": float("nan")}, "time must be like"),
        ({"time": "yesterday"}, "time must be like"),
        ({"time": -1}, "1970"),
        ({"time": 1.7e18}, "seconds or milliseconds"),
        ({"quantity": True}, "quantity must be a number"),
        ({"rating": float("nan")}, "rating must be a number"),
        ({"placment": "home"}, "Did you mean placement"),
    ],
)
def test_a_senseless_value_stores_nothing(field, message):
    TEA.publish("shop.sqlite")
    good = {"user_id": 1, "item_id": 2}
    with cfsql.live("shop.sqlite") as live:
        with pytest.raises(cfsql.UsageError, match=message):
            live.record_all([good, good | field])
        assert count(live, "events") == 0


def test_each_night_reads_only_its_own_events(live, monkeypatch):
    monkeypatch.setattr(events, "_PAGE", 2)
    cursor = None
    for night in range(3):
        # A late event is read too: the cursor follows the order of arrival.
        live.record_all({"user_id": night, "item_id": n, "time": day(9 - night)} for n in range(5))
        batch = events.since(live.target, cursor)
        assert [row[0] for row in read(batch)] == [str(night)] * 5
        assert batch.is_whole == (night == 0)
        cursor = batch.cursor
    assert read(events.since(live.target, cursor)) == []


def test_a_night_does_no_more_work_for_all_the_events_before_it():
    def work_of_a_night(target, cursor):
        """SQLite's own count of the instructions that it runs."""
        ticks = []
        with target.session() as session:
            session.connection.set_progress_handler(lambda: ticks.append(1), 10)
        batch = events.since(target, cursor)
        assert len(read(batch)) == 20
        assert events.latest_time(target)
        publications.publish(target, lambda table: [TEA.tables()[table]])
        return len(ticks)

    def record(count):
        live.record_all({"user_id": n % 50, "item_id": n} for n in range(count))

    work = []
    for _ in range(2):
        TEA.publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        for earlier in (20, 2_000):
            record(earlier)
            cursor = events.since(live.target, None).cursor
            record(20)
            work.append(work_of_a_night(live.target, cursor))
    assert work[1] == pytest.approx(work[0], abs=100)  # a scan would add 600 or more


def test_a_restored_target_is_read_from_its_start():
    TEA.publish("shop.sqlite")
    shutil.copy("shop.sqlite", "backup.sqlite")
    with cfsql.live("shop.sqlite") as live:
        live.record("lost", "mug")
        cursor = events.since(live.target, None).cursor
    with cfsql.live("backup.sqlite") as live:
        live.record_all({"user_id": user, "item_id": "mug"} for user in "ab")
        assert [row[0] for row in read(events.since(live.target, cursor))] == ["a", "b"]


def test_an_event_that_commits_late_is_not_passed_over(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres) as slow, cfsql.live(postgres) as live:
        live.record("first", "mug")
        cursor = events.since(live.target, None).cursor
        slow.execute("insert into cfsql.events values ('slow', 'mug', now())")
        live.record("quick", "mug")
        batch = events.since(live.target, cursor)
        assert [row[0] for row in read(batch)] == ["quick"]
        slow.commit()
        batch = events.since(live.target, batch.cursor)
        assert [row[0] for row in read(batch)] == ["slow", "quick"]
        assert read(events.since(live.target, batch.cursor)) == []


def test_only_a_target_is_ours(address):
    with target_at(address) as target:
        assert not target.is_ours()
        with pytest.raises(cfsql.DatabaseError, match="Nothing is published"):
            cfsql.live(address)
        TEA.publish(address)
        assert target.is_ours()


def test_a_merge_gives_the_user_what_the_visitor_did_so_far(live):
    live.record("visitor", "sencha", event_id="e")
    assert live.merge("visitor", ANN) == 1
    assert ids(live.recommend(ANN, n=1)) == ["pot"]
    live.record("visitor", "sencha", event_id="e")  # sent again
    live.record("visitor", "spoon", time=day(1))  # arrives late
    live.record("visitor", "mug")  # someone else, at the same computer
    assert [live.merge("visitor", "bob") for _ in range(3)] == [1, 0, 0]
    assert owners(live) == [(ANN, "sencha"), (ANN, "spoon"), ("bob", "mug")]
    live.merge("bob", "robert")
    merges = [(one.visitor_id, one.user_id) for one in merging.since(live.target, None)]
    assert merges == [("visitor", ANN), ("visitor", "robert"), ("bob", "robert")]
    assert merging.since(live.target, now() + timedelta(2)) == []


@pytest.mark.slow
def test_a_merge_has_a_limit(live):
    live.record_all({"user_id": "robot", "item_id": n} for n in range(10_001))
    with pytest.raises(cfsql.UsageError, match="more than 10,000 events"):
        live.merge("robot", ANN)
    if not live.is_in_process:
        with pytest.raises(cfsql.DatabaseError, match="more than 10,000 events"):
            live.target.rows("select merge_users('robot', 'ann')")
    live.target.rows("delete from events where item_id = '0'")
    assert live.merge("robot", ANN) == 10_000


def test_postgresql_merges_by_itself(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as site, cfsql.live(postgres) as live:
        live.record("visitor", "mug", time=day(1))
        live.erase(42)
        live.record("visitor", "pot")
        assert site.execute("select cfsql.merge_users('visitor', 42)").fetchone() == (2,)
        assert owners(live) == [("42", "pot")]
        assert [one.user_id for one in merging.since(live.target, None)] == ["42"]
