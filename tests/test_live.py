"""The live query and its two targets, on made-up publications."""

import json
import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
from postgres_support import PASSWORD
from reference_live import ANN, REVERSED, TEA, day, random_requests, random_shop

import cfsql
from cfsql.serving import erase_users, recorded_events_query, target_at


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    return "shop.sqlite" if request.param == "sqlite" else request.getfixturevalue("postgres")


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


def test_both_targets_agree_with_plain_python(address):
    for seed in range(9):
        made = random_shop(seed)
        made.publish(address)
        with cfsql.live(address) as live:
            live.target.rows("delete from events")
            live.record_all(made.events)
            for item in made.items:
                live.set_available(item, item not in made.sold_out)
            for request in random_requests(made, seed, 60):
                assert_same(live.recommend(**request), made.recommend(**request))
                rules = {name: request[name] for name in ("n", "exclude", "filter")}
                for item in request["items"][:1]:
                    assert_same(live.similar(item, **rules), made.similar(item, **rules))


def test_an_event_counts_until_a_publication_has_learned_from_it(shop, address):
    assert ids(shop.recommend(ANN)) == ["mug", "spoon", "sencha", "pot"]
    shop.record(ANN, "sencha", time=day(2))
    moved = [("pot", 0.45, "goes with Title sencha"), ("mug", 0.375, "stored")]
    assert_same(shop.recommend(ANN), [*moved, ("spoon", 0.175, "stored")])
    TEA.publish(address)
    assert ids(shop.recommend(ANN)) == ["pot", "mug", "spoon"]
    replace(TEA, history={**TEA.history, (ANN, "sencha"): (day(2), True)}).publish(address)
    assert ids(shop.recommend(ANN)) == ["mug", "spoon", "pot"]


def test_a_failed_publication_leaves_the_old_one(shop, address):
    tables = REVERSED.tables()

    def failing(table):
        yield tables[table]
        assert ids(shop.recommend(ANN, n=2)) == ["mug", "spoon"]
        shop.record("bob", table)  # and writers need not wait
        if table == "best_sellers":
            raise OSError("The disk is full")

    with target_at(address) as target, pytest.raises(OSError, match="full"):
        target.publish(failing)
    assert ids(shop.recommend(ANN, n=2)) == ["mug", "spoon"]
    REVERSED.publish(address)
    assert ids(shop.recommend(ANN, n=2)) == ["spoon", "mug"]
    assert shop.publication() == {"model": "reversed", "published_at": day(0)}


def _publish_and_die(address):
    tables = replace(REVERSED, lists={**REVERSED.lists, "eve": []}).tables()

    def dying(table):
        yield tables[table]
        if table == "votes":
            os.kill(os.getpid(), 9)

    target_at(address).publish(dying)


def kill_a_publication(address):
    script = f"import test_live; test_live._publish_and_die({address!r})"
    path = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})"
    assert subprocess.run([sys.executable, "-c", f"{path}; {script}"]).returncode == -9


def test_a_killed_publication_leaves_the_old_one(shop, address):
    kill_a_publication(address)
    assert ids(shop.recommend(ANN, n=2)) == ["mug", "spoon"]
    REVERSED.publish(address)
    assert ids(shop.recommend(ANN, n=2)) == ["spoon", "mug"]


def test_of_two_publications_to_a_file_the_later_wins():
    tables = TEA.tables()

    def overtaken(table):
        if table == "votes":
            REVERSED.publish("shop.sqlite")
        yield tables[table]

    with pytest.raises(cfsql.DatabaseError, match="later publication"):
        target_at("shop.sqlite").publish(overtaken)
    assert ids(cfsql.live("shop.sqlite").recommend(ANN, n=2)) == ["spoon", "mug"]


def test_threads_see_whole_publications(shop, address):
    # The items change their numbers, so a list that mixed two publications would be neither's.
    other = replace(REVERSED, items=TEA.items[::-1])
    whole = [[item for item, _, _ in one.recommend(ANN)] for one in (TEA, other)]
    done = threading.Event()

    def read():
        seen = []
        while not done.wait(0.001):
            seen.append(ids(shop.recommend(ANN)))
        return seen

    with ThreadPoolExecutor(3) as threads:
        readers = [threads.submit(read) for _ in range(3)]
        for made in [other, TEA] * 3:
            made.publish(address)
        done.set()
    assert {tuple(one) for reader in readers for one in reader.result()} == set(map(tuple, whole))


