"""`events` keeps every occurrence, follows `ratings`, and comes to older files by migration."""

import shutil
from collections import Counter
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loading_support import variations
from support import EXAMPLE, ROOT, frame, records, stored

import cfsql
from cfsql import DatabaseError, DataError
from cfsql.store.tables import FORMAT_VERSION

ORDERS = """InvoiceNo,StockCode,Quantity,InvoiceDate,CustomerID,event_type
1,mug,2,2024-01-01,7.0,buy
1,mug,2,2024-01-01,7.0,buy
1,pot,1,2024-01-01,7.0,buy
C2,mug,-1,2024-01-02,7.0,return
3,pot,5,2024-01-03,,buy
,tin,1,2024-01-03,,view
"""
DAY = {day: datetime(2024, 1, day) for day in (1, 2, 3)}
EVENTS = Counter(
    {
        ("7", "mug", None, DAY[1], "1", "buy", 2): 2,
        ("7", "pot", None, DAY[1], "1", "buy", 1): 1,
        ("7", "mug", None, DAY[2], "C2", "return", -1): 1,
        (None, "pot", None, DAY[3], "3", "buy", 5): 1,
    }
)


def table(db, name="events"):
    return Counter(tuple(row.values()) for row in records(db.sql(f"from {name}")))


@pytest.fixture
def orders(recorder):
    Path("orders.csv").write_text(ORDERS)
    with cfsql.connect("shop.duckdb", verbose=recorder) as db:
        db.load("orders.csv")
        yield db


def test_repeats_details_and_guests_are_kept(orders, recorder):
    [counts] = records(orders.load("orders.csv"))
    assert table(orders) == EVENTS
    assert set(table(orders, "ratings")) == {("7", "mug", None, DAY[2]), ("7", "pot", None, DAY[1])}
    assert [counts[name] for name in ("rows", "ratings", "merged", "skipped")] == [6, 2, 2, 2]
    assert any("1 row without a user" in note and "baskets" in note for note in recorder.notes)


def test_plain_ratings_are_stored_once(shop):
    assert len(shop.sql("from events")) == len(stored(shop))
    assert shop.sql("from cfsql_details").empty


def test_edits_of_ratings_show_in_any_client_under_any_name(orders):
    with duckdb.connect() as shell:
        shell.execute("attach 'shop.duckdb' as other")
        shell.execute("delete from other.ratings where item_id = 'mug'")
        shell.execute("update other.ratings set rating = 4")
        shell.execute("insert into other.ratings values ('8', 'tin', null, null)")
        query = "select user_id, item_id, rating, quantity from other.events order by all"
        seen = shell.execute(query).fetchall()
    assert seen == [("7", "pot", 4, 1), ("8", "tin", None, None), (None, "pot", None, 5)]
    orders.sql("insert into ratings values ('7', 'mug', null, null)", write=True)
    assert len(orders.sql("from events where item_id = 'mug'")) == 1


EVENT = st.tuples(
    st.sampled_from(["a", "b", None]),
    st.sampled_from(["x", "y"]),
    st.sampled_from([1.0, 5.0]),
    st.sampled_from([None, DAY[1], DAY[2]]),
    st.sampled_from(["1", "2"]),
    st.none(),
    st.sampled_from([None, 2.0]),
)
FILE = st.lists(EVENT, max_size=8).map(lambda rows: [("c", "z", 5.0, None, "3", None, None), *rows])


@pytest.mark.slow
@settings(max_examples=10)
@given(files=st.lists(FILE, min_size=1, max_size=3), least=st.sampled_from([None, 3]))
def test_appending_follows_a_plain_reference(db, files, least):
    events, latest = Counter(), {}
    for number, rows in enumerate([*files, files[-1]]):
        names = ["user", "item", "rating", "time", "basket", "event", "quantity"]
        source = pd.DataFrame(rows, columns=names)
        db.load(source, append=number > 0, min_rating=least, columns="basket=basket")
        if number < len(files):
            news = {(*row[:2], row[3]) for row in Counter(rows) - events}
            events |= Counter(row for row in rows if row[0] or row[2] >= (least or 0))
            for row in (row for row in rows if row[0] and (*row[:2], row[3]) in news):
                if (row[3] or datetime.min) >= (latest.get(row[:2], row)[3] or datetime.min):
                    latest[row[:2]] = row
            latest = {pair: row for pair, row in latest.items() if row[2] >= (least or 0)}
            events = Counter(row for row in events.elements() if not row[0] or row[:2] in latest)
        assert table(db) == events
        assert table(db, "ratings") == Counter(row[:4] for row in latest.values())


@variations(
    "text",
    [
        "user,item,order_id,invoice_id,quantity\na,x,1,2,2 kg\n",
        "user,item,order\na,x,1\nb,x,1\n",
        '{"user": "a", "item": "x", "quantity": {"kg": 2}}',
    ],
)
def test_doubtful_details_are_left_unread(db, text):
    Path("input").write_text(text)
    db.load("input")
    assert {row[4:] for row in table(db)} == {(None, None, None)}


