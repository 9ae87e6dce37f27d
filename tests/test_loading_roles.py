"""A role is checked against the column's values, and advice leads to the right result."""

import json
import re
import shlex
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from datetime import datetime
from pathlib import Path

import duckdb
import pytest
from loading_support import load, variations
from support import records, stored

from cfsql import DataError


def events(db, columns):
    return [
        tuple(row.values()) for row in records(db.sql(f"select {columns} from events order by all"))
    ]


def advised(db, text, **options):
    """Loads a file that must be refused, and then again with the last option that was offered."""
    with pytest.raises(DataError) as refusal:
        load(db, text, **options)
    *_, last = re.split(r" (?=--(?:columns|query|unrated))", str(refusal.value))
    flag, value = shlex.split(last.removesuffix(".").replace("--unrated=", "--unrated "))
    load(db, text, **options, **{flag[2:]: float(value) if flag == "--unrated" else value})


def table(header, *rows):
    return "\n".join([header, *rows, ""])


LINES = [
    (1, "ann", "jam"),
    (1, "ann", "tea"),
    (2, "bob", "tea"),
    (2, "bob", "fig"),
    (3, "cy", "jam"),
]
PAIRS = sorted((user, item) for _, user, item in LINES)


@variations("numbers", [(1, 2, 1, 2, 1), (10, 20, 10, 20, 10)])
def test_the_number_of_a_line_is_no_item(db, numbers):
    rows = [f"{o},{u},{n},{i},2" for (o, u, i), n in zip(LINES, numbers, strict=True)]
    load(db, table("Order No,Email (Billing),Item #,Item Name,Qty (net)", *rows))
    assert events(db, "user_id, item_id, quantity") == [(*pair, 2) for pair in PAIRS]


def test_small_numbers_that_have_their_titles_are_items(db):
    rows = ["1,ann,1,jam", "1,ann,2,tea", "2,bob,1,jam", "2,bob,2,tea", "3,cy,1,jam"]
    load(db, table("order_id,user,item,item name", *rows))
    assert {item for _, item in stored(db)} == {"1", "2"}


def test_the_numbers_of_a_single_order_are_no_items_either(db):
    load(db, table("Order No,Email,Item #,Item Name", "1,ann,1,jam", "1,ann,2,tea"))
    assert stored(db) == PAIRS[:2]


def test_a_unit_in_brackets_makes_no_rating_and_no_time(db):
    load(db, table("user,item,Weight (kg),Time (minutes)", "a,x,3,45"))
    assert events(db, "rating, rated_at") == [(None, None)]


def test_the_id_of_a_line_is_no_basket(db):
    rows = [f"{o},{u},{i},{900 + at}" for at, (o, u, i) in enumerate(LINES)]
    load(db, table("Order Number,Buyer Username,SKU,Transaction ID", *rows))
    assert events(db, "distinct basket_id") == [("1",), ("2",), ("3",)]


def test_orders_of_one_line_do_not_give_way_to_a_session(db):
    load(db, table("order_id,session_id,user,item", "1,s,ann,jam", "2,s,ann,tea"))
    assert events(db, "basket_id") == [("1",), ("2",)]


@variations("form", ["u{n},{kind},Big {item}", "u{n},Big {item},{kind}"])
def test_a_kind_of_event_is_no_item(db, form):
    rows = [form.format(n=1, kind="view", item="jam"), form.format(n=2, kind="buy", item="tea")]
    load(db, table(*rows))
    assert events(db, "item_id, event") == [("Big jam", "view"), ("Big tea", "buy")]


def test_unknown_kinds_without_a_header_need_their_positions(db):
    text = table("u1,kauf,Big jam", "u2,kauf,Big tea", "u2,blick,Big fig")
    with pytest.raises(DataError, match=r"column 3 would be the rating, but it holds words.*--col"):
        load(db, text)
    load(db, text, columns="user=1,item=3,event=2")
    assert events(db, "item_id") == [("Big fig",), ("Big jam",), ("Big tea",)]


def test_times_in_the_second_column_need_their_position(db):
    text = table("1,2024-05-01,701,0", "2,2024-05-02,702,0")
    with pytest.raises(DataError, match=r"column 2 would be the item.*like times.*--columns"):
        load(db, text)
    load(db, text, columns="user=1,item=3,time=2")
    assert events(db, "item_id, day(rated_at)") == [("701", 1), ("702", 2)]


