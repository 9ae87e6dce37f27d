"""An event counts once, whether it was recorded, exported or both, and in whatever order."""

import gzip
import random
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, records

import cfsql
from cfsql.ingest.merge import Load
from cfsql.serving import target_at
from cfsql.tasks import targets
from cfsql.tasks.load import load

COLUMNS = ["user_id", "item_id", "time", "basket_id", "event", "quantity"]
TARGET = "shop.sqlite"


def day(number):
    return datetime(2024, 1, 1) + timedelta(number)


def table(rows):
    return pd.DataFrame(rows, columns=COLUMNS).astype({"quantity": float})


def events(db):
    query = "select user_id, item_id, rated_at, basket_id, event, quantity from events"
    return Counter(tuple(row.values()) for row in records(db.sql(query)))


def record(site, *rows):
    site.record_all([dict(zip([*COLUMNS, "event_id"], row, strict=False)) for row in rows])


def take(db):
    return db.load(TARGET, append=True).iloc[0]


def whole_export(db, rows):
    load(db._workspace, Load([table(rows)], keeps_recorded=True))


OLD = [("ann", "tea", day(0), "1", None, 1), ("bob", "tea", day(0), "2", None, 1)]
LINES = [("ann", "mug", day(2), "7", None, 1), ("ann", "mug", day(2), "7", None, 2)]
BOUGHT = ("ann", "mug", day(1), "7", "purchase", 3)
VIEWED = ("ann", "mug", day(1), "7", "view", None)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    path = tmp_path_factory.mktemp("published") / TARGET
    with cfsql.connect(threads=1) as db:
        db.load(table(OLD))
        db.publish("popular", path)
    return path.read_bytes()


@pytest.fixture
def site(published, db):
    db.load(table(OLD))
    Path(TARGET).write_bytes(published)
    with cfsql.live(TARGET) as live:
        yield live


@pytest.mark.sweep
@pytest.mark.parametrize("options", [{}, {"replace": "basket"}])
@pytest.mark.parametrize("is_recorded_first", [True, False])
def test_an_order_has_the_exports_values(db, site, recorder, options, is_recorded_first):
    record(site, BOUGHT, VIEWED)
    steps = [lambda: take(db), lambda: db.load(table(LINES), append=True, **options)]
    for step in steps if is_recorded_first else steps[::-1]:
        step()
    assert events(db) == Counter([*OLD, *LINES, VIEWED])
    assert "An export has 1 recorded event too; its values count." in recorder.notes
    recorder.notes.clear()
    for step in steps:
        step()
    assert sum("nothing new" in note for note in recorder.notes) == 2
    assert events(db) == Counter([*OLD, *LINES, VIEWED])


def test_the_time_decides_without_a_basket_and_the_meaning_always(db, site):
    same = ("ann", "tea", day(0), None, "purchase", None)
    others = [
        ("ann", "tea", day(1), None, "purchase", None),
        ("ann", "tea", day(0), "9", "purchase", None),
        ("ann", "tea", day(0), "1", "return", None),
    ]
    renewal = ("bob", "tea", day(1), "2", "renewal", None)
    record(site, same, renewal, *others)
    take(db)
    assert events(db) == Counter([*OLD, renewal, *others])
    db.load(kinds="renewal=sale")
    assert events(db) == Counter([*OLD, *others])


def test_a_line_that_replace_removes_does_not_come_back_as_recorded(db, site):
    record(site, BOUGHT)
    take(db)
    corrected = ("ann", "pot", day(2), "7", None, 1)
    for rows in (LINES, [corrected]):
        db.load(table(rows), append=True, replace="basket")
    take(db)
    assert events(db) == Counter([*OLD, corrected])


def test_events_with_their_own_ids_stay_apart_and_a_night_reads_only_the_new(db, site):
    for event_id in ("a", "b", "b"):
        record(site, (*VIEWED, event_id))
        read = take(db).rows
    assert read == 0
    assert events(db) == Counter([*OLD, VIEWED, VIEWED])
    db.load(table(OLD))
    assert take(db).rows == 2
    assert events(db) == Counter([*OLD, VIEWED, VIEWED])


