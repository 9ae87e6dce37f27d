"""Matrices, baskets, folders, pipes and DataFrames; and shapes that are named, not misread."""

import bz2
import io
import re
import shlex
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from loading_support import load, variations
from support import records, stored

from cfsql import DataError

PAIRS = [("1", "10"), ("1", "30"), ("2", "20"), ("3", "10"), ("3", "20")]
LONG = pd.DataFrame(PAIRS, columns=["user", "item"]).astype(int).assign(rating=[4, 2, 3, 5, 1])
PIVOT = LONG.pivot(index="user", columns="item", values="rating")
BASKETS = [["egg"], ["egg", "milk"], ["jam", "milk", "tea"]]


def offered(message):
    """The last --columns that a message offers."""
    return shlex.split(re.findall(r"--columns ('[^']+'|[\w=,]*\w)", str(message))[-1])[0]


MATRICES = {
    "frame": PIVOT,
    "frame of zeros": PIVOT.fillna(0),
    "frame with a user column": PIVOT.reset_index(),
    "csv": PIVOT.to_csv(),
    "zeros": PIVOT.fillna(0).to_csv(sep="\t", index_label=""),
    "german": "Ratings\n\n" + PIVOT.to_csv(sep=";", decimal=","),
    "totals": "user,10,20,30,Grand Total\n1,4,,2,6\n2,,3,,3\n3,5,1,,6\nGrand Total,9,4,2,15\n",
}


@variations("name", MATRICES)
def test_a_matrix_is_read_when_asked_for_and_never_as_three_columns(db, name):
    with pytest.raises(DataError, match="--layout matrix"):
        load(db, MATRICES[name])
    load(db, MATRICES[name], layout="matrix")
    assert stored(db) == PAIRS
    assert list(db.sql("from ratings order by all").rating) == list(LONG.rating)


def test_a_bare_matrix_gets_numbers_for_ids(db):
    with pytest.raises(DataError, match="--no-header"):
        load(db, "1,0,3\n0,2,0\n", layout="matrix")
    load(db, "1,0,3\n0,2,0\n", layout="matrix", header=False)
    assert stored(db) == [("1", "1"), ("1", "3"), ("2", "2")]


def test_zero_is_a_rating_in_a_matrix_that_has_gaps(db):
    load(db, ",a,b\nann,0,\n", layout="matrix")
    assert stored(db) == [("ann", "a")]


@variations(
    "content",
    [
        "egg\negg,milk\n\njam, milk, tea\n",
        "egg,,\negg,milk,\njam,milk,tea\n",
        "egg \negg milk \njam milk tea \n",
        "egg\negg\tmilk\njam\tmilk\ttea",
        '"egg"\n"egg,milk"\n"jam,milk,tea"\n',
        "Item(s),Item 1,Item 2,Item 3\n1,egg,,\n2,egg,milk,\n3,jam,milk,tea\n",
        "TID,Items\n1,egg\n2,egg,milk\n3,jam,milk,tea\n",
        'Transaction,Items\n1,egg\n2,"egg,milk"\n3,"jam,milk,tea"\n',
        "Transaction,Item\n1,egg\n2,egg\n2,milk\n3,jam\n3,milk\n3,tea\n",
        "1,egg\n2,egg\n2,milk\n3,jam\n3,milk\n3,tea\n",
        "egg,jam,milk,tea\n1,0,0,0\n1,0,1,0\n0,1,1,1\n",
        "order,egg,jam,milk,tea\n7,t,,,\n8,t,,t,\n9,,t,t,t\n",
        pd.DataFrame(
            [{item: item in one for item in ("egg", "jam", "milk", "tea")} for one in BASKETS]
        ),
    ],
    ids=lambda content: ascii(content)[:24],
)
def test_each_basket_is_its_own_user(db, content):
    load(db, content, layout="baskets")
    query = "select list(item_id order by item_id) as items from events group by basket_id, user_id"
    assert sorted(map(list, db.sql(query)["items"])) == BASKETS


def test_appended_baskets_are_new_unless_the_file_is_the_same(db):
    for text in ("a,b\n", "a,c\n", "a,c\n"):
        counts = load(db, text, layout="baskets", append=True)
    assert (counts.users[0], len(db.sql("from events"))) == (2, 4)