def test_a_quantity_that_is_asked_for_must_be_a_number(db):
    Path("input").write_text("user,item,n\na,x,2 kg\n")
    with pytest.raises(DataError, match="line 2: the quantity '2 kg'"):
        db.load("input", columns="quantity=n")


@pytest.fixture
def old():
    shutil.copy(ROOT / "tests/fixtures/format_1.duckdb", "old.duckdb")
    with cfsql.connect("old.duckdb") as db:
        yield db


def version(db):
    return db.sql("select value from cfsql_meta where name = 'format_version'").value[0]


WRITES = {
    "fit": lambda db: db.fit("itemcf"),
    "save": lambda db: db.recommend("itemcf", user=1, save=True),
    "sql": lambda db: db.sql("delete from my_notes", write=True),
    "append": lambda db: db.load(db.sql("from ratings"), append=True),
}


@variations("write", WRITES)
def test_format_1_is_read_as_it_is_and_migrates_with_its_first_write(old, write):
    before, events = Path("old.duckdb").read_bytes(), table(old)
    assert sorted(row[:2] for row in events) == EXAMPLE
    assert Path("old.duckdb").read_bytes() == before
    with pytest.raises(DatabaseError, match="nowhere"):
        old.sql("from nowhere", write=True)
    assert version(old) == "1"
    WRITES[write](old)
    assert (version(old), table(old)) == (str(FORMAT_VERSION), events)


def test_details_that_come_later_join_the_events_that_lacked_them(db):
    Path("orders.csv").write_text(ORDERS)
    db.load("orders.csv", columns="basket=,event=,quantity=")
    db.load("orders.csv", append=True)
    assert table(db) == EVENTS


@pytest.mark.slow
def test_own_tables_named_events_and_catalogue_survive(old):
    with duckdb.connect("old.duckdb") as shell:
        shell.execute("create table events as select 'mine'; create table catalogue as from events")
    for write in (lambda db: None, *WRITES.values(), lambda db: db.load(frame(EXAMPLE))):
        write(old)
        assert table(old) == table(old, "catalogue") == {("mine",): 1}
        assert len(old.recommend("itemcf", user=1)) == 3
    with pytest.raises(DatabaseError, match="did not make"):
        old.load(catalogue=pd.DataFrame({"item": ["10"], "price": [1]}))


@variations("append", [False, True])
def test_own_columns_keep_their_values(db, append):
    db.load(frame(EXAMPLE).assign(title="old"))
    for name in ("ratings", "items"):
        db.sql(f"alter table {name} add column note varchar", write=True)
        db.sql(f"update {name} set note = 'mine' where item_id = '10'", write=True)
    new = frame([("1", "10"), ("9", "10")]).assign(rating=2)
    db.load(new, titles=pd.DataFrame({"item": ["10"], "title": ["new"]}), append=append)
    ratings = table(db, "ratings")
    assert {("1", "10", 2, None, "mine"), ("9", "10", 2, None, None)} <= set(ratings)
    assert ratings.total() == (15 if append else 2)
    assert ("10", "new", "mine") in table(db, "items")


@variations(
    "damage",
    ["drop table items", "alter table items drop title", "alter table ratings drop rating"],
)
def test_the_remedy_for_what_was_dropped_by_hand_works(example, damage):
    example.sql(damage, write=True)
    with pytest.raises(DatabaseError, match="has lost") as refusal:
        example.recommend("itemcf", user=1)
    example.sql(str(refusal.value).split('"')[1], write=True)
    assert len(example.recommend("itemcf", user=1)) == 3
    assert len(example.sql("from events")) == len(EXAMPLE)


@variations(
    "cells",
    [
        ("-3", "1200", "0.5"),
        ("(3)", "1,200", "0.5"),
        ("3-", "1.200", "0,5"),
        ("\u22123", "1 200", ".5"),
    ],
)
def test_quantities_as_accounts_write_them(db, cells):
    Path("input").write_text("user;item;qty\n" + "".join(f"a;x;{cell}\n" for cell in cells))
    db.load("input")
    assert sorted(db.sql("from events").quantity) == [-3, 0.5, 1200]


def test_a_database_of_format_2_opens_whole():
    sizes = {"ratings": 14, "events": 16, "items": 2, "catalogue": 2, "my_notes": 1}
    sizes |= {"item_neighbours": 12, "user_neighbours": 10, "recommendations": 11, "evaluations": 2}
    shutil.copy(ROOT / "tests/fixtures/format_2.duckdb", "kept.duckdb")
    with cfsql.connect("kept.duckdb") as db:
        assert {name: len(db.sql(f"from {name}")) for name in sizes} == sizes
        assert (None, "20", None, DAY[1], "g1", "purchase", 2) in table(db)
        assert list(db.recommend("itemcf", user=1, k=2).title) == ["Sixty", "Forty"]
        assert len(db.recommend("tuned", user=1, save=True)) > 0
        db.load(frame([("6", "10")]), append=True)
        assert table(db).total() == 17