def test_a_view_of_the_shops_orders_adds_only_what_the_export_lacks(db, published):
    db.load(table(OLD))
    Path(TARGET).write_bytes(published)
    with closing(sqlite3.connect(TARGET, isolation_level=None)) as shop:
        shop.executescript(
            "create table orders (customer, sku, placed, invoice, units); drop table events;"
            "create view events as select customer as user_id, sku as item_id, placed as time, "
            "'purchase' as event, units as quantity, null as rating, invoice as basket_id "
            "from orders"
        )
        orders = [(*row[:2], f"{row[2]:%F %T.%f}", row[3], row[5]) for row in OLD + LINES]
        shop.executemany("insert into orders values (?, ?, ?, ?, ?)", orders)
        take(db)
        shop.execute("update orders set units = 5 where units = 2")
    take(db)
    assert events(db) == Counter([*OLD, *((*LINES[0][:4], "purchase", n) for n in (1, 5))])


def test_unmarked_events_of_format_3_give_way_to_the_export(published):
    Path(TARGET).write_bytes(published)
    packed = (ROOT / "tests/fixtures/format_3.duckdb.gz").read_bytes()
    Path("old.duckdb").write_bytes(gzip.decompress(packed))
    with cfsql.connect("old.duckdb", threads=1) as db, cfsql.live(TARGET) as site:
        before = events(db)
        record(site, BOUGHT, VIEWED)
        db.load(table([BOUGHT, VIEWED, *LINES]), append=True)  # as format 3 held them all
        take(db)
        assert events(db) == before + Counter([*LINES, VIEWED])


def test_a_merged_visitor_becomes_the_user_also_in_later_exports(db, site):
    exported = ("guest", "pot", day(1), None, "view", None)
    db.load(table([exported]), append=True)
    record(site, ("guest", *VIEWED[1:]))
    take(db)
    site.merge("guest", "ann")
    take(db)
    assert events(db) == Counter([*OLD, VIEWED, ("ann", *exported[1:])])
    site.merge("ann", "anna")
    take(db)
    next_customer = ("guest", "tea", datetime(2100, 1, 1), None, "view", None)
    whole_export(db, [exported, next_customer])
    assert events(db) == Counter(
        [("anna", *row[1:]) for row in (exported, VIEWED)] + [next_customer]
    )


def is_same(recorded, exported):
    def meaning(row):
        return "look" if row[4] == "view" else "undo" if (row[5] or 0) < 0 else "sale"

    key = 3 if recorded[3] and exported[3] else 2
    same_pair = recorded[:2] == exported[:2]
    return same_pair and meaning(recorded) == meaning(exported) and recorded[key] == exported[key]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_nights_gives_the_exports_and_what_they_lack(db, site, seed):
    chance, exported, recorded = random.Random(seed), Counter(OLD), set()

    def row():
        user, item = chance.choice(["ann", "bob"]), chance.choice(["tea", "mug"])
        basket = chance.choice([None, f"{user}1", f"{user}2"])
        kind = chance.choice([("purchase", 1), ("purchase", 2), ("purchase", -1), ("view", None)])
        return (user, item, day(chance.randrange(3)), basket, *kind)

    for step in ["take", "append", "take", "whole", *chance.choices(["take", "append"], k=2)]:
        new = [row() for _ in range(8)]
        if step == "take":
            record(site, *new)
            recorded |= set(new)
            with target_at(TARGET) as target:
                targets.take_recorded(db._workspace, target)
        elif step == "append":
            db.load(table(new), append=True)
            exported |= Counter(new)
        else:
            whole_export(db, new)
            exported = Counter(new)
        lacking = [one for one in recorded if not any(is_same(one, e) for e in exported)]
        assert events(db) == exported + Counter(lacking), step


@pytest.mark.slow
def test_postgresql_gives_its_events_and_merges_once(db, postgres):
    db.load(table(OLD))
    db.publish("popular", postgres)
    with cfsql.live(postgres) as site:
        record(site, BOUGHT, ("guest", *VIEWED[1:]))
        db.load(postgres, append=True)
        site.merge("guest", "ann")
    db.load(table(LINES), append=True)
    db.load(postgres, append=True)
    assert events(db) == Counter([*OLD, *LINES, VIEWED])
