"""Spark reads the rows that DuckDB reads, or refuses and says how to convert."""

import gzip
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spark_support import needs_spark, spark_table

import cfsql
from cfsql.ingest.spark.files import location

pytestmark = needs_spark
NANOS = pa.timestamp("ns")
SHOP = (
    "\ufeffInvoiceNo,StockCode,Description,Quantity,InvoiceDate,CustomerID,event,rating\r\n"
    '5.0,007,"Mug, ""big""",2,2024-01-31 10:00:00,17850.0,purchase,4\r\n'
    '5.0, 7 ,12" record,-1,2024-01-31T10:00:00+01:00,17850.0,return,NA\r\n'
    "\r\n,,,,,,,\r\n"
    "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,CustomerID,event,rating\r\n"
    '6.0,007,"Mug, ""big""",,2024-01-31 10:00:00,17850.0,view,"2,5"\r\n'
    '7.0,é用,"Two\r\nlines",1,1706695200123,,purchase,\r\n'
    "8.0,,No item,1,,12.0,purchase,1\r\n"
    ",NA,,few,2024-02-01 00:00:00.123456789,12.0,,3\r\n"
    ",NA,,1,,12.0,,5\r\n"
)
# The files of one load, by name, and its options.
READ = {
    "shop": ({"s[1] {a,b}.csv": SHOP}, {}),
    "folder": (
        {
            "days/day 10.csv": "user,item,rating\n1,a,5\n2,b,1",
            "days/day 2.csv.gz": gzip.compress(b"user,item,rating\n1,a,3\n1,b,2\n1,b,4\n"),
            "days/later/day 1.csv": "user,item,rating\n3.0,c,1\n",
            "days/_SUCCESS": "",
        },
        {},
    ),
    "several": (
        {
            "a.dat": "1::10::5::978300760\n2::10::3::978300761.5\n",
            "b.tsv": "item\tuser\ttitle\torder_id\n10\t1\tGood\t1\n10\t2\tBad\t1\n11\t3\t\t1\n",
        },
        {},
    ),
    "skipped": (
        {"bad.csv": "user,item,rating\n1,2,3\n1,2,3,4\n5,6\n7,8,good\n9,9.78019E+12,1\n2,3,4\n"},
        {"skip_bad_rows": True},
    ),
    "errors": (
        {"e.csv": "user,item,rating,Start Time\n#REF!,2,3,\n1,2,#N/A,soon\n1,3,1e25,\n2,3,1,5\n"},
        {"skip_bad_rows": True},
    ),
    "parquet": (
        {
            "parts/1.parquet": {"user": [12345678.0, float("nan")], "item": [Decimal("7.00")] * 2},
            "parts/2.parquet": {
                "user": [1.0, 1.0],
                "item": [Decimal("7.00"), Decimal("7.50")],
                "time": pa.array([1706695200123456789, None], NANOS),
                "rating": pa.array([3.7, float("nan")], pa.float32()),
            },
        },
        {},
    ),
}
REFUSED = {
    "swapped": ({"d/1.csv": "user,item\n1,2\n", "d/2.csv": "item,user\n3,4\n"}, {}),
    "late header": ({"d/1.csv": "1,2\n5,6\n", "d/2.csv": "item,user\n3,4\n"}, {}),
    "renamed": (
        {
            "d/1.parquet": {"user": [1], "item": [2], "timestamp": [1706695200]},
            "d/2.parquet": {"user": [3], "item": [4], "date": ["2024-01-31"]},
        },
        {},
    ),
    "compact": ({"f.csv": "user,item,date\n1,2,20240131\n"}, {}),
    "day first": (
        {"f.csv": "user,item,date\n1,2,31/01/2024\n1,3,\n"},
        {"skip_bad_rows": True},
    ),
    "open quote": (
        {"f.csv": 'user,item,title\n1,2,"Open\n3,4,Plain\n5,6,12"\n7,8,Last\n'},
        {"skip_bad_rows": True},
    ),
    "backslash": ({"f.csv": 'user,item,title\n1,2,"A \\"b\\" c"\n'}, {"skip_bad_rows": True}),
    "guests": ({"f.csv": "user,item\nguest,1\nguest,2\nguest,3\n4,5\n"}, {}),
    "binary": ({"f.parquet": {"user": [b"\xff"], "item": [1]}}, {}),
    "early": ({"f.parquet": {"user": [1], "item": [2], "time": pa.array([10**9], NANOS)}}, {}),
}


def saved(files):
    """Returns the sources: each file, or the folder that it is in."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(dict.fromkeys(Path(name).parts[0] for name in files))


def assert_same_tables(spark, duck, *names):
    for name in names:
        expected = duck.sql(f"from {name.replace('titles', 'items')}")
        found = spark_table(spark, name)[expected.columns]
        in_order = (
            table.sort_values(list(table.columns), ignore_index=True) for table in (found, expected)
        )
        pd.testing.assert_frame_equal(*in_order, check_exact=True, obj=name)


@pytest.mark.parametrize("case", READ)
def test_awkward_files_give_the_same_rows(spark, db, case):
    files, options = READ[case]
    Path("s1 a.csv").write_text("user,item\nthe,decoy\n")
    for database in (db, spark):
        database.load(saved(files), **options)
    assert_same_tables(spark, db, "events", "ratings", "titles")


@pytest.mark.parametrize("case", REFUSED)
def test_what_spark_might_misread_is_refused(spark, db, case):
    files, options = REFUSED[case]
    sources = saved(files)
    with pytest.raises(cfsql.DataError, match="cfsql sql 'from events' --output"):
        spark.load(sources, **options)
    if case in ("swapped", "guests"):
        db.load(sources, **options)
        db.into("converted.parquet").sql("from events")
        spark.load("converted.parquet")
        assert_same_tables(spark, db, "events", "ratings")


def test_a_broken_row_is_shown(spark):
    with pytest.raises(cfsql.DataError, match=r"4 broken rows, such as '1,2,3,4'.*--skip-bad"):
        spark.load(saved(READ["skipped"][0]))


def test_a_url_keeps_its_slashes():
    for url in ("hdfs:///shop/a", "hdfs://shop/a", "hdfs:/shop/a", "dbfs:/shop/a", "s3a://shop/a"):
        assert location(url) == url
    for url in ("dbfs:/shop/a", "s3a://shop/a", "hdfs://shop:8020/a"):
        assert location(Path(url)) == url
    with pytest.raises(cfsql.UsageError, match="as a string"):
        location(Path("hdfs:///shop/a"))


def test_people_go_to_the_driver_and_a_query_is_refused(spark):
    files = {"e.csv": "user,item\n1,a\n2,b\n", "p.csv": "user,country\n1,FR\n2,DE\n"}
    events, people = saved(files)
    with pytest.raises(cfsql.UsageError, match="without --query"):
        spark.load(events, query="from e")
    spark.load(events, people=people)
    assert list(spark.recommend("popular", learn_from="country = 'FR'").item_id) == ["a"]
