"""A live trial: its arms, its records, and resting what users ignore."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest
from reference_live import ANN, REVERSED, TEA

import cfsql
from cfsql.serving.target import now

USERS = [f"user {number} é" for number in range(400)]


@pytest.fixture
def address(address):
    TEA.publish(address)
    return address


def ids(listed):
    return [one["item_id"] for one in listed]


def rows(address, query):
    with cfsql.live(address) as live:
        return live.target.rows(query)


def arms(address, **options):
    with cfsql.live(address, **options) as live:
        return [live.arm(user) for user in USERS]


def test_arms_are_stable_until_a_new_trial_starts(address):
    first = arms(address, control=0.25)
    assert first.count("control") == pytest.approx(100, abs=26)
    assert arms(address, control=0.25) == first
    second = arms(address, control=0.25, new_trial=True)
    # Independent lots put a sixteenth of the users into both control arms.
    assert Counter(zip(first, second, strict=True))["control", "control"] == pytest.approx(
        25, abs=15
    )
    assert arms(address, control=0.75).count("control") == pytest.approx(300, abs=26)
    assert rows(address, "select count(*) from trials") == [(3,)]


def test_the_control_gets_best_sellers_under_the_same_rules(address):
    with cfsql.live(address, control=0.999) as live:
        live.record(ANN, "sencha")
        live.set_available("pot", False)
        assert (live.arm(ANN), live.arm(None)) == ("control", "model")
        assert [(one["item_id"], one["reason"]) for one in live.recommend(ANN)] == [
            ("mug", "selling"),
            ("spoon", "selling"),
        ]
        assert ids(live.recommend(items=["assam"], n=1)) == ["sencha"]
    assert rows(address, "select user_id, arm from assignments") == [(ANN, "control")]
    assert rows(address, "select items from shown")[0][0] in ('["mug", "spoon"]', ["mug", "spoon"])


def test_a_control_model_follows_events_and_erasures():
    TEA.publish("shop.sqlite")
    REVERSED.publish("old.sqlite")
    with cfsql.live("shop.sqlite", control=0.999, control_model="old.sqlite") as live:
        assert ids(live.recommend(ANN, n=2)) == ["spoon", "mug"]
        live.record(ANN, "sencha")
        assert ids(live.recommend(ANN)) == ["pot", "spoon", "mug"]
        live.erase(ANN)  # while the records of those lists are still waiting to be written
    for target in ("shop.sqlite", "old.sqlite"):
        for table in ("users", "events", "shown", "assignments"):
            assert (ANN,) not in rows(target, f"select user_id from {table}")


@pytest.mark.slow
def test_postgresql_tells_and_records_the_arm_by_itself(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as site:
        assert site.execute("select cfsql.arm('bob')").fetchone() == (None,)
        site.execute("insert into cfsql.trials (trial_no, control_share) values (1, 0.5)")
        drawn = site.execute("select cfsql.arm(one) from unnest(%s::text[]) as one", [USERS])
        expected = arms(postgres, control=0.5)
        assert [arm for (arm,) in drawn] == expected
        first = "select item_id, arm from cfsql.recommend_in_trial(%s, '{sencha}', 1)"
        for user, arm in zip(USERS[:10] * 2, expected[:10] * 2, strict=True):
            item = "pot" if arm == "model" else "assam"
            assert site.execute(first, [user]).fetchall() == [(item, arm)]
    assigned = rows(postgres, "select arm from assignments order by user_id")
    assert [arm for (arm,) in assigned] == expected[:10]
    assert rows(postgres, "select count(*) from shown") == [(20,)]


def test_ignored_items_rest_for_a_while(address):
    replace(TEA, include_seen=True).publish(address)

    def first(user, **options):
        with cfsql.live(address, **options) as live:
            return ids(live.recommend(user, n=1))

    assert [first(ANN, rest_after=2) for _ in range(3)] == [["mug"], ["mug"], ["spoon"]]
    assert first(ANN) == first(ANN, rest_after=2, rest_days=1e-8) == ["mug"]
    with cfsql.live(address) as live:
        live.record(ANN, "mug")
    assert first(ANN, rest_after=2) == ["mug"]


def test_records_of_what_was_shown_last_30_days(address):
    with cfsql.live(address, rest_after=9) as live:
        for age in (29, 31):
            then = now() - timedelta(age)
            live.target.rows("insert into shown values ($id, $t, $l)", id=f"{age}", t=then, l=["a"])
        live.recommend("bob")
    assert sorted(rows(address, "select user_id from shown")) == [("29",), ("bob",)]
