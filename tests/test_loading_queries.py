"""--query reads any shape, and the queries that messages print do what they promise."""

import json
import re
import shlex
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from loading_support import variations
from support import EXAMPLE, cli, frame, records, stored

from cfsql import DataError, UsageError

ORDERS = "order_id,customer,placed,total\n501,007,2024-01-31,9.5\n502.5,7,2024-02-01,100\n"
LINES = "Sales export\n\norder_id;sku;qty\n501;1.10;2\n501;POST;1\n502.5;1.1;10\n502.5;1.10;-1\n"


def write(**files):
    for name, text in files.items():
        Path(name).write_text(text)
    return list(files)


def rows(db, query):
    return [tuple(row.values()) for row in records(db.sql(query))]


def advised(messages):
    """The last query that a message prints, as a shell would pass it on."""
    [*_, option] = re.findall(r"""--query ["'].*""", "\n".join(messages))
    [_, query] = shlex.split(option)
    return query


def test_files_are_tables_with_ids_as_text_and_numbers_as_numbers(db):
    query = (
        "select customer, sku, qty, placed as time, order_id from lines join orders using "
        "(order_id) where sku <> 'POST' and qty > 0 and total < 1000 and year(placed) = 2024;"
    )
    db.load(write(**{"orders.csv": ORDERS, "lines.csv": LINES}), query=query)
    assert rows(db, "select * exclude (rating, event) from events order by all") == [
        ("007", "1.10", datetime(2024, 1, 31), "501", 2),
        ("7", "1.1", datetime(2024, 2, 1), "502.5", 10),
    ]


@variations(
    ("query", "columns"),
    [("select Kunde as user, Ware as item from t", None), ("from t", "user=Kunde,item=Ware")],
)
def test_ids_under_unknown_names_stay_text(db, query, columns):
    Path("t.csv").write_text("Kunde,Ware,Art\n1,1.10,customer\n1,1.1,order\n")
    db.load("t.csv", query=query, columns=columns)
    assert stored(db) == [("1", "1.1"), ("1", "1.10")]


@pytest.mark.parametrize("name", ["ratings", "cells", "my-events 2", "order"])
@pytest.mark.slow
def test_a_table_may_have_any_name(example, name):
    frame(EXAMPLE[:3]).to_csv(f"{name}.csv.gz", index=False)
    example.load(f"{name}.csv.gz", query=f'from "{name}" limit 2')
    assert stored(example) == EXAMPLE[:2]


def test_formats_folders_and_frames_join_on_text(db):
    Path("days").mkdir()
    write(**{"days/1.csv": "order_id,item\n1.0,a\n", "days/2.csv": "item,order_id,x\nb,2,0\n"})
    duckdb.sql("from (values (1, 8), (2, 9)) as t (order_id, user)").to_parquet("orders.parquet")
    names = pd.DataFrame({"user": [8.0, 9.0, None], "email": ["p", "q", "r"]})
    sources = {"lines": "days", "orders": "orders.parquet", "names": names}
    query = "select email, item from lines join orders using (order_id) join names using (user)"
    db.load(sources, query=query)
    assert stored(db) == [("p", "a"), ("q", "b")]


def test_a_catalogue_is_the_same_through_a_query(db):
    Path("p.csv").write_text(
        'sku;price;tags;since\n01;2,5;["a"];31.01.2024\n2;3;[];\nsku;price;tags;since\n'
    )
    db.load(catalogue="p.csv", query="from p where sku <> 'x'")
    assert rows(db, "select item_id, price, len(tags), since from catalogue") == [
        ("01", 2.5, 1, datetime(2024, 1, 31)),
        ("2", 3, 0, None),
    ]


@variations(
    ("options", "error", "words"),
    [
        ({"query": "from nowhere"}, DataError, r"nowhere.*tables are orders \(order_id, customer"),
        ({"query": "from orders where customer > 3"}, DataError, "Ids are text"),
        ({"query": "selec 1"}, UsageError, "not valid SQL"),
        ({"query": "from orders; drop table orders"}, UsageError, "one select"),
        ({"query": "copy orders to 'out.csv'"}, UsageError, "one select"),
        ({"query": "select 1 as user, 2 as item limit 0"}, DataError, "has no ratings"),
        ({"table": "orders"}, UsageError, "is neither"),
        ({"table": "a", "query": "from a"}, UsageError, "not both"),
    ],
)
def test_a_bad_query_changes_nothing(example, options, error, words):
    with pytest.raises(error, match=words):
        example.load(write(**{"orders.csv": ORDERS}), **options)
    assert stored(example) == EXAMPLE


def test_unclear_dates_get_a_warning_since_they_compare_as_text(db, recorder):
    Path("t.csv").write_text("user,item,day\na,x,01/02/2024\nb,x,03/01/2023\n")
    query = "from t where day > '2024-01-01'"
    db.load("t.csv", query=query, append=True)
    assert any("Warning: day is text" in note for note in recorder.notes)
    db.load("t.csv", query=query, time_format="%d/%m/%Y")
    assert stored(db) == [("a", "x")]


def test_an_empty_night_hides_neither_a_mistake_nor_another_files_rows(example):
    write(**{"head.csv": "user,item,time\n", "blank.csv": "", "full.csv": "user,item\na,x\n"})
    example.load("head.csv", query="from head where year(time) = 2024", append=True)
    example.load("blank.csv", query="from blank", append=True)
    with pytest.raises(DataError, match="nowhere"):
        example.load("head.csv", query="from nowhere", append=True)
    with pytest.raises(DataError, match=r"blank\.csv is empty"):
        example.load(["full.csv", "blank.csv"], query="from blank", append=True)
    assert stored(example) == EXAMPLE