def _click(live, user):
    live.record(user, "sencha")
    assert ids(live.recommend(user, n=1)) == ["pot"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_share_it(shop, method):
    context = multiprocessing.get_context(method)
    child = context.Process(target=_click, args=(shop, "new"))
    child.start()
    _click(shop, "other")
    child.join()
    assert child.exitcode == 0
    assert ids(shop.recommend("new", n=1)) == ["pot"]


def test_a_file_that_is_made_anew_is_picked_up():
    TEA.publish("shop.sqlite")
    live = cfsql.live("shop.sqlite")
    for file in Path().glob("shop.sqlite*"):
        file.unlink()
    REVERSED.publish("shop.sqlite")
    assert ids(live.recommend(ANN, n=1)) == ["spoon"]


def test_it_imports_neither_duckdb_nor_pandas():
    TEA.publish("shop.sqlite")
    script = (
        "import sys, cfsql.serving.client, cfsql; assert cfsql.live('shop.sqlite').recommend(); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert not {b"duckdb", b"pandas", b"numpy", b"psycopg"} & set(loaded.split())


def test_an_erased_user_stays_out_until_the_database_forgets_them(shop, address):
    shop.record(ANN, "sencha")
    shop.erase(ANN)
    assert shop.recommend(ANN) == shop.recommend()
    assert TEA.publish(address) == 1
    assert shop.recommend(ANN) == shop.recommend()
    assert ids(shop.recommend("bob", n=1)) == ["pot"]
    assert replace(TEA, lists={}, history={}).publish(address) == 0
    assert TEA.publish(address) == 0
    assert ids(shop.recommend(ANN, n=1)) == ["mug"]


def test_forgetting_leaves_no_bytes_in_the_file():
    TEA.publish("shop.sqlite")
    live = cfsql.live("shop.sqlite")  # its connection keeps the log in being
    for user in (ANN, "bob") * 50:
        live.record(user, "sencha")
    kill_a_publication("shop.sqlite")
    erase_users("shop.sqlite", [ANN, "eve"])
    stored = b"".join(file.read_bytes() for file in Path().glob("shop.sqlite*"))
    assert b"bob" in stored
    assert ANN.encode() not in stored
    assert live.target.rows("select count(*) from events") == [(50,)]


def test_only_a_target_has_recorded_events(address):
    assert recorded_events_query(address) is None
    with pytest.raises(cfsql.DatabaseError, match="Nothing is published"):
        cfsql.live(address)
    assert not list(Path().iterdir())
    TEA.publish(address)
    with cfsql.live(address) as live:
        live.record(42.0, " mug", "view", "2024-01-02T01:00:00+01:00", quantity=2, basket_id=7)
        [(*before, time, basket, event, quantity)] = live.target.rows(
            recorded_events_query(address)
        )
        assert (*before, basket, event, quantity) == ("42", "mug", None, "7", "view", 2)
        assert live.target.as_time(time) == day(1)


def test_other_peoples_files_are_left_alone():
    Path("notes.txt").write_text("Not a database, though long enough to have a header. " * 5)
    with closing(sqlite3.connect("own.sqlite")) as own:
        own.execute("create table events (id)")
    for name in ("notes.txt", "own.sqlite"):
        before = Path(name).read_bytes()
        with pytest.raises(cfsql.DataError, match="left as it is"):
            TEA.publish(name)
        assert recorded_events_query(name) is None
        assert Path(name).read_bytes() == before


def test_the_first_format_still_works(address):
    """The fixtures hold a made-up publication, with events, stock, a trial and an erasure."""
    fixture = Path(__file__).parent / "fixtures/published_1"
    if address.endswith(".sqlite"):
        shutil.copy(f"{fixture}.sqlite", address)
    else:
        with psycopg.connect(address) as admin:
            admin.execute(Path(f"{fixture}.postgres.sql").read_text(encoding="utf-8"))
    kept = ("events", "availability", "erasures", "trials", "assignments", "shown")
    with cfsql.live(address) as live:
        for request, expected in map(json.loads, Path(f"{fixture}.jsonl").read_text().splitlines()):
            assert_same(live.recommend(**request), expected)
        before = {table: live.target.rows(f"select * from {table}") for table in kept}
        assert all(before.values())
        assert replace(TEA, lists={**TEA.lists, "gone": []}).publish(address) == 1
        assert {table: live.target.rows(f"select * from {table}") for table in kept} == before
        live.record(ANN, "sencha")
        assert ids(live.recommend(ANN)) == ["pot", "mug", "spoon"]


def test_a_newer_format_is_refused(shop, address):
    shop.target.rows("update cfsql_format set version = 2")
    for attempt in (cfsql.live, TEA.publish):
        with pytest.raises(cfsql.DatabaseError, match="Upgrade cfsql"):
            attempt(address)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda live: live.recommend(n=0), "n must be a whole number from 1 to 1,000"),
        (lambda live: live.recommend(items=range(101)), "the limit is 100"),
        (lambda live: live.recommend(["a", "b"]), "one text or number"),
        (lambda live: live.recommend(filter={"kinds": "china"}), "Did you mean kind"),
        (lambda live: live.recommend(filter="kind = 'china'"), "maps columns to values"),
        (lambda live: live.similar("x" * 1001), "longer than 1,000 bytes"),
        (lambda live: live.record("a\nb", "mug"), "line break"),
        (lambda live: live.record("ann", " "), "item_id is empty"),
        (lambda live: live.record("ann", "mug", time="yesterday"), "time must be like"),
        (lambda live: live.record("ann", "mug", time=1.7e12), "in seconds"),
        (lambda live: live.record("ann", "mug", rating=float("nan")), "rating must be a number"),
        (lambda live: live.record_all([{"user_id": 1, "item_id": 2}, {"user_id": 1}]), "item_id"),
    ],
)
def test_a_bad_call_names_its_cause(call, message):
    TEA.publish("shop.sqlite")
    with cfsql.live("shop.sqlite") as live:
        with pytest.raises(cfsql.UsageError, match=message):
            call(live)
        assert not live.target.rows("select * from events")