@variations("device", ["user_pseudo_id", "domain_userid", "anonymousId"])
def test_a_device_stands_in_for_users_who_are_mostly_unknown(db, device):
    rows = ["web,,1,d1,(not set),jam", "web,m7,2,d2,T1,tea", "web,,3,d2,(not set),(not set)"]
    load(db, table(f"app_id,user_id,session_id,{device},transaction_id,product_id", *rows))
    assert events(db, "user_id, item_id, basket_id") == [("d1", "jam", None), ("d2", "tea", "T1")]


def test_a_till_does_not_stand_in_for_its_customers(db):
    load(db, table("customer_id,device_id,item", "ann,1,jam", "bob,1,tea", *[",1,fig"] * 3))
    assert stored(db) == [("ann", "jam"), ("bob", "tea")]


def test_known_users_do_not_give_way_to_their_devices(db):
    load(db, table("user_id,device_id,item", "ann,d1,jam", "ann,d2,tea", ",d3,fig"))
    assert stored(db) == [("ann", "jam"), ("ann", "tea")]


@pytest.mark.parametrize(
    ("first", "second", "users"), [("g@x", "h@x", "12"), ("", "", "12"), ("z@x", "z@x", "012")]
)
def test_customer_0_is_a_guest_only_if_the_emails_show_it(db, first, second, users):
    rows = [f"1,0,{first},jam", f"2,0,{second},tea", "3,1,a@x,jam", "4,2,b@x,fig"]
    load(db, table("order_id,customer_id,billing_email,sku", *rows))
    assert {user for user, _ in stored(db)} == set(users)
    assert len(events(db, "item_id")) == 4


def test_items_that_are_mostly_blank_get_advice(db):
    advised(db, table("Email,Lineitem name,Lineitem sku", "u,a,", "u,b,", "v,c,C-1"))
    assert stored(db) == [("u", "a"), ("u", "b"), ("v", "c")]


@variations(
    ("text", "ratings"),
    [
        ("user,item,stars\na,x,-1\na,y,8\nb,x,10\n", [8, 10, None]),
        ("user;item;stars\na;x;99\na;y;-9,5\nb;x;4\n", [-9.5, 4, None]),
    ],
)
def test_a_mark_for_not_rated_gets_advice(db, text, ratings):
    advised(db, text)
    assert events(db, "rating") == [(one,) for one in ratings]
    load(db, text, columns="rating=stars")
    assert (None,) not in events(db, "rating")


@variations("counts", [("", "", ""), ("2,", "1,", "1,")])
def test_a_matrix_with_a_mark_for_not_rated_gets_advice(db, counts):
    rows = map(str.__add__, counts, ["0,-7.5,99", "99,99,8.25", "99,3,99"])
    advised(db, table(*rows), layout="matrix", header=False)
    expected = [("1", "1", 0), ("1", "2", -7.5), ("2", "3", 8.25), ("3", "2", 3)]
    assert events(db, "user_id, item_id, rating") == expected


def test_ids_that_are_written_as_formulas(db):
    load(db, table("order,user,sku", '="007",ann,="0001"', '"=""008""",bob,"=""0002"""'))
    assert events(db, "basket_id, item_id") == [("007", "0001"), ("008", "0002")]


def test_the_value_of_an_event_is_a_rating_only_where_its_kind_says_so(db):
    header = "USER_ID,ITEM_ID,EVENT_TYPE,EVENT_VALUE"
    load(db, table(header, "a,x,RATING,4", "a,y,watch,0.8"))
    assert events(db, "item_id, rating") == [("x", 4), ("y", None)]
    load(db, table(header, "a,y,watch,0.8"))
    assert events(db, "rating") == [(None,)]


def test_nested_events_get_a_query(db):
    def line(device, *items):
        items = [{"item_id": item, "quantity": "2"} for item in items]
        pages = [{"key": "page", "value": {"text": "home"}}]
        return json.dumps({"params": pages, "user_id": None, "device_id": device, "items": items})

    advised(db, table(line("1.10"), line("1.10", "jam", "tea"), line("2.5", "jam")))
    expected = [("1.10", "jam", 2), ("1.10", "tea", 2), ("2.5", "jam", 2)]
    assert events(db, "user_id, item_id, quantity") == expected


