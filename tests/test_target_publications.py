"""Replacing, refusing and rolling back publications, and the log of the nights."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from reference_live import ANN, REVERSED, TEA, Shop, day, random_requests, random_shop
from target_support import count, ids, in_a_process, kill_a_publication, publish, tables_of

import cfsql
from cfsql.serving import client, nights, publications, target_at, trial
from cfsql.serving.publications import Refused
from cfsql.serving.sqlite import publishing

OTHER = replace(TEA, name="other", lists=TEA.lists | REVERSED.lists)


@pytest.fixture
def live(address):
    TEA.publish(address)
    with cfsql.live(address) as opened:
        yield opened


def top(live, **options):
    return ids(live.recommend(ANN, n=2, **options))


def sized(users=9, items=9, **fields):
    goods = [f"item {number}" for number in range(9)]
    lists = {f"user {number}": [] for number in range(users)}
    return Shop(goods, lists, best_sellers=goods[:items], **fields)


def test_a_failed_or_killed_publication_leaves_the_old_one(live, address):
    def failing(table):
        assert top(live) == ["mug", "spoon"]
        live.record("bob", table)  # and writers need not wait
        if table == "best_sellers":
            raise OSError("The disk is full")

    with pytest.raises(OSError, match="full"):
        publish(address, REVERSED.tables(), failing, force=True)
    kill_a_publication(address)
    assert top(live) == ["mug", "spoon"]
    REVERSED.publish(address)
    assert top(live) == ["spoon", "mug"]
    assert live.publication() == {"model": "reversed", "published_at": day(0)}


def test_threads_see_whole_publications(live, address):
    # The items change their numbers, so a list that mixed two publications would be neither's.
    other = replace(REVERSED, items=TEA.items[::-1])
    whole = {tuple(item for item, _, _ in one.recommend(ANN)) for one in (TEA, other)}
    done = threading.Event()

    def read():
        seen = set()
        while not done.wait(0.003):
            seen.add(tuple(ids(live.recommend(ANN))))
        return seen

    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(read) for _ in range(2)]
        try:
            for _ in range(2):
                other.publish(address)
                publications.roll_back(live.target)
        finally:
            done.set()
    assert set().union(*(one.result() for one in readers)) == whole


def test_publications_that_overlap_take_turns(live, address):
    with ThreadPoolExecutor(1) as thread:
        later = []

        def overlap(table):
            if table == "votes":
                later.append(thread.submit(OTHER.publish, address, keep_others=True))
                time.sleep(0.2)

        publish(address, replace(TEA, name="first").tables(), overlap, keep_others=True)
        later[0].result()
    names = live.target.rows("select name from placements order by placement_no")
    assert names == [("default",), ("first",), ("other",)]


@pytest.mark.parametrize(
    ("bad", "counts"),
    [
        (sized(users=6), "6 users, where the last had 9"),
        (sized(items=6), "6 eligible items, where the last had 9"),
        (sized(users=0, name="new"), "0 users, where the last had 9"),
        (sized(items=0, name="new"), "0 eligible items"),
    ],
)
def test_a_bad_publication_is_refused_unless_forced(address, bad, counts):
    sized().publish(address)
    with cfsql.live(address) as live:
        with pytest.raises(Refused, match=f"{counts}.*--force"):
            bad.publish(address, force=False)
        assert (count(live, "users"), len(live.recommend())) == (9, 9)
        bad.publish(address, force=True)
        assert (count(live, "users"), len(live.recommend())) != (9, 9)


def test_a_smaller_loss_and_other_settings_pass():
    publish("shop.sqlite", sized().tables())
    assert publish("shop.sqlite", sized(7, 7).tables()).notes == []

    def under_other_rules(shop):
        tables = shop.tables()
        tables["placements"] = [(*row[:3], "other rules", *row[4:]) for row in tables["placements"]]
        return publish("shop.sqlite", tables)

    with pytest.raises(Refused, match=r"2 users, where the last had 7\. Look"):
        under_other_rules(sized(2, 2))
    assert under_other_rules(sized(7, 2)).items == 2
    assert publish("shop.sqlite", sized(2, 1, model="another").tables()).users == 2


def test_one_narrow_placement_that_shrinks_is_only_reported(address):
    def night(items):
        return publish(address, tables_of(sized(), sized(items=items, name="new"))).notes

    assert night(3) == []
    assert night(1) == ["The placement new has 1 eligible item, where it had 3."]
    assert night(0) == ["The placement new has 0 eligible items, where it had 1."]
    with pytest.raises(Refused, match="3 users"):  # which would cut the lists of the others
        sized(users=3, name="third").publish(address, force=False, keep_others=True)


def test_other_placements_are_carried_over_by_id(address, monkeypatch):
    monkeypatch.setattr(publishing, "_STEP_ROWS", 7)
    home = replace(random_shop(3), name="home")
    home.publish(address)
    requests = list(random_requests(home, 3, 25))
    with cfsql.live(address) as live:
        before = [live.recommend(**request) for request in requests]
        for turn in (1, 2):
            # Each user and item gets another number, in the same order.
            newcomers = [f"!{number}" for number in range(turn)]
            lists = {user: [] for user in [*newcomers, *home.lists]}
            side = replace(home, name="side", items=newcomers + home.items, lists=lists, pins={})
            replace(side, best_sellers=newcomers).publish(address, keep_others=True)
            assert [live.recommend(**request) for request in requests] == before
            assert ids(live.recommend(placement="side")) == newcomers
        replace(TEA, name="home").publish(address, keep_others=True)
        assert top(live) == ["mug", "spoon"]  # it is still the first
        assert live.recommend(placement="side") == []  # whose items are gone
        TEA.publish(address)
        assert count(live, "placements") == 1


def test_a_rollback_serves_the_publication_before_and_keeps_the_rest(live, address):
    with pytest.raises(cfsql.DataError, match="no earlier publication"):
        publications.roll_back(live.target)
    publish(address, tables_of(replace(OTHER, name="default", model="second"), OTHER))
    with pytest.raises(Refused):
        replace(TEA, best_sellers=[]).publish(address, force=False)
    live.record(ANN, "sencha")
    live.set_available("spoon", False)
    live.erase("bob")
    assert publications.roll_back(live.target)["model"] == TEA.model
    assert ids(live.recommend(ANN)) == ["pot", "mug"]
    assert live.recommend("bob") == live.recommend()
    assert count(live, "placements") == 1
    with pytest.raises(cfsql.DataError, match="one step"):
        publications.roll_back(live.target)


def test_every_caller_follows_the_targets_own_trial(live, address, monkeypatch):
    monkeypatch.setattr(client, "_TRIAL_SECONDS", 0)
    publish(address, tables_of(TEA, OTHER))
    started = trial.set_standing(live.target, None, 0.999, "other")
    assert trial.set_standing(live.target, "default", 0.999, "other") == started
    assert (live.arm(ANN), live.arm(ANN, "other"), live.arm(None)) == ("control", None, "model")
    assert top(live) == top(live, placement="default") == ["spoon", "mug"]
    assert ids(live.rank(ANN, ["mug", "spoon"])) == ["spoon", "mug"]
    in_trial = "select item_id, arm from recommend_in_trial($user, n => 1)"
    if not live.is_in_process:
        assert live.target.rows(in_trial, user=ANN) == [("spoon", "control")]
    live.close()
    assert live.target.rows("select user_id, arm from assignments") == [(ANN, "control")]

    trial.end_standing(live.target)
    assert (live.arm(ANN), top(live)) == (None, ["mug", "spoon"])
    if not live.is_in_process:
        assert live.target.rows(in_trial, user=ANN) == [("mug", None)]
    assert trial.set_standing(live.target, None, 0.999, "other").number == started.number + 1
    publications.roll_back(live.target)  # to a publication without the control
    assert (live.arm(ANN), top(live)) == (None, ["mug", "spoon"])
    with pytest.raises(cfsql.UsageError, match="both of its arms"):
        cfsql.live(address, control=0.5, control_placement="default")


def test_the_log_tells_how_each_night_ended(address):
    with target_at(address) as target:
        with pytest.raises(cfsql.DataError), nights.night(target):
            raise cfsql.DataError("The file's line 2 has \"o'hara\" and 'ann', which aren't times.")
        with nights.night(target) as night:
            TEA.publish(address)
            night.details = {"users": 2}
            assert nights.latest(target, 1)[0].outcome == "running"
        with pytest.raises(Refused), nights.night(target):
            replace(TEA, best_sellers=[]).publish(address, force=False)
        in_a_process(f"""
import os
from cfsql.serving import nights, target_at
with nights.night(target_at({address!r})):
    os.kill(os.getpid(), 9)
""")
        killed, refused, published, failed = nights.latest(target, 9)
        assert (killed.outcome, killed.ended_at) == ("killed", None)
        assert (refused.outcome, "0 eligible items" in refused.message) == ("refused", True)
        assert (published.outcome, published.details) == ("published", {"users": 2})
        assert failed.outcome == "failed"
        assert failed.message == "The file's line 2 has … and …, which aren't times."
        with nights.night(target):
            assert [one.outcome for one in nights.latest(target, 2)] == ["running", "killed"]


def test_a_night_waits_for_the_one_that_is_under_way(address):
    is_waiting = threading.Event()

    def second():
        with target_at(address) as target, nights.night(target, is_waiting.set):
            REVERSED.publish(address)

    with ThreadPoolExecutor(1) as thread, target_at(address) as target:
        with nights.night(target):
            waiting = thread.submit(second)
            assert is_waiting.wait(30)
            TEA.publish(address)
        waiting.result()
        later, earlier = nights.latest(target, 2)
        assert earlier.ended_at <= later.started_at
        assert target.publication()["model"] == "reversed"