def test_the_shops_views_and_grants_survive(postgres, postgres_cluster):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as admin, cfsql.live(postgres) as live:
        admin.execute("""
            create table orders (customer text, sku text, at timestamptz);
            create table stock (sku text, units integer);
            insert into orders values ('ann@example.org', 'sencha', now());
            insert into stock values ('mug', 0), ('pot', 3);
            drop table cfsql.events, cfsql.availability;
            create view cfsql.events as
            select customer as user_id, sku as item_id, at as time, null::text as event,
                   1.0 as quantity, null::float as rating, null::text as basket_id
            from orders;
            create view cfsql.availability as
            select sku as item_id, units > 0 as available from stock;
            create view home_page as select * from cfsql.recommend() natural join cfsql.items;
            grant usage on schema cfsql to shop;
            grant select on cfsql.items to shop;
        """)
        REVERSED.publish(postgres)
        with psycopg.connect(postgres.replace("postgres@", f"shop:{PASSWORD}@")) as site:
            listed = site.execute("select rank, item_id, title from cfsql.recommend(%s)", [ANN])
            assert listed.fetchall() == [(1, "pot", "Title pot"), (2, "spoon", "Title spoon")]
            similar = site.execute("select item_id, score from cfsql.similar_items('sencha', 1)")
            assert similar.fetchall() == [("pot", 0.9)]
            assert site.execute("select count(*) from cfsql.items").fetchone() == (5,)
        for write in (lambda: live.record(ANN, "mug"), lambda: live.set_available("mug", True)):
            with pytest.raises(cfsql.DataError, match="view of your own tables"):
                write()
        live.erase(ANN)
        erase_users(postgres, [ANN])
        assert admin.execute("select count(*) from orders").fetchone() == (1,)
        for call in ("n => 0", "filter => '{colour=red}'"):
            with pytest.raises(psycopg.errors.InvalidParameterValue):
                admin.execute(f"select * from cfsql.recommend({call})")


def test_a_schema_of_someone_elses_is_left_alone(postgres):
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("create schema cfsql; create table cfsql.items as select 1 as id")
        with pytest.raises(cfsql.DataError, match="items was not made"):
            TEA.publish(postgres)
        assert admin.execute("select * from cfsql.items").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://shop:s3cret@127.0.0.1:{port}/postgres",
        "postgresql://shop@127.0.0.1:{port}/postgres?password=s3cret&sslmode=disable",
        "postgresql://shop:s3cret%zz@127.0.0.1:{port}/postgres",
        "postgresql://shop:x@s3cret@127.0.0.1:{port}/postgres",
        "postgresql://shop:s3cret/x@127.0.0.1:{port}/postgres",
        "postgresql+psycopg://shop:s3cret@127.0.0.1:{port}/postgres",
    ],
)
def test_no_message_shows_a_password(postgres_cluster, url):
    with pytest.raises(cfsql.CfsqlError) as raised:
        TEA.publish(url.format(port=postgres_cluster.port))
    assert "s3cret" not in f"{raised.value} {raised.value.__cause__} {raised.value.__context__}"
