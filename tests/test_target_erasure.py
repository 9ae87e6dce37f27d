"""An erasure in a target lasts, holds as of its time, and leaves no trace of the id."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

import psycopg
import pytest
from reference_live import ANN, REVERSED, TEA, day, stored_time
from target_support import count, ids, kill_a_publication, publish, stored_bytes

import cfsql
from cfsql.serving import erasure, publications
from cfsql.serving.erasure import Erasure
from cfsql.serving.sqlite import scrubbing
from cfsql.serving.target import now

VISITOR = "visitor-6f1c0b7e"


@pytest.fixture
def live(address):
    TEA.publish(address)
    with cfsql.live(address) as opened:
        yield opened


def first_seen(time):
    tables = TEA.tables()
    tables["users"] = [(id, number, stored_time(time)) for id, number, _ in tables["users"]]
    return tables


def is_stranger(live, user=ANN):
    return live.recommend(user) == live.recommend()


def test_it_outlasts_publications_and_holds_as_of_its_time(live, address):
    live.record(ANN, "sencha", time=day(2))
    live.erase(ANN)
    replace(TEA, lists={"bob": []}, history={}).publish(address)  # a night without her
    for first in (None, day(1)):  # and then her order arrives in the export
        assert publish(address, first_seen(first)).skipped == 1
        assert is_stranger(live)
        assert not is_stranger(live, "bob")
        assert count(live, "history") == 0
    assert live.record_all([{"user_id": ANN, "item_id": "sencha", "time": day(2)}]) == 0
    assert live.record_all([{"user_id": ANN, "item_id": "spoon"}]) == 1  # she has come back
    assert publish(address, first_seen(now())).skipped == 0
    assert ids(live.recommend(ANN, n=1)) == ["mug"]


def test_it_can_be_lifted_and_made_again(live, address):
    live.erase(ANN)
    assert (live.lift_erasure(ANN), live.lift_erasure(ANN)) == (True, False)
    assert TEA.publish(address) == 0
    assert live.record_all([{"user_id": ANN, "item_id": "mug", "time": day(2)}]) == 1
    live.erase(ANN)
    assert TEA.publish(address) == 1


def test_a_lifting_from_a_clock_that_is_ahead_does_not_outlast_a_new_erasure(live, address):
    key, ahead = erasure.new_key(), now() + timedelta(hours=2)
    erasure.adopt(live.target, [Erasure(erasure.digest(key, ANN), key, ahead, ahead)])
    live.erase(ANN)
    assert TEA.publish(address) == 1


def test_no_bytes_of_the_id_remain(live, address):
    with cfsql.live(address, control=0.5) as tried:
        for user in (ANN, VISITOR, "bob"):
            tried.recommend(user)
            kinds = ["view", "impression"] * 40
            tried.record_all({"user_id": user, "item_id": "mug", "event": one} for one in kinds)
    live.merge(VISITOR, ANN)
    live.record(VISITOR, "pot")
    REVERSED.publish(address)  # which keeps the publication before it
    kill_a_publication(address)
    live.target.rows("analyze")
    assert ANN.encode() in stored_bytes(address)

    live.erase(ANN)
    TEA.publish(address)
    stored = stored_bytes(address)
    if not live.is_in_process:
        stored += str(live.target.rows("select cast(s as text) from pg_stats as s")).encode()
    assert b"bob" in stored
    for trace in (ANN, VISITOR, sha256(ANN.encode()).hexdigest()):
        assert trace.encode() not in stored
    assert live.record_all([{"user_id": VISITOR, "item_id": "mug", "time": day(1)}]) == 0
    assert (count(live, "events"), count(live, "impressions")) == (40, 40)


def test_the_kept_publication_loses_them_too(live, address):
    REVERSED.publish(address)
    live.erase(ANN)
    assert ANN.encode() not in stored_bytes(address)
    publications.roll_back(live.target)
    assert is_stranger(live)
    assert (count(live, "candidates"), count(live, "history")) == (1, 0)


def test_a_large_file_is_searched_and_written_anew_only_for_a_trace(monkeypatch):
    """SQLite leaves a stray copy of about one id in a hundred, so this test plants one."""
    monkeypatch.setattr(scrubbing, "_SMALL", 0)
    rewrites, rewrite = [], scrubbing.rewrite
    monkeypatch.setattr(scrubbing, "rewrite", lambda session: rewrites.append(rewrite(session)))
    TEA.publish("shop.sqlite")
    with closing(sqlite3.connect("shop.sqlite")) as other:
        other.execute("pragma secure_delete = off")
        other.executescript(f"create table copy as select '{VISITOR}'; drop table copy")
    with cfsql.live("shop.sqlite") as live:
        for user, expected in ((ANN, 0), (VISITOR, 1)):
            assert user.encode() in stored_bytes("shop.sqlite")
            live.erase(user)
            assert user.encode() not in stored_bytes("shop.sqlite")
            assert len(rewrites) == expected
        rewrites.clear()
        live.erase(42)  # which is too short to be searched for
        for expected in (0, 1, 1):
            assert len(rewrites) == expected
            TEA.publish("shop.sqlite")


def test_a_reader_that_keeps_the_log_is_reported(monkeypatch):
    monkeypatch.setattr(scrubbing, "_READERS_WAIT", 0.1)
    TEA.publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live, closing(sqlite3.connect("shop.sqlite")) as reader:
        reader.executescript("begin; select count(*) from users;")
        with pytest.raises(cfsql.DatabaseError, match="long transaction"):
            live.erase(ANN)
        assert is_stranger(live)
        reader.rollback()
        live.erase(ANN)
        assert ANN.encode() not in stored_bytes("shop.sqlite")


@pytest.mark.parametrize("table", ["users", "history", "votes"])
def test_someone_who_is_erased_during_a_publication_stays_out(table):
    TEA.publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        published = publish("shop.sqlite", TEA.tables(), lambda at: at == table and live.erase(ANN))
        assert published.skipped == 1
        assert [count(live, one) for one in ("users", "candidates", "history")] == [1, 1, 0]
        assert ANN.encode() not in stored_bytes("shop.sqlite")


def test_erasures_come_from_a_database_without_ids(live, address):
    live.record(VISITOR, "mug", time=day(1))
    live.merge(VISITOR, ANN)
    then = now()
    live.record(ANN, "pot")
    key = erasure.new_key()
    theirs = Erasure(erasure.digest(key, ANN), key, then)
    erasure.adopt(live.target, [theirs])
    assert live.target.rows("select item_id from events") == [("pot",)]
    assert erasure.erased_among(live.target, [ANN, VISITOR, "bob"]) == {ANN: then, VISITOR: then}
    assert TEA.publish(address) == 1
    lifted = replace(theirs, lifted_at=then + timedelta(microseconds=1))
    for told in (lifted, theirs):  # an old copy of the database does not undo the lifting
        erasure.adopt(live.target, [told])
        assert lifted in erasure.noted(live.target)
        assert TEA.publish(address) == 0


def test_reads_go_on_while_erasures_wait_for_a_publication(postgres):
    TEA.publish(postgres)
    with cfsql.live(postgres) as live, ThreadPoolExecutor(45) as threads:
        waiting = []

        def meanwhile(table):
            if table == "votes":
                waiting.extend(threads.submit(live.erase, user) for user in [ANN, *range(44)])
                time.sleep(0.3)
                assert ids(live.recommend(ANN, n=1)) == ["mug"]
                live.record("bob", "mug")
                assert not any(one.done() for one in waiting)

        publish(postgres, REVERSED.tables(), meanwhile, force=True)
        assert [one.result() for one in waiting] == [None] * 45
        assert is_stranger(live)


def test_an_event_in_an_open_transaction_does_not_slip_past(postgres):
    TEA.publish(postgres)
    with cfsql.live(postgres) as live, psycopg.connect(postgres) as shop:
        shop.execute("insert into cfsql.events values (%s, 'mug', now())", [ANN])
        erasing = threading.Thread(target=live.erase, args=[ANN])
        erasing.start()
        erasing.join(0.5)
        live.record("bob", "mug")  # which does not wait for that transaction
        shop.commit()
        erasing.join()
        assert live.target.rows("select user_id from events") == [("bob",)]
