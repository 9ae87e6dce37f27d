"""Odd values and odd frames give the right rows, or a message that names the cause."""

import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from loading_support import load, variations
from support import records, stored

from cfsql import DataError


def column(db, name):
    return [row[name] for row in records(db.sql(f"select {name} from events order by all"))]


@variations(
    ("time", "pattern", "clock"),
    [
        ("2024-07-01 10:00:00 UTC+05:30", None, (4, 30)),
        ("2024-07-01 10:00:00 GMT+0530", None, (4, 30)),
        ("2024-07-01T10:00:00 (UTC-3:30)", None, (13, 30)),
        ("1 Jul 2024 10:00 GMT+2", None, (8, 0)),
        ("01/07/2024 10:00 UTC+05:45", "%d/%m/%Y %H:%M %Z", (4, 15)),
        ("2024-07-01 10:00:00 Etc/GMT+5", None, (15, 0)),
    ],
)
def test_an_offset_after_utc(db, time, pattern, clock):
    load(db, f"user,item,time\na,x,{time}\n", time_format=pattern)
    assert column(db, "rated_at") == [datetime(2024, 7, 1, *clock)]


@variations("form", ["{}\n{}\n{}\n", "[{},\n{}, {}]"])
def test_json_numbers_keep_their_digits(db, form):
    rows = [
        f'{{"user": "a:1.10,", "item":{item}, "rating": 4.50}}' for item in ("1.10", "1.1", "7")
    ]
    load(db, form.format(*rows))
    assert stored(db) == [("a:1.10,", item) for item in ("1.1", "1.10", "7")]
    assert column(db, "rating") == [4.5] * 3


@variations("role", ["rating", "quantity"])
def test_a_huge_number_is_refused(db, role):
    with pytest.raises(DataError, match=f"line 3: the {role} '-1e25' is beyond the limit"):
        load(db, f"user,item,{role}\na,x,1\na,y,-1e25\n")


def test_a_spreadsheets_errors_are_empty_cells(db):
    counts = load(db, "user,item,rating\n#DIV/0!,x,1\na,#N/A,1\n#1,#REF,#VALUE!\n")
    assert (counts.skipped[0], stored(db), column(db, "rating")) == (2, [("#1", "#REF")], [None])


@pytest.mark.parametrize("name", ["Start Time", "endTime", "listened_at"])
@pytest.mark.slow
def test_other_names_of_times_are_read_but_fail_no_file(db, name):
    load(db, f"user,item,{name},Your Rating\na,x,2024-05-01 20:00,7\n")
    assert (column(db, "rated_at"), column(db, "rating")) == ([datetime(2024, 5, 1, 20)], [7])
    load(db, f"user,item,{name},Your Rating\na,x,evening,good\n")
    assert (column(db, "rated_at"), column(db, "rating")) == ([None], [None])


def test_small_numbers_as_times_get_a_warning(db, recorder):
    load(db, "user,item,time\na,x,1\na,y,711\n")
    assert any("Warning" in note and "--time-format days" in note for note in recorder.notes)
    recorder.notes.clear()
    db.load("input", time_format="days")
    assert column(db, "rated_at") == [datetime(1970, 1, 2), datetime(1971, 12, 13)]
    assert not any("Warning" in note for note in recorder.notes)


def workbook(rows, style=None, **options):
    with xlsxwriter.Workbook("book.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item", "date"])
        for at, row in enumerate(rows, 1):
            sheet.write_row(at, 0, row[:2])
            sheet.write(at, 2, row[2], style and book.add_format({"num_format": style}))
    return "book.xlsx"


@variations("style", [None, "yyyy-mm-dd"])
def test_a_workbook_that_counts_days_from_1904(db, style):
    db.load(workbook([("a", "x", 43_830)], style, date_1904=True), time_format="excel")
    assert column(db, "rated_at") == [datetime(2024, 1, 1)]


@pytest.mark.parametrize("style", ["yyyy-mm-dd", "[h]:mm:ss"])
@pytest.mark.parametrize("number", [1.7e12, -1e300])
@pytest.mark.slow
def test_a_huge_number_formatted_as_a_date_is_no_crash(db, style, number):
    try:
        db.load(workbook([("a", "x", number)], style), columns="time=")
    except DataError as error:
        assert "formatted as a date" in str(error)
    else:
        assert stored(db) == [("a", "x")]


def test_merged_cells_hold_for_each_of_their_rows(db):
    book = openpyxl.Workbook()
    for row in (["Orders"], ["user", "item"], ["ann", "a_x000D_b"], [None, "tea"], [None, "pot"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.save("book.xlsx")
    db.load("book.xlsx")
    assert stored(db) == [("ann", "a b"), ("ann", "tea")]


def test_a_blank_column_of_ids_is_named_with_one_that_serves(db):
    Path("products").write_text("Handle,Title,Variant SKU,Price\nmug,Mug,,4\nmug,,,5\n")
    with pytest.raises(DataError, match=r"no item in 'Variant SKU'.*--columns item=Handle"):
        db.load(catalogue="products")
    with pytest.raises(DataError, match="no user in 'Buyer'") as refusal:
        load(db, "Buyer,SKU,Transaction ID\n,mug,901\n,pot,902\n")
    assert "Transaction" not in str(refusal.value)
    assert "kept" not in str(refusal.value)


BASKETS = "whole milk,bread\nbread\nwhole milk,tea,jam\n"


@pytest.mark.parametrize(
    ("title", "baskets"),
    [
        ("Baskets of March 2024\n", BASKETS),
        ("Shop baskets,,\nExported today,,\n,,\n", BASKETS),
        ("Retail baskets\n", "1 2 3\n2 4\n"),
    ],
)
@pytest.mark.slow
def test_a_title_above_baskets_is_skipped(db, recorder, title, baskets):
    load(db, baskets, layout="baskets")
    clean = stored(db)
    load(db, title + baskets, layout="baskets")
    assert stored(db) == clean
    assert any("skipped as a title" in note for note in recorder.notes)


@variations("first", ["brown sugar", "jam", "tea,a jar of 2 figs"])
def test_a_first_basket_is_no_title(db, first):
    assert load(db, f"{first}\n{BASKETS}", layout="baskets").users[0] == 4


def test_polars_frames_need_no_pyarrow(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    db.load(pl.LazyFrame({"user": ["a"], "item": [7]}))
    assert stored(db) == [("a", "7")]
    monkeypatch.undo()
    db.load(pl.DataFrame({"user": ["a", "b"], "x": [5, None], "y": [1, 2]}), layout="matrix")
    assert stored(db) == [("a", "x"), ("a", "y"), ("b", "y")]