@pytest.fixture
def days():
    Path("days").mkdir()
    Path("days/_SUCCESS").touch()
    Path("days/0.csv").write_text("user,item,date\n")
    for day in range(1, 14):
        user = f"{day}.0" if day % 2 else day  # pandas writes floats on days with a guest
        Path(f"days/{day}.csv").write_text(f"user,item,date\n{user},a,{day}/02/2024\n")
    return "days"


def test_a_folder_is_read_in_one_go_with_one_summary(db, recorder, days):
    db.load(days)
    found = db.sql("select user_id, day(rated_at) as day from ratings").values.tolist()
    assert found == [[str(day), day] for day in range(1, 14)]
    assert recorder.files.count("ingest/cells/parsed") == 1
    assert len(recorder.notes) <= 6
    assert "Warning: 1 of 14 files had no rows." in recorder.notes


@variations("row", ["9,b", "9,b,soon"])
def test_an_error_in_a_folder_names_its_file_and_line(db, days, row):
    Path("days/9.csv").write_text(f"user,item,date\n9,a,9/02/2024\n\n{row}\n")
    with pytest.raises(DataError, match=r"9\.csv, line 4:"):
        db.load(days)


@variations("suffix", ["jsonl", "parquet"])
def test_an_error_in_typed_files_names_its_file_and_row(db, suffix):
    for name, item in (("a", "x"), ("b", "x\ny")):
        db.load(LONG)
        query = "select 'u' as user, unnest(['w', ?]) as item"
        db.into(f"{name}.{suffix}").sql(query, [item])
    with pytest.raises(DataError, match=rf"b\.{suffix}, (line|row) 2: .* line break"):
        db.load([f"a.{suffix}", f"b.{suffix}"])


@variations("name", ["piped.csv", "piped.parquet"])
def test_standard_input(db, monkeypatch, name):
    db.load(LONG)
    db.into(name).sql("from ratings")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    db.load(LONG[:1])
    db.load("-")
    assert stored(db) == PAIRS


def test_a_data_frame_is_read_whole(db):
    items, ratings = list(range(100, 3_100)), [4] * 3_000
    items[1_501], ratings[1_501] = "007", 3.5
    table = pd.DataFrame({"item": items, "rating": ratings, "user": Decimal(1)}, dtype=object)
    table["month"] = pd.period_range("2024-01", periods=3_000, freq="M")
    table["band"] = pd.interval_range(0, 3_000)
    db.load(table.set_index("user"))
    assert db.sql("from ratings where rating <> 4").values[:, :3].tolist() == [["1", "007", 3.5]]


@variations("user", ["7.00::decimal(9, 2)", "'7'::blob", "7::double"])
def test_typed_ids(db, user):
    db.load(LONG)
    nobody = "'nan'" if "double" in user else "null"
    db.into("ids.parquet").sql(
        f"select unnest([{user}, {nobody}]) as user, 'x' as item, 1 as record"
    )
    db.load("ids.parquet")
    assert stored(db) == [("7", "x")]


QUOTED = {
    "backslashes": ('user;item;title\n"1";"a";"The \\"Tin\\" Pot"\n', 'The "Tin" Pot'),
    "part of a name": ('user\titem\ttitle\n1\ta\t"Tin" Pot\n', '"Tin" Pot'),
    "left open in tabs": ('user\titem\ttitle\n1\ta\t"Tin Pot\n', '"Tin Pot'),
    "prose like a row": (
        'user,item,title\n1,a,"Tin\nfast, cheap, good"\n',
        "Tin\nfast, cheap, good",
    ),
}


@variations("name", QUOTED)
def test_quotes_in_titles(db, name):
    load(db, QUOTED[name][0])
    assert list(db.sql("from items").title) == [QUOTED[name][1]]