def test_items_in_numbered_columns_get_a_query(db):
    header = "order_id,customer,Item 1 SKU,Item 1 Qty,Item 2 SKU,Item 2 Qty"
    advised(db, table(header, "1,ann,1.10,1,007,3", "2,bob,1.1,2,,"))
    assert events(db, "item_id, quantity") == [("007", 3), ("1.1", 2), ("1.10", 1)]


def test_tabs_outrank_the_spaces_within_cells(db):
    rows = ["2024-01-10 20:10\tu1\tjam\tThe Long Way", "2024-01-11 20:10\tu2\ttea\tTwo Old Owls"]
    load(db, table(*rows), columns="time=1,user=2,item=3")
    assert stored(db) == [("u1", "jam"), ("u2", "tea")]


def test_times_of_other_programs_and_countries(db):
    times = {
        "2024-03-01 10:00:00.25 +0000 UTC": datetime(2024, 3, 1, 10, 0, 0, 250_000),
        "2024-03-02 10:00:00 +0100 CET": datetime(2024, 3, 2, 9),
        "Mar-14-24": datetime(2024, 3, 14),
        "15-Mär-24": datetime(2024, 3, 15),
        "3. Mai 2024": datetime(2024, 5, 3),
        "4 juil. 2024 10:30": datetime(2024, 7, 4, 10, 30),
        "02-Dez-24": datetime(2024, 12, 2),
    }
    load(db, table("Kunde;Artikel;Verkauft am", *(f"a;x;{time}" for time in times)))
    assert events(db, "rated_at") == [(time,) for time in times.values()]


def test_remarks_below_the_table_are_skipped_but_a_cut_row_is_not(db, recorder):
    text = table(",,", "user,item,qty", ",,", "a,x,1", "")
    load(db, text + "1,record(s) downloaded\nSeller ID : shop\n")
    assert stored(db) == [("a", "x")]
    assert "Skipped 2 rows below the table." in recorder.notes
    with pytest.raises(DataError, match="line 6: expected 3 values"):
        load(db, text + "b,y\n")


def test_prices_in_one_currency_are_numbers_and_units_are_no_item(db):
    rows = ["-,-,USD,kg,-,-", "a,$9.50,1,2,9 EUR,USB 2", 'b,"$1,200.00",2,3,$4,USB 3']
    Path("products").write_text(table("id,price,cost,weight,mixed,plug", *rows))
    db.load(catalogue="products")
    assert db.sql("from catalogue order by all").values.tolist() == [
        ["a", 9.5, 1, 2, "9 EUR", "USB 2"],
        ["b", 1200, 2, 3, "$4", "USB 3"],
    ]


def test_a_catalogues_numbers_may_have_exponents(db):
    Path("products").write_text(table("id,price", "a,2.5E+00", "b,4E+02"))
    db.load(catalogue="products")
    assert list(db.sql("from catalogue order by all").price) == [2.5, 400]


def test_sqlites_blobs_carriage_returns_and_julian_days(db):
    user = uuid.UUID("0a0d2c22-ff00-4000-8000-00000000abcd")
    with closing(sqlite3.connect("shop.sqlite")) as shop, shop:
        shop.execute("create table sales (user, item, title, time)")
        row = (user.bytes, b"jam", "a\rb", "2024-05-01 10:15:07")
        shop.execute("insert into sales values (?, ?, ?, julianday(?))", row)
    db.load("shop.sqlite", table="sales")
    expected = (user.hex, "jam", datetime(2024, 5, 1, 10, 15, 7))
    assert events(db, "user_id, item_id, rated_at") == [expected]
    assert list(db.sql("from items").title) == ["a\rb"]


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_looking_at_a_database_leaves_the_callers_locks(db, connect):
    probe = "import fcntl; fcntl.lockf(open('held', 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with closing(connect("held")) as held:
        held.execute("create table t (n integer)")
        held.execute("begin")
        held.execute("insert into t values (1)")
        with pytest.raises(DataError, match="is a database"):
            db.load([".", "."])
        other = subprocess.run([sys.executable, "-S", "-c", probe], capture_output=True)
    assert b"BlockingIOError" in other.stderr
