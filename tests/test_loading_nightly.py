"""An append can be left alone: it takes what is new, and does its searching before the lock."""

from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from support import EXAMPLE, frame, records, stored

import cfsql
from cfsql import DataError, UsageError

HEADER = "invoice,customer,sku,quantity,date\n"
ORDERS = HEADER + "1,ann,mug,1,2024-01-01\n1,ann,tea,1,2024-01-01\n2,ann,tea,4,2024-01-02\n"
LINES = [("1", "mug", 1), ("1", "tea", 1), ("2", "tea", 4)]


def rows(db, query):
    return [tuple(row.values()) for row in records(db.sql(f"{query} order by all"))]


def lines(db):
    return rows(db, "select basket_id, item_id, quantity from events")


def append(db, text, **options):
    Path("today").write_text(text)
    return db.load("today", append=True, **options)


@pytest.fixture
def orders(db):
    append(db, ORDERS)
    return db


@pytest.mark.parametrize("text", ["", "[]", HEADER, HEADER + ",,,,\n", "user,item\n,mug\n", ORDERS])
@pytest.mark.slow
def test_a_night_without_news_succeeds(orders, recorder, text):
    recorder.notes.clear()
    assert append(orders, text).ratings[0] == 2
    assert lines(orders) == LINES
    assert any("nothing new" in note for note in recorder.notes)


def test_other_empty_sources_succeed_too(orders):
    duckdb.sql("select 1 as user, 2 as item limit 0").to_parquet("none.parquet")
    Path("stock.csv").write_text("sku,stock\n")
    orders.load([frame([]), "none.parquet"], catalogue="stock.csv", append=True)
    append(orders, HEADER, query="from today where quantity > 0 and date >= '2024-01-01'")
    append(orders, HEADER + "3,ann,mug,,\n", query="from today where quantity > 0")
    assert lines(orders) == LINES


def test_a_night_of_guests_is_stored_once(orders, recorder):
    for _ in range(2):
        append(orders, HEADER + "3,,mug,2,2024-01-03\n3,,mug,2,2024-01-03\n")
    append(orders, HEADER + "4,,mug,1,2024-01-03\n")
    assert lines(orders) == [*LINES, ("3", "mug", 2), ("3", "mug", 2), ("4", "mug", 1)]
    assert not any("Warning" in note for note in recorder.notes)


def test_a_night_without_items_is_still_an_error(orders):
    with pytest.raises(DataError, match="no item in 'sku'"):
        append(orders, HEADER + "3,ann,,2,2024-01-03\n")


def test_an_old_file_does_not_undo_a_later_one(db):
    for rating in (2, 5, 2):
        append(db, f"user,item,rating\nu,a,{rating}\n")
    append(db, "user,item,rating\nu,a,2\nu,b,1\n")
    assert rows(db, "select item_id, rating from ratings") == [("a", 5), ("b", 1)]
    assert len(db.sql("from events")) == 3


@pytest.mark.parametrize(
    ("roles", "row", "after"),
    [
        (None, "1,ann,mug,3,2024-01-01", [LINES[0], ("1", "mug", 3), *LINES[1:]]),
        ("basket,item", "1,ann,mug,3,2024-01-01", [("1", "mug", 3), *LINES[1:]]),
        ("basket,item", "1,,mug,3,2024-01-01", [("1", "mug", 3), *LINES[1:]]),
        ("basket,item", ",ann,mug,3,2024-01-01", [*LINES, (None, "mug", 3)]),
        ("basket", "1,ann,tea,1,2024-01-01", LINES[1:]),
        (["user", "item", "time"], "9,ann,tea,5,2024-01-02", [*LINES[:2], ("9", "tea", 5)]),
    ],
)
@pytest.mark.slow
def test_a_corrected_line_replaces_the_old_one(orders, roles, row, after):
    for _ in range(2):
        append(orders, f"{HEADER}{row}\n", replace=roles)
        assert lines(orders) == after


def test_ratings_fall_back_to_the_event_before_a_replaced_one(orders):
    append(orders, HEADER + "2,bob,pot,1,2024-01-02\n", replace="basket")
    assert rows(orders, "select user_id, item_id, rated_at from ratings") == [
        ("ann", "mug", datetime(2024, 1, 1)),
        ("ann", "tea", datetime(2024, 1, 1)),
        ("bob", "pot", datetime(2024, 1, 2)),
    ]
    assert lines(orders) == [*LINES[:2], ("2", "pot", 1)]


def test_replace_needs_what_it_goes_by(orders):
    with pytest.raises(UsageError, match="needs --append"):
        orders.load("today", replace="basket")
    with pytest.raises(UsageError, match="basket or user"):
        append(orders, ORDERS, replace="item")
    with pytest.raises(DataError, match="--columns basket=NAME"):
        append(orders, "user,item\nann,mug\n", replace="basket,item")


def test_a_pair_that_was_deleted_by_hand_comes_back_without_its_past():
    with cfsql.connect("shop.duckdb") as db:
        append(db, ORDERS)
        with duckdb.connect("shop.duckdb") as shell:
            shell.execute("delete from ratings where item_id = 'tea'")
        append(db, HEADER + "3,ann,tea,2,2024-01-03\n")
        assert lines(db) == [LINES[0], ("3", "tea", 2)]


def test_the_search_comes_before_the_lock_and_again_after_anothers_write(monkeypatch, recorder):
    with cfsql.connect("shop.duckdb", verbose=recorder) as db:
        db.load(frame(EXAMPLE))
        file = db._workspace.store.file
        locking = file.writing

        def after(statement):
            def writing():
                file.release()
                with duckdb.connect("shop.duckdb", read_only=not statement) as shell:
                    shell.execute(statement or "select 1")
                recorder.files.clear()
                return locking()

            return writing

        monkeypatch.setattr(file, "writing", after(None))
        db.load(frame([("6", "10")]), append=True)
        assert recorder.files == ["ingest/merge/append/applied", "ingest/merge/write/new_details"]
        others = "create or replace table ratings as from ratings where user_id > '4'"
        monkeypatch.setattr(file, "writing", after(others))
        assert db.load(frame([("6", "10")]).assign(rating=3), append=True).ratings[0] == 4
        assert rows(db, "select user_id from ratings where rating = 3") == [("6",)]
        assert len(stored(db)) == 4


def log(*odd):
    days = [f"2017-12-{day:02}" for day in range(1, 21)] + list(odd)
    return pd.DataFrame({"user": range(len(days)), "item": "hit", "time": days})


def test_far_off_times_are_mentioned_beside_the_stored_ones(db, recorder):
    db.load(log("2017-03-01", "2016-06-01"))  # a thin start is no oddity
    assert not any("All but" in note for note in recorder.notes)
    append(db, "user,item,time\nzed,hit,2037-04-09\n")
    assert "All but 1 of them lie between 2016-06-01 and 2017-12-20." in recorder.notes
