"""Files as people save them give the same ratings as clean ones, or a clear error."""

import gzip
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from loading_support import load, variations
from support import EXAMPLE, frame, records, stored

import cfsql
from cfsql import DataError, UsageError

ROWS = [
    ("1", "10", 3.5, datetime(2023, 11, 18, 23, 13)),
    ("1", "20", 0.0, datetime(2023, 12, 1, 8, 0)),
    ("2", "10", 4.0, datetime(2024, 1, 2, 0, 0)),
]
HEADER = "userId,movieId,rating,timestamp\n"


def lines(pattern, dates="%Y-%m-%d %H:%M:%S"):
    return "".join(
        pattern.format(
            u=user,
            i=item,
            r=rating,
            comma=str(rating).replace(".", ","),
            s=int((time - datetime(1970, 1, 1)).total_seconds()),
            t=time.strftime(dates),
        )
        for user, item, rating, time in ROWS
    )


CSV = HEADER + lines("{u},{i},{r},{s}\n")
JSON = lines('{{"user_id": "{u}", "item_id": {i}, "rating": {r}, "time": "{t}Z"}}\n')


def rows(db):
    return [tuple(row.values()) for row in records(db.sql("from ratings order by all"))]


SAME = {
    "colons": lines("{u}::{i}::{r}::{s}\n"),
    "tabs": lines("{u}\t{i}\t{r}\t{s}\n"),
    "pipes": lines("{u}|{i}|{r}|{t}\n"),
    "runs of spaces": lines("  {u}   {i} {r}  {s} \n"),
    "spaces and decimal commas": lines("{u} {i} {comma} {s}\n"),
    "time before rating": lines("{u},{i},{s},{r}\n"),
    "header": CSV,
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "byte-order mark": "\ufeff" + CSV.replace("\n", "\r\n"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "mixed line ends": CSV.replace("\n", "\r", 1).replace("\n", "\r\n", 1).rstrip(),
    "empty rows": HEADER + lines("\n  \n,,,\n{u},{i},{r},{s}\n"),
    "title": "Ratings, by user and item\nDecember 2023,,,\n\n" + CSV,
    "title without a header": "Ratings export\n" + lines("{u},{i},{r},{s}\n"),
    "totals": CSV + "Total,,7.5,\n",
    "joined files": CSV + "\ufeff" + CSV,
    "padding": "USER , Item , Rating , Date\n" + lines(' {u} ,\t{i} ,   "{r}", {t} \n'),
    "trailing separator": HEADER + lines("{u},{i},{r},{s},\n"),
    "quoted line breaks": "review,user,item,stars,date\n"
    + lines('"a,\r\n""b""",{u},{i},{r},{t}\n'),
    "typed header": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    + lines("{u}\t{i}\t{r}\t{s}.0\n"),
    "milliseconds": "timestamp,visitorid,itemid,score\n" + lines("{s}000,{u},{i},{r}\n"),
    "float ids": HEADER + lines("{u}.0,{i}.0,{r},{s}\n") + ",7.0,1,1\n",
    "german": "User ID;Item ID;Rating;Date\n" + lines("{u};{i};{comma};{t}\n", "%d.%m.%Y %H:%M"),
    "american": HEADER + lines("{u},{i},{r},{t}\n", "%m/%d/%Y %I:%M %p"),
    "month names": HEADER + lines("{u},{i},{r},{t}\n", "%d %b %Y %H:%M"),
    "compact dates": HEADER + lines("{u},{i},{r},{t}\n", "%Y%m%d%H%M%S"),
    "code fence": f"```csv\n{CSV}```\n",
    "json in a code fence": f"```\n{JSON}```",
    "json under a comment": "// tonight's export\n" + JSON,
    "full-width digits": CSV.replace("3.5", "\uff13\uff0e\uff15"),
    "headers in a row": HEADER * 2 + CSV + '"userId", "movieId", "rating", "timestamp"\n',
    "json lines": JSON + " \n",
    "json array": json.dumps([json.loads(line) for line in JSON.splitlines()], indent=1),
}


@variations("name", SAME)
def test_same_as_a_clean_file(db, name):
    load(db, SAME[name])
    assert rows(db) == ROWS


@variations(
    ("content", "options"),
    [
        (lines("{i},{u},{r},{s}\n"), {"columns": "item=1,user=2,rating=3,time=4"}),
        ("a,b,rating,date\n" + lines("{u},{i},{r},{t}\n"), {"columns": {"user": "A", "item": 2}}),
        (HEADER + lines("{u},{i},{r},{t}\n", "%y%d%m %H.%M"), {"time_format": "%y%d%m %H.%M"}),
        (lines("{u}#{i}#{r}#{s}\n"), {"delimiter": "#"}),
        (CSV.encode("utf-16-le"), {"encoding": "utf-16-le"}),
        (CSV + "3,30,five,1\n3\n", {"skip_bad_rows": True}),
    ],
)
def test_same_with_options(db, content, options):
    load(db, content, **options)
    assert rows(db) == ROWS


def typed_frame():
    return pd.DataFrame(ROWS, columns=["Customer", "Product", "Rating", "Date"]).astype(
        {"Customer": float, "Product": int}
    )


def test_parquet_with_an_awkward_name_and_data_frames(db):
    db.load(typed_frame())
    assert rows(db) == ROWS
    db.into("it's [1]*.parquet").sql("from ratings")
    db.into("it's 1.parquet").sql("select 'other' as user_id, 'file' as item_id")
    db.load("it's [1]*.parquet")
    assert rows(db) == ROWS


def test_workbook_with_notes_and_an_offset_table(db):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the export"])
    sheet = book.create_sheet("Data")
    for row in [[], [None, "Export"], [None, *typed_frame().columns]]:
        sheet.append(row)
    for user, item, rating, time in ROWS:
        sheet.append([None, int(user), item, rating, time])
    book.save("book.xlsx")
    db.load("book.xlsx")
    assert rows(db) == ROWS
    book.copy_worksheet(sheet)["D5"] = "good"
    book.save("book.xlsx")
    with pytest.raises(DataError, match="--sheet"):
        db.load("book.xlsx")
    with pytest.raises(DataError, match="row 5: the rating 'good'"):
        db.load("book.xlsx", sheet=3)


@variations("separator", [" ", "\t", ", "])
def test_lists_layout(db, separator):
    text = "1 10 20 30 \n2 10 20\n\n3 20 30 40\n4 10 40 50\n5 30 50 60\n6\n"
    with pytest.raises(DataError, match="--layout"):
        load(db, text.replace(" ", separator), skip_bad_rows=True)
    load(db, text.replace(" ", separator), layout="lists")
    assert stored(db) == EXAMPLE


@variations(
    ("content", "expected"),
    [
        ("user,isbn\n1,007\n1,7\n1,7.0\n", [("1", "007"), ("1", "7"), ("1", "7.0")]),
        ('user,item\nNA,null\no\'b,"a,b"\n', [("NA", "null"), ("o'b", "a,b")]),
        ("ann,pear\nbob,pear\n", [("ann", "pear"), ("bob", "pear")]),
        ("Ann Lee,10\nBo Li,20\n", [("Ann Lee", "10"), ("Bo Li", "20")]),
        ('user,item\n"1",a"b"c\n"2","d""e"\n"","f"\n', [("1", 'a"b"c'), ("2", 'd"e')]),
        ('1::"A" side\n', [("1", '"A" side')]),
        ('{"user":1,"item":12345678901234567890123}', [("1", "12345678901234567890123")]),
    ],
)
def test_ids_stay_text(db, content, expected):
    load(db, content)
    assert stored(db) == expected


def test_zones_and_fractions_of_seconds(db):
    times = ["2023-01-02T05:30:00.25+05:30", "2023-01-01 19:00:00 -0500", "1672617600.25"]
    load(db, "user,item,time\n" + "".join(f"1,{at},{time}\n" for at, time in enumerate(times)))
    quarter, midnight = datetime(2023, 1, 2, microsecond=250_000), datetime(2023, 1, 2)
    assert [row[3] for row in rows(db)] == [quarter, midnight, quarter]


def test_a_spreadsheets_day_numbers(db):
    load(db, "user,item,Order Date\n1,1,45361.4270833333\n")
    assert rows(db)[0][3] == datetime(2024, 3, 10, 10, 15)
    load(db, "user,item,time\n1,1,44928.5\n", time_format="excel")
    assert rows(db)[0][3] == datetime(2023, 1, 2, 12)


def test_a_header_that_comes_again_is_no_event(db):
    load(db, 'user,item\n1,a\nuser,item\nuser,item\n"user","item"\n2,b\n')
    assert stored(db) == [("1", "a"), ("2", "b")]


def test_the_day_may_show_itself_late_in_the_file(db):
    load(db, "user,item,date\n" + "1,1,01/02/2023\n" * 3_000 + "2,2,13/02/2023\n")
    assert rows(db)[0][3] == datetime(2023, 2, 1)


def test_the_latest_row_counts_before_min_rating(db, recorder):
    text = HEADER + "1,a,1,300\n1,a,5,200\n1,b,1,100\n1,b,5,100\n2,a,NA,100\n,b,5,100\n"
    [counts] = records(load(db, text, min_rating=2))
    assert stored(db) == [("1", "b")]
    assert [counts[name] for name in ("rows", "merged", "filtered", "skipped")] == [6, 2, 2, 1]
    assert "user = userId, item = movieId, rating = rating, time = timestamp" in recorder.notes[0]
    assert "Skipped 1 row: no user id." in recorder.notes


def test_a_stray_id_among_numbers_is_pointed_out(db, recorder):
    db.load(frame([*EXAMPLE, ("\uff11", "10")]))
    assert any("user ids" in note and "'\uff11'" in note for note in recorder.notes)


def test_several_files_in_different_formats(db):
    Path("a.csv").write_text(HEADER + "1.0,10,1,\n2.0,10,1,\n")
    Path("b.jsonl").write_text(JSON)
    db.load(["a.csv", "b.jsonl"])
    assert rows(db) == ROWS


def test_titles_from_the_ratings_and_from_a_file(db):
    load(db, "Customer ID,StockCode,Description\n1,A,Mug\n2,A,damaged\n3,A,Mug\n3,B,Pot\n")
    assert db.sql("from items").values.tolist() == [["A", "Mug"], ["B", "Pot"]]
    Path("titles.dat").write_bytes('B::"Big" café, The (1995)::Drama|War\n'.encode("latin-1"))
    db.load(titles="titles.dat", encoding="latin-1")
    assert db.sql("from items").values.tolist() == [["A", "Mug"], ["B", '"Big" café, The (1995)']]
    assert len(stored(db)) == 4


REFUSED = {
    "no ratings": ["", HEADER, "\n ,,\n", HEADER + ",10,1,1\n"],
    "It has 1 column.*--delimiter": ["10\n20\n"],
    "--columns": [
        "left,right,amount\n1,10,3\n",
        "left,right\nann,pear\n",
        "user_id,customer_id,item\n1,2,3\n",
        "1,2,3,4,5\n",
        "0,1,2,3\n1,10,3,1700000000\n",
    ],
    "--encoding": ["user,item\nZoë,Café\n".encode("cp1252"), CSV.encode("utf-16-le")],
    "--time-format": [
        "user,item,date\n1,10,01/02/2023\n",
        "user,item,date\n1,10,01.02.2023\n",
        "user,item,date\n1,10,13/02/2023\n1,20,02/13/2023\n",
        "user,item,date\n1,10,13-02-23\n",
        "user,item,time\n1,10,45248\n",
        "user,item,date\n1,10,20500\n",
        "user,item,date\n1,10,2023-02-30\n",
    ],
    "--delimiter": ["1,a|b\n2,c|d\n"],
    "line 4: the rating 'five'": ["1::1::1\n\n1::2::1\n1::3::five\n"],
    "line 7: the rating 'inf'": ['Title\nuser,item,rating,x\n1,a,1,"a\nb"\n \n\n1,c,inf,\n'],
    "line 2: the rating '1,234'": ['user,item,plays\n1,a,"1,234"\n'],
    "line 5: expected 4 values, not '3,30": [CSV + "3,30\n", CSV + "3,30,1,1,1\n"],
    "line 2: expected 2 values": ["user,item\n1,2,3\n4\n" + "5,6\n" * 9],
    "line 7: expected 4 values": [CSV + "\n\n3,30\n3,30,five,1\n"],
    "line 2: expected 4 values": [HEADER + "3,30\n" + CSV],
    "line 4: expected one JSON object": [JSON + "{oops\n", JSON + "[1]"],
    "'item_id' .* several values": [JSON + '{"user_id":1,"item_id":[1]}'],
    "line 1: a quotation mark": ['"1,10\n' + "2,20\n" * 9],
    "line 5: a quotation mark": [CSV + '3,"30,1,1\n4,40,1,1\n'],
    "rounded by a spreadsheet": ["user,isbn\n1,9.78019E+12\n"],
    "limit of 1,000 characters": ["user,item\n1," + "x" * 1_001],
    "limit of 4,000,000 bytes": ["x" * 9_000_000, CSV * 200 + "x" * 4_100_000],
    "5,000 columns": ["user,item" + ",x" * 5_000 + "\n1,2" + ",3" * 5_000],
    "damaged gzip": [gzip.compress(CSV.encode(), mtime=0)[:-9]],
    "workbook": [b"PK\x03\x04 not really"],
    "Cannot read input": [b"PAR1\x15\x00\x00\x00 cut short"],
}


@pytest.fixture(scope="module")
def loaded():
    with cfsql.connect() as database:
        database.load(frame(EXAMPLE))
        yield database


@pytest.mark.parametrize(
    ("words", "content"),
    [(words, content) for words, contents in REFUSED.items() for content in contents],
    ids=lambda value: ascii(value[:30]),
)
def test_refused_with_the_cause_and_nothing_lost(loaded, words, content):
    with pytest.raises(DataError, match=words):
        load(loaded, content)
    assert stored(loaded) == EXAMPLE


@pytest.mark.parametrize(
    "options",
    [{"columns": "user"}, {"columns": "who=1"}, {"encoding": "klingon"}, {"time_format": "%Q"}],
    ids=str,
)
def test_wrong_options(loaded, options):
    with pytest.raises(UsageError, match=f"--{next(iter(options)).replace('_', '-')}"):
        load(loaded, CSV, **options)