@variations(
    "rows",
    [
        '2,"b,x\n3,c,x\n4,d,x\n',
        '2,"b,x\n3,c,x\n4,d,12"\n',
        '2,b,"x\n3,c,x\n4,d,12"\n',
        '2,b,"x\n3,c,"x"\n4,d,"y\nz"\n',
    ],
)
def test_an_open_quote_costs_its_own_line_and_no_other(db, rows):
    text = "user,item,note\n1,a,x\n" + rows
    with pytest.raises(DataError, match="line 3: a quotation mark"):
        load(db, text)
    [counts] = records(load(db, text, skip_bad_rows=True))
    assert stored(db) == [("1", "a"), ("3", "c"), ("4", "d")]
    assert (counts["rows"], counts["skipped"]) == (4, 1)


@pytest.mark.parametrize(
    ("words", "content"),
    [
        ("look like times", "1,2022-05-01T09:00:01Z,701,0\n2,2022-05-01T09:00:07Z,702,0\n"),
        ("look like times", "1,1651395601,701\n2,1651395607,702\n"),
        ("look like ratings", "51,4,2021-03-02\n52,3.5,2021-04-11\n"),
        ("Netflix", "17:\n51,4,2021-03-02\n"),
        ("Matrix Market", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n"),
        ("unpack or convert", bz2.compress(b"1,2\n")),
        ("BST", "user,item,time\na,x,2024-07-02 12:00:00 BST\n"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_cannot_be_right_is_named(db, words, content):
    with pytest.raises(DataError, match=words):
        load(db, content)


def test_when_most_rows_are_skipped_the_column_offered_serves(db, recorder):
    text = "session_id,user_id,item\n1,NA,a\n1,NA,b\n2,NA,a\n3,8,c\n"
    load(db, text)
    assert len(stored(db)) == 1
    [warning] = [note for note in recorder.notes if "most rows" in note]
    load(db, text, columns=offered(warning))
    assert list(map("".join, stored(db))) == ["1a", "1b", "2a", "3c"]


def test_the_choice_between_twin_headers_works(db):
    text = "user,artist_id,artist_id,mood\nu,a,b,glad\n"
    with pytest.raises(DataError) as refusal:
        load(db, text)
    load(db, text, columns=offered(refusal.value))
    assert stored(db) == [("u", "b")]


def test_headlines_are_no_titles(db, recorder):
    db.load(titles=pd.DataFrame({"item": ["a"], "title": ["Mug"]}))
    load(db, "user,item,title,mood\n1,a,Loved it,x\n2,a,Broke,y\n3,b,Fine,z\n")
    assert db.sql("from items").values.tolist() == [["a", "Mug"]]
    assert "input: user = user, item = item. Left unread: title, mood." in recorder.notes


def test_the_summary_says_what_min_rating_took(db, recorder):
    db.load(LONG)
    db.load(LONG[2:3].assign(rating=1), append=True, min_rating=2)
    assert "Removed 1 stored rating." in recorder.notes
    assert "Left out 1 rating under --min-rating." in recorder.notes


def test_a_broken_title_is_counted_once_and_against_its_file(db, recorder):
    Path("titles.csv").write_text("item,title\n10,Ten\n20,Twenty,too\n")
    [counts] = records(db.load(LONG, titles="titles.csv", skip_bad_rows=True))
    assert counts["skipped"] == 0
    assert [note for note in recorder.notes if "Skipped" in note] == [
        "In titles.csv: Skipped 1 row: broken."
    ]


def test_a_stray_cell_far_out_is_refused(db):
    book = openpyxl.Workbook()
    book.active.append(["user", "item"])
    book.active["ZZ1000000"] = "x"
    book.save("book.xlsx")
    with pytest.raises(DataError, match="column ZZ and row 1,000,000, past the limit"):
        db.load("book.xlsx")


@pytest.mark.slow
def test_global_settings_are_left_alone():
    Path("wide.csv").write_text(f'user,item,note\n1,a,"{"x" * 200_000}\n"\n')
    script = (
        "import csv; before = csv.field_size_limit(); import cfsql;"
        "cfsql.connect().into('counts.csv').load('wide.csv');"
        "assert csv.field_size_limit() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_files_that_write_times_differently_are_read_apart(db):
    Path("a.csv").write_text("user,item,time\n1,a,1706659200\n")
    Path("b.csv").write_text("user,item,time\n2,a,20240131\n")
    db.load(["a.csv", "b.csv"])
    assert set(db.sql("from ratings").rated_at) == {pd.Timestamp("2024-01-31")}