@pytest.mark.slow
def test_the_command_takes_a_query_over_standard_input():
    text = "user,item\na,x\na,POST\n"
    done = cli("load", "-", "--query", "from stdin where item <> 'POST'", input=text)
    assert "holds 1 rating " in done.stdout


def lines_of(*objects):
    return "".join(f"{json.dumps(one)}\n" for one in objects)


@pytest.mark.parametrize(
    "files",
    [
        {"a b.csv": "Order No,User\n1,ann\n", "l.csv": "order_no,sku\n1,7\n1,8a\n"},
        {"l.csv": "order_id,sku\n1,7\n1,8a\n", "order.csv": "id,customer_id\n1,ann\n"},
        {"e.jsonl": lines_of({"session": "ann", "events": [{"aid": 7}, {"aid": "8a"}]})},
        {"e.jsonl": lines_of({"user": "ann", "tags": ["x"], "items": [7, "8a"]})},
        {"e.json": json.dumps([{"user": {"id": "ann"}, "item": {"id": i}} for i in (7, "8a")])},
        {"e.jsonl": lines_of({"customer": {"id": "ann"}, "lines": [{"sku": 7}, {"sku": "8a"}]})},
        {"e.csv": 'user,items\nann,"7, 8a"\n'},
        {"e.csv": 'user,items\nann,"[""7"", ""8a""]"\n'},
    ],
)
@pytest.mark.slow
def test_a_refusal_prints_a_query_that_works(db, files):
    with pytest.raises(DataError) as refusal:
        db.load(write(**files))
    db.load(list(files), query=advised([str(refusal.value)]))
    assert stored(db) == [("ann", "7"), ("ann", "8a")]


def test_a_list_in_a_frame_gets_its_query_too(db):
    baskets = pd.DataFrame({"user": ["ann"], "item": [["7", "8a"]]})
    duckdb.from_df(baskets).to_parquet("baskets.parquet")
    for source in (baskets, "baskets.parquet"):
        with pytest.raises(DataError, match="several values") as refusal:
            db.load(source)
        db.load(source, query=advised([str(refusal.value)]))
        assert stored(db) == [("ann", "7"), ("ann", "8a")]


@pytest.mark.parametrize(
    ("text", "column", "right"),
    [
        ("1\tU1\tA1 A2\n2\tU2\tA2 A3 A4\n", "item_id", ["A1", "A2", "A2", "A3", "A4"]),
        ("user,Item ID\na,mug|tea\nb,tea\n", "item_id", ["mug", "tea", "tea"]),
        (
            "Order Date,Time,user,item\n31/05/2024,9:05 PM,a,x\n",
            "rated_at",
            [datetime(2024, 5, 31, 21, 5)],
        ),
    ],
)
@pytest.mark.slow
def test_a_warning_prints_a_query_that_works(db, recorder, text, column, right):
    columns = "user=2,item=3" if "\t" in text else None
    db.load(write(**{"my-file.csv": text}), columns=columns)
    query, recorder.notes = advised(recorder.notes), []
    db.load("my-file.csv", query=query, columns=columns)
    assert [value for (value,) in rows(db, f"select {column} from events order by 1")] == right
    assert not any("Warning" in note for note in recorder.notes)


@variations(
    "text",
    [
        "user,item\na,Toy Story 2\nb,Toy Story 3\nb,Heat\n",
        "user,item,date,duration\na,x,2024-01-01,00:31:00\n",
        "user,item,rating\na,x,-1\na,y,1\n",
        "user,item,rating\na,x,99\na,y,70\n",
    ],
)
def test_plain_files_get_no_advice(db, recorder, text):
    db.load(write(**{"plain.csv": text}))
    assert not any("Warning" in note for note in recorder.notes)


@pytest.mark.parametrize(
    ("text", "column", "right"),
    [
        ('id,tags\n1,"red,wool"\n2,wool\n', "tags", ["red|wool", "wool"]),
        ("id,a,b,it's\n1,1,0,1\n2,0,1,0\n", "tags", ["a|it's", "b"]),
        ("Handle,Title,SKU\ntee,Tee,1\ntee,,2\ncap,Cap,3\n", "title", ["Tee", "Tee", "Cap"]),
    ],
)
@pytest.mark.slow
def test_a_note_on_the_catalogue_prints_a_query_that_works(db, recorder, text, column, right):
    db.load(catalogue=write(**{"products.csv": text})[0])
    query, recorder.notes = advised(recorder.notes), []
    db.load(catalogue="products.csv", query=query)
    assert [
        cell for (cell,) in rows(db, f"select {column} from catalogue order by item_id")
    ] == right
    assert not any("--query" in note for note in recorder.notes)


def test_a_price_that_stays_text_is_shown_as_text_and_a_query_mends_it(db, recorder):
    db.load(catalogue=write(**{"p.csv": "id,price\n1,$9.50\n2,ask\n"})[0])
    assert "Described 2 items by: id, price (text)." in recorder.notes
    query = "select * replace (try_cast(ltrim(price, '$') as double) as price) from p"
    db.load(catalogue="p.csv", query=query)
    assert rows(db, "select price from catalogue order by item_id") == [(9.5,), (None,)]
